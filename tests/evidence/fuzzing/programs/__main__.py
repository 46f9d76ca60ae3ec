"""Prints random assembly.

ARCH SEED instructions COUNT     what COUNT random encodings disassemble to, a few of each shape
ARCH SEED singles FILE           a program with functions around each instruction in FILE
ARCH SEED person|compiler COUNT  a program of COUNT functions, as that author would write them
ARCH SEED seeds DIRECTORY        writes short functions there instead, one to a file
"""

import random
import re
import subprocess
import sys
from collections import Counter
from pathlib import Path

from tests.evidence.fuzzing.programs.arm64 import instructions as arm64_instructions
from tests.evidence.fuzzing.programs.arm64.function import Arm64Function
from tests.evidence.fuzzing.programs.x86_64 import instructions as x86_64_instructions
from tests.evidence.fuzzing.programs.x86_64.function import X86Function

IDENTITY = '.ident "clang version 19"'
SEEDS = 200
MOST_OF_A_SHAPE = 3
NO_INSTRUCTION = re.compile(
    r"^$|^\.|^movprfx|\b(lock|rep|repne|addr32|data16|rex64|[c-gs]s|xacquire)$"
)
# What does not tell one shape from another: numbers, and which register of a kind.
DETAILS = re.compile(r"(?<![a-z]{3})-?(0x[\da-f]+|\d+)|(?<=%[re])([a-d]x|[sd]i|bp)|\(%[^)]*\)")


def instructions(arch: str, chance: random.Random, count: int) -> list[str]:
    machine = x86_64_instructions if arch == "x86_64" else arm64_instructions
    pieces = (f"[{' '.join(map(str, machine.random_bytes(chance)))}]\n" for _ in range(count))
    # It fails, and warns, wherever the bytes are no instruction.
    text = subprocess.run(
        ["llvm-mc-19", "--disassemble", *machine.LLVM_FLAGS],
        input="".join(pieces),
        text=True,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        check=False,
    ).stdout
    shapes: Counter[str] = Counter()
    chosen = []
    for line in dict.fromkeys(re.sub(r"(# |//).*", "", text).splitlines()):
        instruction = " ".join(line.split())
        shape = DETAILS.sub("", instruction)
        shapes[shape] += 1
        if not NO_INSTRUCTION.search(instruction) and shapes[shape] <= MOST_OF_A_SHAPE:
            chosen.append(machine.with_symbols(chance, instruction))
    return chosen


def singles(arch: str, chance: random.Random, file: Path) -> dict[str, str]:
    machine = x86_64_instructions if arch == "x86_64" else arm64_instructions
    # Which registers are dead around an instruction is a matter of chance, so each gets two tries.
    lines = file.read_text().splitlines() * 2
    bodies = (machine.function_around(chance, line) for line in lines)
    return {
        f"function{number}": "\n".join([f"function{number}:", *body])
        for number, body in enumerate(filter(None, bodies))
    }


def functions(arch: str, chance: random.Random, by_person: bool, count: int) -> dict[str, str]:
    kind = X86Function if arch == "x86_64" else Arm64Function
    callees = [f"callee{number}" for number in range(8)]
    texts = {name: kind(chance, by_person, []).text(name, 1) for name in callees}
    names = (f"function{number}" for number in range(count))
    return texts | {name: kind(chance, by_person, callees).text(name, 4) for name in names}


def write_seeds(arch: str, chance: random.Random, directory: Path) -> None:
    kind = X86Function if arch == "x86_64" else Arm64Function
    for number in range(SEEDS):
        function = kind(chance, number % 2 == 0, ["callee"])
        function.block(3)
        lines = [".type f, @function", "f:", *function.lines, "ret", *function.subroutines]
        lines += [] if function.by_person else [IDENTITY]
        (directory / f"random-{number}.s").write_text("\n".join(lines) + "\n")


def main() -> None:
    arch, seed, kind, argument = sys.argv[1:]
    chance = random.Random(f"{seed} {kind}")
    if kind == "instructions":
        print(*instructions(arch, chance, int(argument)), sep="\n")
        return
    if kind == "seeds":
        write_seeds(arch, chance, Path(argument))
        return
    if kind == "singles":
        texts = singles(arch, chance, Path(argument))
    else:
        texts = functions(arch, chance, kind == "person", int(argument))
    print(*texts.values(), sep="\n")
    print(".data; .p2align 3; .globl functions, by_person; functions:")
    print(*(f".quad {name}" for name in texts if name.startswith("function")), ".quad 0", sep="\n")
    print(f"by_person: .byte {kind != 'compiler':d}")
    if kind == "compiler":
        print(IDENTITY)


if __name__ == "__main__":
    main()
