"""What ARM64's guards, accesses and branches do, by the manual."""

from collections import defaultdict
from collections.abc import Callable

import z3

from .constants import read
from .machine import Fact, Instruction, Machine, Word, low_half, unknown

SOURCE = "verifier/src/arm64/mod.rs"
STACK_REACH = read(SOURCE, "STACK_REACH")
BASE, BASE8 = (
    f"x{read('verifier/src/arm64/registers.rs', name).bit_length() - 1}"
    for name in ("BASE", "BASE8")
)
# One address register stands for both of those that calls leave alone.
ADDRESS, LINK = "x18", "x30"


class Arm64(Machine):
    def __init__(self) -> None:
        super().__init__(read(SOURCE, "PAGE_SIZE"))
        self.values: dict[str, Word] = defaultdict(unknown)

    def invariants(self, waiting: str) -> Fact:
        return z3.And(
            self.values[BASE] == self.base,
            self.values[BASE8] == self.base + 8,
            self.in_slot(self.values["sp"], STACK_REACH if "sp" in waiting else 0),
            *(self.in_slot(self.values[name]) for name in (ADDRESS, LINK) if name not in waiting),
        )

    def program_counter(self) -> Word:
        """Any word of the text."""
        offset = unknown() & -4
        self.given.append(self.in_text(offset))
        return self.base + offset


def assign(text: str, name: str, value: Callable[[Arm64], Word]) -> Instruction:
    def run(machine: Arm64) -> None:
        machine.values[name] = value(machine)

    return Instruction(text, run)


def extended(machine: Arm64, base: str, extension: str) -> Word:
    """`base` plus w0."""
    index = low_half(machine.values["x0"])
    signed = z3.SignExt(32, z3.Extract(31, 0, index))
    return machine.values[base] + {"uxtw": index, "uxtw #3": index << 3, "sxtw": signed}[extension]


def guard(to: str, base: str = BASE, extension: str = "uxtw") -> Instruction:
    text = f"add {to}, {base}, w0, {extension}"
    return assign(text, to, lambda machine: extended(machine, base, extension))


def add(to: str, amount: Word) -> Instruction:
    return assign(f"add {to}, {to}, #{amount}", to, lambda machine: machine.values[to] + amount)


def spoil(name: str) -> Instruction:
    return assign(f"mov {name}, x1", name, lambda _: unknown())


def access(mnemonic: str, base: str, offset: Word, size: Word, faults: bool = True) -> Instruction:
    text = f"{mnemonic}, [{base}, #{offset}]"
    return Instruction(
        text, lambda machine: machine.touch(machine.values[base] + offset, size, faults)
    )


def writeback(base: str, step: Word, size: Word, is_before: bool) -> Instruction:
    def run(machine: Arm64) -> None:
        machine.touch(machine.values[base] + (step if is_before else 0), size)
        machine.values[base] += step

    return Instruction(
        f"ldp q0, q1, [{base}" + (f", #{step}]!" if is_before else f"], #{step}"), run
    )


def step_by_register(machine: Arm64) -> None:
    machine.touch(machine.values[ADDRESS], 16)
    machine.values[ADDRESS] += machine.values["x0"]


def indexed(base: str, extension: str = "uxtw", size: Word = 8) -> Instruction:
    text = f"str x1, [{base}, w0, {extension}]"
    return Instruction(
        text, lambda machine: machine.touch(extended(machine, base, extension), size)
    )


def zero_block(name: str, size: Word = 2048) -> Instruction:
    return Instruction(
        f"dc zva, {name}", lambda machine: machine.touch(machine.values[name] & -size, size)
    )


def branch(mnemonic: str, name: str | None) -> Instruction:
    """With no `name` it is direct, to the next word. Every word of the text is a valid target."""

    def run(machine: Arm64) -> None:
        is_safe = machine.in_slot(machine.values[name]) if name else True
        if mnemonic.startswith("bl"):
            machine.values[LINK] = machine.program_counter() + 4
        machine.branch(is_safe)

    return Instruction(f"{mnemonic} {name or '#4'}", run)


STEP_BY_REGISTER = Instruction(f"ld1 {{v0.16b}}, [{ADDRESS}], x0", step_by_register)
