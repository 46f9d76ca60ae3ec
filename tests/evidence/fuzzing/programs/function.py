"""What the random functions of both architectures share: roles for registers, and control flow.

A function's data and stack are at the same addresses with guards as without, so a pointer is a
result like any other. Only the addresses of code and of thread-local data differ, and those stay
in temporaries.

A step is a template, in which `{wd}` is the low half of `{d}`, and so on:

| Read | Written | Register |
| --- | --- | --- |
| a, b | d, e | Any value |
| p, q | P | A pointer into the data |
| i | I | A small index, which may be negative |
| | t | A temporary, or a register whose value may be a result |
| | u, v | Temporaries that are never a result |

`...` stands for other steps, which keep the temporaries.
"""

import random
import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import count
from typing import ClassVar

LOCALS = 64
DEEPEST = 4
# An immediate but for a shift's, or a displacement on x86-64.
NUMBER = re.compile(r"(?<=[#$])(?<!lsl #)-?\d+\b|(?<= )-?\d+(?=\()")
labels = (f".LBB{number}" for number in count())


def table(label: str, entries: list[str]) -> str:
    return f".pushsection .rodata; .p2align 3; {label}:; {'; '.join(entries)}; .popsection"


class Function(ABC):
    """Each register keeps one role, so any path through any steps stays inside the data."""

    JUMP: ClassVar[str]
    CONDITIONS: ClassVar[list[str]]
    STEPS: ClassVar[list[str]]
    # Steps that need no guard.
    ARITHMETIC: ClassVar[list[str]]
    # Steps that no compiler writes. Among its output they are inline assembly.
    PERSONAL: ClassVar[list[str]]
    NEEDS_FRAME_POINTER: ClassVar[list[str]]

    def __init__(self, chance: random.Random, by_person: bool, callees: list[str]) -> None:
        self.chance, self.by_person, self.callees = chance, by_person, callees
        self.lines: list[str] = []
        self.subroutines: list[str] = []
        self.has_frame_pointer = chance.random() < 0.5
        self.temporaries: list[int] = []
        self.indexes: list[int] = []
        self.pointers: list[int] = []
        self.data: list[int] = []
        # What the enclosing constructs still need, and the labels that leave enclosing loops.
        self.frozen: list[int] = []
        self.counters: list[int] = []
        self.exits: list[str] = []
        self.depth = 0
        personal = [step for step in self.PERSONAL if by_person or "..." not in step]
        self.steps = chance.sample(self.STEPS + personal, chance.choice([2, 6, 30]))

    @abstractmethod
    def spell(self, name: str, register: int) -> dict[str, str]:
        """What `{name}` and its narrower forms stand for."""

    @abstractmethod
    def step_from(self, template: str) -> None: ...

    @abstractmethod
    def branch_maybe(self, label: str) -> None: ...

    @abstractmethod
    def loop(self) -> None: ...

    @abstractmethod
    def dispatch(self, cases: list[str]) -> None:
        """Jumps to one of four labels. May write the index and both temporaries."""

    @abstractmethod
    def call(self) -> None: ...

    @abstractmethod
    def write(self, name: str, length: int) -> None: ...

    def text(self, name: str, length: int) -> str:
        self.emit(f".globl {name}; .type {name}, @function; {name}:; .cfi_startproc")
        self.write(name, length)
        end = [".cfi_endproc", f".size {name}, .-{name}"]
        return "\n".join(self.lines + self.subroutines + end)

    def emit(self, text: str) -> None:
        self.lines += (NUMBER.sub(self.respell, text) if self.by_person else text).split("; ")

    def respell(self, number: re.Match[str]) -> str:
        """People write numbers in ways that the rewriter may or may not work out."""
        value = int(number[0])
        others = [hex(value), oct(value).replace("o", ""), f"({value - 1}+1)"]
        return self.chance.choice(others) if self.chance.random() < 0.1 else number[0]

    def writable(self, registers: list[int]) -> list[int]:
        return [number for number in registers if number not in self.frozen]

    @contextmanager
    def keeping(self, *registers: int) -> Iterator[None]:
        self.frozen += registers
        self.depth += 1
        yield
        self.depth -= 1
        del self.frozen[len(self.frozen) - len(registers) :]

    def fill(self, template: str, names: dict[str, str], all_differ: bool = False) -> None:
        """Emits a step, unless its registers are all taken."""
        chance = self.chance
        names |= {"cc": chance.choice(self.CONDITIONS), "L": next(labels), "M": next(labels)}
        names |= {"n": str(chance.randrange(1, 32)), "table": f"table{chance.randrange(3)}"}
        names["local"] = str(16 * chance.randrange(LOCALS // 16))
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
        }
        used = set(re.findall(r"{[w-z]?(\w)}", template))
        taken: dict[str, int] = {}
        for name, role in (written | read).items():
            if name in used:
                free = self.writable(role) if name in written else role
                if name in written or all_differ:
                    free = [number for number in free if number not in taken.values()]
                if not free:
                    return
                taken[name] = chance.choice(free)
                names |= self.spell(name, taken[name])
        for statement in template.format_map(names).split("; "):
            if statement != "...":
                self.emit(statement)
            elif chance.random() < 0.4:
                with self.keeping(*(taken[name] for name in "tuv" if name in taken)):
                    self.block(2)

    def step(self) -> None:
        step = self.chance.choice(self.steps if self.chance.random() < 0.8 else self.ARITHMETIC)
        if self.has_frame_pointer or step not in self.NEEDS_FRAME_POINTER:
            is_inline = not self.by_person and step in self.PERSONAL
            self.step_from(f"#APP; {step}; #NO_APP" if is_inline else step)

    def nesting(self) -> tuple[float, ...]:
        """The weights of a choice, a loop, a switch and a call."""
        return 2, 3, 0.5, 1

    def block(self, longest: int) -> None:
        constructs: list[Callable[[], None]] = [self.step, self.leave_loop]
        constructs += [self.choice, self.loop, self.switch, self.call]
        weights = [20, 1] + [weight * (self.depth < DEEPEST) for weight in self.nesting()]
        for construct in self.chance.choices(
            constructs, weights, k=self.chance.randint(1, longest)
        ):
            construct()

    def leave_loop(self) -> None:
        if self.exits:
            self.branch_maybe(self.chance.choice(self.exits))

    def choice(self) -> None:
        otherwise, end = next(labels), next(labels)
        with self.keeping():
            self.branch_maybe(otherwise)
            self.block(4)
            if self.chance.random() < 0.5:
                self.emit(f"{self.JUMP} {end}; {otherwise}:")
                self.block(4)
                self.emit(f"{end}:")
            else:
                self.emit(f"{otherwise}:")

    def loop_body(self, repeat: str, kept: list[int], counters: list[int]) -> None:
        """`repeat` ends in a branch that lacks its target."""
        top, middle, latch, end = (next(labels) for _ in range(4))
        outer = self.counters, self.exits
        self.counters, self.exits = self.counters + counters, [*self.exits, latch, end]
        with self.keeping(*kept):
            if self.chance.random() < 0.2:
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
        cases, end = [next(labels) for _ in range(4)], next(labels)
        self.dispatch(cases)
        with self.keeping():
            for case in cases:
                self.emit(f"{case}:")
                self.block(2)
                if self.chance.random() < 0.7:
                    self.emit(f"{self.JUMP} {end}")
        self.emit(f"{end}:")

    @contextmanager
    def subroutine(self, name: str) -> Iterator[None]:
        """What is emitted meanwhile goes after the function."""
        caller, exits = self.lines, self.exits
        self.lines, self.exits = [f"{name}:"], []
        yield
        self.subroutines += self.lines
        self.lines, self.exits = caller, exits

    def results(self) -> list[int]:
        """The registers to keep at the end. The rest are dead before it, so guards take them."""
        if self.chance.random() < 0.5:
            return self.data + self.pointers + self.indexes
        return self.chance.sample(self.data + self.pointers, self.chance.randrange(2, 6))
