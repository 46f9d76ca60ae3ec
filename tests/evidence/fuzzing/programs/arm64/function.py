"""Random ARM64 functions."""

import random

from tests.evidence.fuzzing.programs.arm64 import steps
from tests.evidence.fuzzing.programs.function import LOCALS, Function, labels, table

RESERVED = [12, 13, 14, 15, 18]
CALLEE_SAVED = range(19, 29)
LINK = 30


class Arm64Function(Function):
    JUMP = "b"
    CONDITIONS = steps.CONDITIONS
    STEPS = steps.STEPS
    ARITHMETIC = steps.ARITHMETIC
    PERSONAL = steps.PERSONAL
    NEEDS_FRAME_POINTER = steps.NEEDS_FRAME_POINTER

    def __init__(self, chance: random.Random, by_person: bool, callees: list[str]) -> None:
        super().__init__(chance, by_person, callees)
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
        # Only tight loops with few pointers get the boldest optimisations.
        self.is_tight = chance.random() < 0.4
        if self.is_tight:
            self.steps = chance.sample(steps.WALKS, 2)
            del self.pointers[2:]

    def spell(self, name: str, register: int) -> dict[str, str]:
        return {name: f"x{register}", f"w{name}": f"w{register}"}

    def step_from(self, template: str) -> None:
        chance = self.chance
        template = template.replace("{index}", chance.choice(steps.INDEXES))
        mnemonic, size = chance.choice(steps.SINGLES)
        template = template.replace("{single}", mnemonic)
        numbers = {
            "s": size.bit_length() - 1,
            "near": chance.choice([size, 8, -size, chance.randrange(-64, 64)]),
            "offset": chance.choice([0, 8, -8, 3, size * chance.randrange(32), size * 1100]),
            "pair": 16 * chance.randrange(-4, 5),
            "pages": chance.choice([1, 127, 128, 129, chance.randrange(1, 700)]),
        }
        names = {name: str(number) for name, number in numbers.items()} | {"g": f"x{self.page}"}
        self.fill(template, names, any(mark in template for mark in ["]!", "],", "xr "]))

    def nesting(self) -> tuple[float, ...]:
        return (2, 20 if self.depth == 0 else 1, 0, 0) if self.is_tight else super().nesting()

    def branch_maybe(self, label: str) -> None:
        tested = self.chance.choice(self.data)
        tests = [
            f"tbz x{tested}, #{self.chance.randrange(64)},",
            f"tbnz w{tested}, #0,",
            f"cbz x{tested},",
            f"cbnz w{tested},",
            f"b.{self.chance.choice(self.CONDITIONS)}",
        ]
        self.emit(f"{self.chance.choice(tests)} {label}")

    def loop(self) -> None:
        chance = self.chance
        free, pointers = self.writable(self.data), self.writable(self.pointers)
        if len(free) < 3 or not pointers:
            return
        c, p, trips = chance.choice(free), chance.choice(pointers), chance.randint(1, 3)
        d = chance.choice([number for number in free if number != c])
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
        self.loop_body(repeat, [c] + [p] * (form in walked), [c] * (form in counted))

    def dispatch(self, cases: list[str]) -> None:
        (u, v), (i,) = self.temporaries, self.indexes
        name, origin = (next(labels).replace("BB", kind) for kind in ("JTI", "rtx"))

        def entries(entry: str) -> str:
            return table(name, [entry.format(case) for case in cases])

        find = f"adrp x{u}, {name}; add x{u}, x{u}, :lo12:{name}"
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

    def call(self) -> None:
        if self.by_person:
            self.call_subroutine()
        elif self.callees and all(number in CALLEE_SAVED for number in self.frozen):
            self.emit("; ".join(f"mov x{number}, #{number}" for number in range(8)))
            self.go_to_callee("bl", "blr")
            self.initialize([number for number in self.registers if number not in CALLEE_SAVED])

    def go_to_callee(self, direct: str, indirect: str) -> None:
        name, r = self.chance.choice(self.callees), self.chance.choice(["x9", "x16"])
        through = f"adrp {r}, {name}; add {r}, {r}, :lo12:{name}; {indirect} {r}"
        self.emit(self.chance.choice([f"{direct} {name}", through]))

    def call_subroutine(self) -> None:
        """The callee shares all its caller's registers."""
        free = self.writable(self.temporaries)
        if LINK in self.frozen or not free:
            return
        name = next(labels)
        indirect = f"adr x{free[0]}, {name}; blr x{free[0]}"
        self.emit(self.chance.choice([f"bl {name}", indirect]))
        # The caller's locals stay in reach of sp, so the return address goes on another stack.
        slot = f"adrp x{free[0]}, returns; add x{free[0]}, x{free[0]}, :lo12:returns"
        with self.subroutine(name):
            if free[0] != LINK:
                self.emit(f"{slot}; str x30, [x{free[0]}, #{8 * self.depth}]")
                self.initialize([LINK])
                with self.keeping():
                    self.block(4)
                self.emit(f"{slot}; ldr x30, [x{free[0]}, #{8 * self.depth}]")
            self.emit("ret")
        self.initialize([LINK])

    def initialize(self, registers: list[int]) -> None:
        for number in registers:
            start = f"table{self.chance.randrange(3)}"
            if number == self.page:
                self.emit(f"adrp x{number}, table0")
            elif number in self.indexes:
                self.emit(f"mov x{number}, #{self.chance.randrange(64)}")
            elif number in self.pointers:
                self.emit(f"adrp x{number}, {start}; add x{number}, x{number}, :lo12:{start}")
            elif number in self.data:
                word = f"{start}+{8 * self.chance.randrange(64)}"
                self.emit(f"adrp x{number}, {word}; ldr x{number}, [x{number}, :lo12:{word}]")

    def write(self, name: str, length: int) -> None:
        saved = [(29, LINK)] + [(n, n + 1) for n in CALLEE_SAVED[::2] if not self.by_person]
        size = LOCALS + 16 * len(saved)
        places = [f"x{a}, x{b}, [sp, #{LOCALS + 16 * at}]" for at, (a, b) in enumerate(saved)]
        self.emit("; ".join([f"sub sp, sp, #{size}", *(f"stp {place}" for place in places)]))
        for at, number in enumerate(number for pair in saved for number in pair):
            self.emit(f".cfi_offset w{number}, {LOCALS + 8 * at - size}")
        if self.has_frame_pointer:
            self.emit(f"add x29, sp, #{LOCALS}")
        self.emit("; ".join(f"stp x{n}, x{n + 1}, [sp, #{8 * n}]" for n in range(0, 8, 2)))
        self.initialize(self.registers)
        for _ in range(length):
            self.block(5)
        kept = self.results()
        self.emit("; ".join(f"mov x{n}, #0" for n in self.registers if n not in kept))
        self.emit("; ".join(f"eor x0, x{n}, x0, ror #7" for n in kept))
        self.emit("; ".join(f"ldr x1, [sp, #{at}]; add x0, x0, x1" for at in range(0, LOCALS, 8)))
        self.emit("; ".join(f"ldp {place}" for place in reversed(places)))
        self.emit(f"add sp, sp, #{size}")
        if not self.by_person and self.callees and self.chance.random() < 0.2:
            self.emit("; ".join(f"add x{number}, x0, #{number}" for number in range(1, 8)))
            self.go_to_callee("b", "br")
        else:
            self.emit("ret")
