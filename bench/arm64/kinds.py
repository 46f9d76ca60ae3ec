"""Sorts the instructions that a guarded build executes by the kind of guard that they serve.

The kinds come from patterns in the disassembly. A compiler adds pointers in 64 bits, so a 32-bit
sum that goes straight into a guard is the rewriter's.
"""

from collections import Counter
from collections.abc import Mapping
from enum import Enum

from bench.arm64.assembly import Instruction
from bench.arm64.profile import INSTRUCTION_SIZE, Profile

# How many instructions may lie between a value and its use.
WINDOW = 64

# A build's instructions by their addresses, and how often each ran.
Run = tuple[Mapping[int, Instruction], Profile]


class Kind(Enum):
    INDEX = "The `add` of a base and an index"
    OFFSET = "The `add` of a constant offset"
    POINTER = "Guards into an address register"
    RETURN = "Guards of return addresses"
    BRANCH = "Guards of indirect jumps and calls"
    STACK = "Guards and probes of `sp`"


def next_reader(code: Mapping[int, Instruction], address: int) -> Instruction | None:
    """The first to read this instruction's result, if no branch is taken."""
    (result,) = code[address].results
    for distance in range(1, WINDOW):
        later = code.get(address + distance * INSTRUCTION_SIZE)
        if later is None or result in later.read:
            return later
        if result in later.written or (later.is_branch and not later.is_conditional):
            break
    return None


def kind_of(code: Mapping[int, Instruction], address: int) -> Kind | None:
    it = code[address]
    if it.match(r"ldu?r xzr, \[sp.*") or (it.is_guard and it.operands.startswith("sp")):
        return Kind.STACK
    if it.match(r"add x30, x15, w30, uxtw"):
        return Kind.RETURN
    if it.is_guard:
        reader = next_reader(code, address)
        return Kind.BRANCH if reader and reader.is_branch else Kind.POINTER
    if it.match(r"(add|sub|madd) w\d+, w\d+, .*"):
        reader = next_reader(code, address)
        if reader is None or reader.guarded not in it.results:
            return None
        if len(it.read) > 1:
            return Kind.INDEX
        return None if completes_a_page(code, address) else Kind.OFFSET
    return None


def completes_a_page(code: Mapping[int, Instruction], address: int) -> bool:
    """Whether this is the program's own `add` after an `adrp`, which the rewriter only narrows."""
    (source,) = code[address].read
    earlier = (code.get(address - distance * INSTRUCTION_SIZE) for distance in range(1, WINDOW))
    return next((it.mnemonic == "adrp" for it in earlier if it and source in it.written), False)


def count_kinds(code: Mapping[int, Instruction], profile: Profile) -> Counter[Kind]:
    counts: Counter[Kind] = Counter()
    for address, times in profile.items():
        if address in code and (kind := kind_of(code, address)):
            counts[kind] += times
    return counts


def frame_accesses(code: Mapping[int, Instruction], profile: Profile) -> int:
    """Loads and stores at `sp`, or below the frame pointer, other than probes."""
    pattern = r"(?!ldu?r xzr).*\[(sp|x29, #-).*"
    return sum(times for at, times in profile.items() if at in code and code[at].match(pattern))


def breakdown(baseline: Run, guarded: Run) -> dict[str, float]:
    """What each cause adds, as a share of the baseline's count, and then their total."""
    kinds = count_kinds(*guarded)
    causes = {kind.value: kinds[kind] for kind in Kind}
    causes["More loads and stores in the frame"] = frame_accesses(*guarded) - frame_accesses(
        *baseline
    )
    extra = guarded[1].total() - baseline[1].total()
    causes["All else"] = extra - sum(causes.values())
    causes["Total"] = extra
    return {cause: count / baseline[1].total() for cause, count in causes.items()}
