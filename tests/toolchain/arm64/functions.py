"""Usage: functions.py SEED COUNT person|compiler

Prints random functions, for comparing guarded with unguarded code. Their data and their stack are
at the same addresses in both builds, so a pointer is a result like any other. Only the addresses
of code and the results of `adrp` differ, and those stay in temporaries.
"""

import random
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import count

from tests.toolchain.arm64.steps import (
    ARITHMETIC,
    CONDITIONS,
    INDEXES,
    NEEDS_FRAME_POINTER,
    PERSONAL,
    SINGLES,
    STEPS,
    WALKS,
)

RESERVED = [12, 13, 14, 15, 18]
CALLEE_SAVED = range(19, 29)
LINK = 30
LOCALS = 64
DEEPEST = 4
labels = (f".LBB{number}" for number in count())


class Function:
    """Each register keeps one role, so any path through any steps stays inside the data."""

    def __init__(self, chance: random.Random, by_person: bool, callees: list[str]) -> None:
        self.chance, self.by_person, self.callees = chance, by_person, callees
        self.lines: list[str] = []
        self.subroutines: list[str] = []
        self.has_frame_pointer = chance.random() < 0.5
        pool = [number for number in range(29) if number not in RESERVED]
        if by_person and chance.random() < 0.6:
            pool += [*RESERVED, LINK]
        if not self.has_frame_pointer:
            pool.append(29)
        self.registers = chance.sample(pool, chance.choice([12, 16, len(pool)]))
        self.page, *rest = self.registers
        pointers = chance.randrange(2, 6)
        self.temporaries, self.indexes = rest[:2], rest[2:3]
        self.pointers, self.data = rest[3 : 3 + pointers], rest[3 + pointers :]
        # What the enclosing constructs still need, and the labels that leave enclosing loops.
        self.frozen: list[int] = []
        self.counters: list[int] = []
        self.exits: list[str] = []
        self.depth = 0
        self.steps = chance.sample(STEPS + PERSONAL * by_person, chance.choice([2, 6, 30]))
        # Only tight loops with few pointers get the boldest optimisations.
        self.is_tight = chance.random() < 0.4
        if self.is_tight:
            self.steps = chance.sample(WALKS, 2)
            del self.pointers[2:]

    def emit(self, text: str) -> None:
        self.lines += text.split("; ")

    def writable(self, registers: list[int]) -> list[int]:
        return [number for number in registers if number not in self.frozen]

    @contextmanager
    def keeping(self, *registers: int) -> Iterator[None]:
        self.frozen += registers
        self.depth += 1
        yield
        self.depth -= 1
        del self.frozen[len(self.frozen) - len(registers) :]

    def fill(self, template: str) -> None:
        """Emits a step, unless its registers are all taken. steps.py explains the names."""
        chance = self.chance
        template = template.replace("{index}", chance.choice(INDEXES))
        mnemonic, size = chance.choice(SINGLES)
        template = template.replace("{single}", mnemonic)
        numbers = {
            "n": chance.randrange(1, 32),
            "s": size.bit_length() - 1,
            "near": chance.choice([size, 8, -size, chance.randrange(-64, 64)]),
            "offset": chance.choice([0, 8, -8, 3, size * chance.randrange(32), size * 1100]),
            "pair": 16 * chance.randrange(-4, 5),
            "local": 16 * chance.randrange(LOCALS // 16),
        }
        names = {name: str(number) for name, number in numbers.items()}
        names |= {"cc": chance.choice(CONDITIONS), "L": next(labels), "M": next(labels)}
        names["table"] = f"table{chance.randrange(3)}"
        written = {
            "u": self.temporaries,
            "v": self.temporaries,
            "P": self.pointers,
            "I": self.indexes,
            "t": self.temporaries + self.data[:2],
            "d": self.data,
            "e": self.data,
        }
        read = {
            "p": self.pointers,
            "q": self.pointers,
            "i": self.indexes + self.counters * 3,
            "a": self.data + self.indexes,
            "b": self.data + self.pointers,
            "g": [self.page],
        }
        taken: dict[str, int] = {}
        for name, role in (written | read).items():
            if re.search(f"{{w?{name}}}", template):
                free = self.writable(role) if name in written else role
                if name in written or "]!" in template or "]," in template or "xr " in template:
                    free = [number for number in free if number not in taken.values()]
                if not free:
                    return
                taken[name] = chance.choice(free)
                names |= {name: f"x{taken[name]}", f"w{name}": f"w{taken[name]}"}
        for statement in template.format_map(names).split("; "):
            if statement != "...":
                self.emit(statement)
            elif chance.random() < 0.4:
                with self.keeping(*(taken[name] for name in "tuv" if name in taken)):
                    self.block(2)

    def step(self) -> None:
        step = self.chance.choice(self.steps if self.chance.random() < 0.8 else ARITHMETIC)
        if self.has_frame_pointer or step not in NEEDS_FRAME_POINTER:
            self.fill(step)

    def block(self, longest: int) -> None:
        constructs: list[Callable[[], None]] = [self.step, self.leave_loop]
        constructs += [self.choice, self.loop, self.switch, self.call]
        nesting = (2, 20 if self.depth == 0 else 1, 0, 0) if self.is_tight else (2, 3, 0.5, 1)
        weights = [20, 1] + [weight * (self.depth < DEEPEST) for weight in nesting]
        for construct in self.chance.choices(
            constructs, weights, k=self.chance.randint(1, longest)
        ):
            construct()

    def branch_maybe(self, label: str) -> None:
        tested = self.chance.choice(self.data)
        tests = [
            f"tbz x{tested}, #{self.chance.randrange(64)},",
            f"tbnz w{tested}, #0,",
            f"cbz x{tested},",
            f"cbnz w{tested},",
            f"b.{self.chance.choice(CONDITIONS)}",
        ]
        self.emit(f"{self.chance.choice(tests)} {label}")

    def leave_loop(self) -> None:
        if self.exits:
            self.branch_maybe(self.chance.choice(self.exits))

    def choice(self) -> None:
        otherwise, end = next(labels), next(labels)
        with self.keeping():
            self.branch_maybe(otherwise)
            self.block(4)
            if self.chance.random() < 0.5:
                self.emit(f"b {end}; {otherwise}:")
                self.block(4)
                self.emit(f"{end}:")
            else:
                self.emit(f"{otherwise}:")

    def loop(self) -> None:
        chance = self.chance
        free, pointers = self.writable(self.data), self.writable(self.pointers)
        if len(free) < 3 or not pointers:
            return
        c, p, trips = chance.choice(free), chance.choice(pointers), chance.randint(1, 3)
        d = chance.choice([number for number in free if number != c])
        top, middle, latch, end = (next(labels) for _ in range(4))
        by = chance.choice([1, 4, 8, 16, 24])
        counted = [
            (f"mov w{c}, #{trips}", f"subs w{c}, w{c}, #1; b.ne"),
            (f"mov x{c}, #{trips}", f"sub x{c}, x{c}, #1; cbnz x{c},"),
            (f"mov x{c}, xzr", f"add x{c}, x{c}, #1; cmp x{c}, #{trips}; b.ne"),
            (f"mov x{c}, #-{trips * by}", f"adds x{c}, x{c}, #{by}; b.ne"),
            (f"mov w{c}, wzr", f"add w{c}, w{c}, #{by}; cmp w{c}, #{trips * by}; b.lo"),
        ]
        limit, test = f"add x{c}, x{p}, #{trips * by}", f"cmp x{p}, x{c}; b.lo"
        walked = [
            (limit, f"add x{p}, x{p}, #{by}; {test}"),
            (limit, f"ldrb w{d}, [x{p}], #{by}; {test}"),
            (limit, f"str x{d}, [x{p}, #{by}]!; {test}"),
            (f"sub x{c}, x{p}, #{trips * by}", f"ldr x{d}, [x{p}], #-{by}; cmp x{c}, x{p}; b.ne"),
        ]
        start, repeat = form = chance.choice(counted + walked)
        self.emit(start)
        outer = self.counters, self.exits
        self.counters = self.counters + [c] * (form in counted)
        self.exits = [*self.exits, latch, end]
        with self.keeping(c, *[p] * (form in walked)):
            if chance.random() < 0.2:
                self.branch_maybe(middle)
            self.emit(f"{top}:")
            self.block(3)
            self.emit(f"{middle}:")
            self.block(3)
            self.emit(f"{latch}:; {repeat} {top}; {end}:")
        self.counters, self.exits = outer

    def switch(self) -> None:
        if self.writable(self.temporaries) != self.temporaries or not self.writable(self.indexes):
            return
        (u, v), (i,) = self.temporaries, self.indexes
        cases, end = [next(labels) for _ in range(4)], next(labels)
        table, origin = (next(labels).replace("BB", kind) for kind in ("JTI", "rtx"))

        def entries(entry: str) -> str:
            words = "; ".join(entry.format(case) for case in cases)
            return f".pushsection .rodata; .p2align 3; {table}:; {words}; .popsection"

        find = f"adrp x{u}, {table}; add x{u}, x{u}, :lo12:{table}"
        forms = [
            f"{find}; adr x{v}, {cases[0]}; ldrsw x{u}, [x{u}, x{i}, lsl #2]; "
            f"add x{v}, x{v}, x{u}; br x{v}; {entries('.word {}-' + cases[0])}",
            f"{find}; ldr x{v}, [x{u}, x{i}, lsl #3]; br x{v}; {entries('.xword {}')}",
        ]
        if self.by_person:
            forms += [
                f"{find}; ldrh w{u}, [x{u}, w{i}, uxtw #1]; adr x{v}, {origin}; "
                f"add x{u}, x{v}, w{u}, sxth #2; br x{u}; {origin}:; "
                + entries(f".2byte ({{}} - {origin}) / 4"),
                f"adr x{u}, {origin}; add x{u}, x{u}, x{i}, lsl #2; br x{u}; {origin}:; "
                + "; ".join(f"b {case}" for case in cases),
            ]
        self.emit(f"and x{i}, x{self.chance.choice(self.data)}, #3; {self.chance.choice(forms)}")
        with self.keeping():
            for case in cases:
                self.emit(f"{case}:")
                self.block(2)
                if self.chance.random() < 0.7:
                    self.emit(f"b {end}")
        self.emit(f"{end}:")

    def call(self) -> None:
        if self.by_person:
            self.call_subroutine()
        elif self.callees and all(number in CALLEE_SAVED for number in self.frozen):
            self.emit("; ".join(f"mov x{number}, #{number}" for number in range(8)))
            name = self.chance.choice(self.callees)
            direct, indirect = f"bl {name}", f"adrp x9, {name}; add x9, x9, :lo12:{name}; blr x9"
            self.emit(self.chance.choice([direct, indirect]))
            self.initialize([number for number in self.registers if number not in CALLEE_SAVED])

    def call_subroutine(self) -> None:
        """The callee shares all its caller's registers."""
        free = self.writable(self.temporaries)
        if LINK in self.frozen or not free:
            return
        name = next(labels)
        indirect = f"adr x{free[0]}, {name}; blr x{free[0]}"
        self.emit(self.chance.choice([f"bl {name}", indirect]))
        caller, exits = self.lines, self.exits
        self.lines, self.exits = [f"{name}:"], []
        # The caller's locals stay in reach of sp, so the return address goes on another stack.
        slot = f"adrp x{free[0]}, returns; add x{free[0]}, x{free[0]}, :lo12:returns"
        if free[0] == LINK:
            self.emit("ret")
        else:
            self.emit(f"{slot}; str x30, [x{free[0]}, #{8 * self.depth}]")
            self.initialize([LINK])
            with self.keeping():
                self.block(4)
            self.emit(f"{slot}; ldr x30, [x{free[0]}, #{8 * self.depth}]; ret")
        self.subroutines += self.lines
        self.lines, self.exits = caller, exits
        self.initialize([LINK])

    def initialize(self, registers: list[int]) -> None:
        for number in registers:
            table = f"table{self.chance.randrange(3)}"
            if number == self.page:
                self.emit(f"adrp x{number}, table0")
            elif number in self.indexes:
                self.emit(f"mov x{number}, #{self.chance.randrange(64)}")
            elif number in self.pointers:
                self.emit(f"adrp x{number}, {table}; add x{number}, x{number}, :lo12:{table}")
            elif number in self.data:
                word = f"{table}+{8 * self.chance.randrange(64)}"
                self.emit(f"adrp x{number}, {word}; ldr x{number}, [x{number}, :lo12:{word}]")

    def write(self, name: str, length: int) -> str:
        saved = [(29, LINK)] + [(n, n + 1) for n in CALLEE_SAVED[::2] if not self.by_person]
        size = LOCALS + 16 * len(saved)
        places = [f"x{a}, x{b}, [sp, #{LOCALS + 16 * at}]" for at, (a, b) in enumerate(saved)]
        self.emit(f".globl {name}; .type {name}, @function; {name}:; .cfi_startproc")
        self.emit("; ".join([f"sub sp, sp, #{size}", *(f"stp {place}" for place in places)]))
        for at, number in enumerate(number for pair in saved for number in pair):
            self.emit(f".cfi_offset w{number}, {LOCALS + 8 * at - size}")
        if self.has_frame_pointer:
            self.emit(f"add x29, sp, #{LOCALS}")
        self.emit("; ".join(f"stp x{n}, x{n + 1}, [sp, #{8 * n}]" for n in range(0, 8, 2)))
        self.initialize(self.registers)
        for _ in range(length):
            self.block(5)
        # What is overwritten here is dead above, so guards take it.
        kept = self.chance.sample(self.data + self.pointers, self.chance.randrange(2, 6))
        if self.chance.random() < 0.5:
            kept = self.data + self.pointers + self.indexes
        self.emit("; ".join(f"mov x{n}, #0" for n in self.registers if n not in kept))
        self.emit("; ".join(f"eor x0, x{n}, x0, ror #7" for n in kept))
        self.emit("; ".join(f"ldr x1, [sp, #{at}]; add x0, x0, x1" for at in range(0, LOCALS, 8)))
        self.emit("; ".join(f"ldp {place}" for place in reversed(places)))
        self.emit(f"add sp, sp, #{size}; ret")
        return "\n".join(
            [*self.lines, *self.subroutines, ".cfi_endproc", f".size {name}, .-{name}"]
        )


def main() -> None:
    chance, by_person = random.Random(int(sys.argv[1])), sys.argv[3] == "person"
    callees = [f"callee{number}" for number in range(8)]
    names = [f"function{number}" for number in range(int(sys.argv[2]))]
    print(".arch armv8.4-a")
    for name in callees:
        print(Function(chance, by_person, []).write(name, 1))
    for name in names:
        print(Function(chance, by_person, callees).write(name, 4))
    print(f".data; .p2align 3; .globl functions; functions: .xword {', '.join(names)}, 0")
    print(f".globl by_person; by_person: .byte {by_person:d}")
    if not by_person:
        print('.ident "clang version 19"')


if __name__ == "__main__":
    main()
