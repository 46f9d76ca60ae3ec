"""Random ARM64 instructions, and functions that run one each."""

import random
import re

from tests.evidence.fuzzing.programs.arm64.function import LINK, RESERVED

LLVM_FLAGS = ["--triple=aarch64", "--mattr=+all"]
ADDRESS = re.compile(r"\[(?P<base>x\d+|sp)(?:, [xw](?P<index>\d+))?|(?<=zva, )(?P<line>x\d+)")
RELATIVE = re.compile(r"^(b|bl|bc?\.\w+|[ct]bn?z|adrp?|ldr|ldrsw|prfm) [^[]*$")
# Those that leave the function, that sign a pointer, or whose results vary.
NOT_RUN = re.compile(r"1f|^(br|blr|ret|svc|mrs|msr|pac|aut|xpac|hint|[di]c [^z])")
# The bits that pick a class of instruction, and their values: any, loads and stores, exclusives,
# data in general registers, vectors, branches to registers, and system instructions.
CLASSES = [
    (0, 0),
    (0x0A00_0000, 0x0800_0000),
    (0x3F00_0000, 0x0800_0000),
    (0x0E00_0000, 0x0A00_0000),
    (0x0E00_0000, 0x0E00_0000),
    (0xFF9F_FC1F, 0xD61F_0000),
    (0xFFDF_0000, 0xD503_0000),
]


def random_bytes(chance: random.Random) -> bytes:
    word = chance.getrandbits(32)
    for field in 0, 5, 10, 16:
        if chance.random() < 0.4:
            word = word & ~(31 << field) | chance.choice([*RESERVED, LINK, 31, 31, 0]) << field
    mask, value = chance.choices(CLASSES, [20, 30, 5, 15, 30, 1, 2])[0]
    return (word & ~mask | value).to_bytes(4, "little")


def with_symbols(chance: random.Random, instruction: str) -> str:
    """Puts a label in place of a distance, which means nothing once code has moved."""
    if RELATIVE.search(instruction):
        return instruction.rsplit("#", 1)[0] + "1f; .p2align 3; 1:"
    return instruction


def function_around(chance: random.Random, instruction: str) -> list[str] | None:
    """The guard of sp takes whatever the rewriter believes that the instruction does not read."""
    if NOT_RUN.search(instruction):
        return None
    before = ["ldr x30, =0x123456789abcdef"]
    base = "x0"
    if address := ADDRESS.search(instruction):
        base = (address["base"] or address["line"]).replace("sp", "x0")
        if address["index"]:
            if base == f"x{address['index']}":
                return None
            least = 0 if "uxtw" in instruction else -8
            before.append(f"mov x{address['index']}, #{chance.randrange(least, 8)}")
    before += [f"adrp {base}, table0", f"add {base}, {base}, :lo12:table0", f"and sp, {base}, #-16"]
    named = re.findall(r"\b[xw](\d+)\b", instruction)
    after = [f"mov x{chance.choice(named)}, #0"] if named and chance.random() < 0.3 else []
    if chance.random() < 0.7:
        after.append("mov v31.d[0], x30")
    return [*before, instruction, *after, "mov w30, wsp", "mov v31.s[2], w30", "b finish"]
