"""Random x86-64 instructions, and functions that run one each."""

import random
import re

from tests.evidence.fuzzing.programs.x86_64.function import NUMBERS, QUAD, REACH, RSP

LLVM_FLAGS = ["--triple=x86_64"]
ADDRESS = re.compile(
    r"(?<![\w$%{-])(?P<segment>%\ws:)?(?P<displacement>[\w@+-]*)"
    r"\((?P<base>%\w+)?(?:,(?P<index>%\w+)(?:,(?P<scale>\d))?)?\)"
)
ABSOLUTE = re.compile(r"(?<=[ *:])-?\d+(?=$|[,{ ])")
BRANCH = re.compile(r"\b(j\w+|call\w|loop\w*|xbegin) -?\d+$")
DISPLACEMENTS = [0, 8, -64, 4096, REACH - 64, REACH, -REACH, REACH + 64, 1 << 28, -1 << 28]
# Those that leave the function, that follow pointers of their own, or whose results vary.
NOT_RUN = re.compile(
    r"\b(j\w+|call|loop|ret|leave|syscall|int3|std|cpuid|rd(?!ss)|f\w*(env|save|rstor)|pushf"
    r"|addr32 movabs|(movs|cmps|lods|stos|scas)[bwlq] .*%es:|lods"
    r"|bt\w* %\w+, ([^%]|%\ws:))"
    # Its probe may store below the red zone, and here the stack is among the data.
    r"|((add|sub)q \$\S+|leaq \S*\(%rsp\S*), %rsp"
)
# What these leave undefined may be what the flags were before, which a guard is free to change.
UNDEFINED_FLAGS = re.compile(r"\b(bt|bs[fr]|[lt]zcnt|imul|andn|bzhi|bextr|bls)")


def random_bytes(chance: random.Random) -> bytes:
    """Starts with what may well be an instruction."""
    bits = chance.getrandbits
    prefixes = [0x66, 0x66, 0x66, 0x66, 0xF2, 0xF3, 0xF0, 0x67, 0x2E, 0x3E, 0x36]
    legacy = chance.choices(prefixes, k=chance.choice([0, 0, 1, 1, 2])) + [0x40 | bits(4)] * bits(1)
    no_vvvv, opcode_map = chance.choice([0, 0x78]), chance.choice([1, 1, 2, 2, 3, 5, 6])
    evex = [bits(4) << 4 | opcode_map, bits(8) | no_vvvv | 4, bits(8) & chance.choice([0x67, 0xFF])]
    heads = [
        legacy,
        [*legacy, 0x0F],
        [*legacy, 0x0F, chance.choice([0x38, 0x3A])],
        [0xC4, bits(3) << 5 | chance.randint(1, 3), bits(8) | no_vvvv],
        [0x62, *evex[:2], evex[2] | 8 * bool(no_vvvv)],
    ]
    head = [0x64] * (chance.random() < 0.2) + chance.choices(heads, [2, 2, 2, 3, 4])[0]
    return bytes(head) + chance.randbytes(8)


def with_symbols(chance: random.Random, instruction: str) -> str:
    """Puts labels in place of the numbers that mean nothing once code has moved."""
    if BRANCH.search(instruction):
        return instruction.rsplit(" ", 1)[0] + " 1f; 1:"
    symbol = "local@tpoff+2048" if "%fs:" in instruction else "table0"
    address = ADDRESS.search(instruction)
    if not address:
        return ABSOLUTE.sub(symbol, instruction)
    if address["base"] in (None, "%rip", "%eip"):
        displacement = symbol
    elif address["displacement"]:
        displacement = str(chance.choice(DISPLACEMENTS))
    else:
        return instruction
    start, end = address.span("displacement")
    return instruction[:start] + displacement + instruction[end:]


def aim(chance: random.Random, instruction: str) -> list[str] | None:
    """Sets %rsp and the registers of the address so that they lead to the data, if that can be."""
    stack = "movq $table1, %rsp"
    address = ADDRESS.search(instruction)
    if not address:
        return [stack]
    is_local = address["segment"] == "%fs:"
    base, index = NUMBERS.get(address["base"]), NUMBERS.get(address["index"])
    if base is not None and base == index:
        return None
    # Natively, these add the thread pointer to an address that is not negative.
    if is_local and (re.search(r"%e|%r\d+d|%rip", address[0]) or base == RSP):
        return None
    lines, distance = [], 0
    if index is not None:
        value = 64 * chance.randrange(-2, 3)
        lines.append(f"movq ${value}, {QUAD[index]}")
        distance = value * int(address["scale"] or 1)
    elif "mm" in (address["index"] or ""):
        lines.append(f"vmovups lanes, {address['index']}")
    if base is not None:
        distance += int(address["displacement"] or 0)
        symbol = "local@tpoff+2048" if is_local else "table0"
        lines.append(f"movq ${symbol}{-distance:+}, {QUAD[base]}")
    return lines + [stack] * (base != RSP)


def function_around(chance: random.Random, instruction: str) -> list[str] | None:
    """The guard of %rsp takes whatever the rewriter believes that the instruction does not read."""
    before = None if NOT_RUN.search(instruction) else aim(chance, instruction)
    if before is None:
        return None
    # As a count or a length, one large number is as good as another.
    if chance.random() < 0.6:
        before[:0] = [f"movl ${chance.randrange(8)}, %e{letter}x" for letter in "acd"]
    dead = chance.choices(QUAD[:4] + QUAD[6:9], [8, 3, 6, 1, 1, 1, 1])[0]
    after = [f"movq $0, {dead}", "movl %esp, table2"]
    if partial := UNDEFINED_FLAGS.search(instruction):
        defined = "z" if partial[1] in ("bsf", "bsr") else "c"
        after.append(f"set{defined} table2+4")
    if partial or chance.random() < 0.5:
        after.append("cmpl $1, table2")
    return [*before, instruction, *after, "jmp finish"]
