"""Writes the other ways in which the ABI would let a loop's chained load reach its address.

They are only for llvm-mca to time. Each keeps the old instructions, so it can win by latency alone,
and takes for granted that a register is free.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from bench.arm64.assembly import BASES, THREAD, Instruction
from bench.arm64.trips import Trip

# No compiled loop computes in this register.
SCRATCH = f"w{THREAD}"
LONGEST_STEP = 4095
LONGEST_SHIFT = 31
ADDITION = r"(add|sub) [wx]\d+, [wx](\d+), (?:#(\d+)|[wx](\d+)(?:, (?:lsl|[us]xtw)(?: #(\d+))?)?)"


@dataclass(frozen=True)
class Sum:
    """An address, as it could be computed before position `start` of a trip."""

    start: int
    # Each register, with its shift.
    terms: tuple[tuple[int, int], ...]
    constant: int


def is_on_chain(trip: Trip) -> bool:
    """Whether the address of the load that ends this trip comes of its own result."""
    tainted = set(trip[-1].results)
    for it in trip[:-1]:
        is_tainted = not tainted.isdisjoint(it.read)
        tainted = tainted | set(it.results) if is_tainted else tainted - set(it.results)
    return not tainted.isdisjoint(trip[-1].read)


def last_write(trip: Trip, end: int, register: int) -> int | None:
    return next((at for at in reversed(range(end)) if register in trip[at].written), None)


def address_of(trip: Trip) -> Sum | None:
    """The offset in the slot of the load that ends this trip."""
    load, end = trip[-1], len(trip) - 1
    if load.guarded is not None:
        return Sum(end, ((load.guarded, 0),), 8 * load.address.startswith(f"x{BASES[1]},"))
    found = re.fullmatch(r"x(\d+)(?:, #(-?\d+))?]", load.address)
    guard = last_write(trip, end, int(found[1])) if found else None
    if found is None or guard is None or (pointer := trip[guard].guarded) is None:
        return None
    return Sum(guard, ((pointer, 0),), int(found[2] or 0)) if trip[guard].is_guard else None


def opened(trip: Trip, whole: Sum) -> Sum | None:
    """Goes back over the last instruction to write a term, if that is an addition."""
    writes = [last_write(trip, whole.start, register) for register, _ in whole.terms]
    at = max((it for it in writes if it is not None), default=None)
    found = None if at is None else trip[at].match(ADDITION)
    if at is None or not found or (found[1] == "sub" and not found[3]):
        return None
    terms, constant = [], whole.constant
    for register, shift in whole.terms:
        if register not in trip[at].results:
            terms.append((register, shift))
        elif found[3]:
            terms.append((int(found[2]), shift))
            constant += int(found[3]) * (-1 if found[1] == "sub" else 1) << shift
        else:
            terms += [(int(found[2]), shift), (int(found[4]), shift + int(found[5] or 0))]
    return Sum(at, tuple(terms), constant)


def orders(whole: Sum) -> Iterator[Trip]:
    """The additions that make the sum, with each term last in turn."""
    if abs(whole.constant) > LONGEST_STEP or any(it[1] > LONGEST_SHIFT for it in whole.terms):
        return
    for last, term in enumerate(whole.terms):
        others = whole.terms[:last] + whole.terms[last + 1 :]
        (first, shift), *rest = *sorted(others, key=lambda it: it[1]), term
        steps = [f"lsl {{}}, #{shift}"] * (shift > 0)
        steps += [f"add {{}}, #{whole.constant}"] * (whole.constant != 0)
        steps += [f"add {{}}, w{register}, lsl #{shift}" for register, shift in rest]
        sources = [f"w{first}", *[SCRATCH] * len(steps)]
        lines = (step.format(f"{SCRATCH}, {it}") for step, it in zip(steps, sources, strict=False))
        yield [Instruction.parse(line) for line in lines]


def alternatives(trip: Trip) -> Iterator[tuple[Instruction, Trip]]:
    """Gives a load of the trip, and a trip in which it has another form."""
    for at, load in enumerate(trip):
        turned = trip[at + 1 :] + trip[: at + 1]
        if not load.match(r"ld(u?r|p)\w* [wx]\d.*") or not is_on_chain(turned):
            continue
        whole = address_of(turned)
        while whole:
            earlier, later = turned[: whole.start], turned[whole.start : -1]
            for steps, loads in forms(load, whole):
                # With no steps the load reads the term itself, which must then be intact.
                if steps or all(whole.terms[0][0] not in it.written for it in later):
                    yield load, [*earlier, *steps, *later, *loads]
            whole = opened(turned, whole)


def forms(load: Instruction, whole: Sum) -> Iterator[tuple[Trip, Trip]]:
    """Gives instructions that compute the address, and then those that load from it."""
    names = load.operands.split(", ")[: len(load.results)]
    mnemonic = load.mnemonic.replace("ldp", "ldr").replace("ldur", "ldr")
    for half, name in enumerate(names):
        # A pair's other half is still loaded as before.
        kept = [str(load).replace(f"{name},", f"{name[0]}zr,", 1)] * (len(names) > 1)
        distance = half * (8 if load.match("ldp x.*") else 4)
        constant, base = whole.constant + distance, BASES[0]
        if constant == 8:
            constant, base = 0, BASES[1]
        for steps in orders(replace(whole, constant=constant)):
            pointer = SCRATCH if steps else f"w{whole.terms[0][0]}"
            loads = [*kept, f"{mnemonic} {name}, [x{base}, {pointer}, uxtw]"]
            yield steps, list(map(Instruction.parse, loads))
    if len(whole.terms) == len(names) == 1 and whole.terms[0][1] == 0:
        guard = f"add x{THREAD}, x{BASES[0]}, w{whole.terms[0][0]}, uxtw"
        yield [Instruction.parse(guard)], [Instruction.parse(f"{mnemonic} {names[0]}, [x{THREAD}]")]
