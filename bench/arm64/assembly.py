"""Reads ARM64 instructions, as LLVM and the rewriter print them."""

import re
import subprocess
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

REGISTER = re.compile(r"\b[wx](\d+)\b")
BASES = (15, 12)
THREAD = 14
CONDITIONAL_BRANCHES = ("b.", "cbz", "cbnz", "tbz", "tbnz")
UNCONDITIONAL_BRANCHES = ("b", "bl", "br", "blr", "ret")
COMPARISONS = ("cmp", "cmn", "tst", "ccmp", "ccmn")


def registers_in(text: str) -> list[int]:
    return [int(number) for number in REGISTER.findall(text)]


@dataclass(frozen=True)
class Instruction:
    mnemonic: str
    operands: str

    @staticmethod
    def parse(text: str) -> "Instruction":
        mnemonic, *operands = re.split("//|<", text)[0].split(maxsplit=1)
        return Instruction(mnemonic, "".join(operands).strip())

    def __str__(self) -> str:
        return f"{self.mnemonic} {self.operands}"

    def match(self, pattern: str) -> re.Match[str] | None:
        return re.fullmatch(pattern, str(self))

    @property
    def is_conditional(self) -> bool:
        return self.mnemonic.startswith(CONDITIONAL_BRANCHES)

    @property
    def is_branch(self) -> bool:
        return self.is_conditional or self.mnemonic in UNCONDITIONAL_BRANCHES

    @property
    def target(self) -> str:
        return self.operands.split()[-1]

    @cached_property
    def address(self) -> str:
        """What follows the bracket of a load or a store."""
        return "".join(re.findall(r"\[((?:x|sp).*)", self.operands))

    @cached_property
    def results(self) -> list[int]:
        """The general registers that it writes, other than by writeback."""
        is_store = self.mnemonic.startswith(("st", "prf"))
        if is_store or self.is_branch or self.mnemonic in COMPARISONS:
            return []
        count = 2 if self.mnemonic.startswith("ldp") else 1
        return registers_in(" ".join(self.operands.split("[")[0].split(",")[:count]))

    @cached_property
    def written(self) -> list[int]:
        has_writeback = "]!" in self.address or "]," in self.address
        return self.results + registers_in(self.address.split(",")[0]) * has_writeback

    @cached_property
    def read(self) -> list[int]:
        keeps_some = self.mnemonic in ("movk", "bfi", "bfxil")
        return registers_in(self.operands)[0 if keeps_some else len(self.results) :]

    @cached_property
    def guarded(self) -> int | None:
        """The register that this turns into an address, by a guard or an addressing mode."""
        found = re.search(rf"\bx(?:{BASES[0]}|{BASES[1]}), w(\d+), uxtw(]|$)", self.operands)
        return int(found[1]) if found else None

    @property
    def is_guard(self) -> bool:
        return self.mnemonic == "add" and self.guarded is not None


def disassemble(executable: Path) -> dict[int, Instruction]:
    """Each instruction, by its address."""
    command = ["llvm-objdump-19", "-d", "--no-show-raw-insn", "--no-print-imm-hex", str(executable)]
    listing = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    lines = re.findall(r"^ *([0-9a-f]+): +\t([a-z].*)", listing, re.MULTILINE)
    return {int(address, 16): Instruction.parse(text) for address, text in lines}
