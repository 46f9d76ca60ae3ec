"""A theorem for each rule of docs/rules-arm64.md, with the mistakes that each rule prevents."""

import z3

from .arm64 import (
    ADDRESS,
    BASE,
    BASE8,
    LINK,
    SOURCE,
    STACK_REACH,
    STEP_BY_REGISTER,
    Arm64,
    access,
    add,
    assign,
    branch,
    guard,
    indexed,
    spoil,
    writeback,
    zero_block,
)
from .constants import CHECKED_EDGE, CHECKED_SLOT, EDGE, read
from .machine import Architecture, Instruction, Theorem, between, unknown

ACCESS_REACH = read(SOURCE, "ACCESS_REACH")
LITERAL_REACH = read(SOURCE, "LITERAL_REACH")
ALL = f"{ADDRESS} {LINK} sp"

number, size = unknown(), unknown()
near = between(number, -ACCESS_REACH, ACCESS_REACH)
near_text = between(number, -LITERAL_REACH, LITERAL_REACH)
# A pair of vectors steps furthest, and four vectors are the most that one access moves.
steps = z3.And(between(number, -1024, 1008), between(size, 1, 64))


def literal(machine: Arm64) -> None:
    machine.touch(machine.program_counter() + number, 1, faults=False)


def direct_branch(machine: Arm64) -> None:
    machine.given.append(z3.Or(machine.in_text(number), between(number, 0, CHECKED_EDGE - 1)))
    machine.branch(machine.in_slot(machine.base + number))


def ends_wait(name: str, code: Instruction, register: str, given: object = True) -> Theorem:
    """Whatever waited, `register` does not afterwards."""
    return Theorem(name, [code], given, ALL, ALL.replace(register, ""))


def while_others_wait(name: str, code: Instruction, given: object = True) -> Theorem:
    others = ALL.replace(ADDRESS, "")
    return Theorem(name, [code], given, others, others)


THEOREMS = [
    *(
        ends_wait(f"address-register: guard of {name}", guard(name), name)
        for name in (ADDRESS, LINK)
    ),
    ends_wait(
        "address-register: adr",
        assign("", ADDRESS, lambda machine: machine.program_counter() + number),
        ADDRESS,
        near_text,
    ),
    ends_wait(
        "address-register: adrp",
        assign("", ADDRESS, lambda machine: machine.base + number),
        ADDRESS,
        between(number, 0, CHECKED_SLOT - 1),
    ),
    Theorem("address-register: any other write", [spoil(ADDRESS)], waiting_after=ADDRESS),
    Theorem("address-register: bl", [branch("bl", None)], waiting_before=LINK),
    *(
        while_others_wait(
            f"address-register: writeback {when}",
            writeback(ADDRESS, number, size, when == "before"),
            steps,
        )
        for when in ("before", "after")
    ),
    while_others_wait("memory: an address register", access("", ADDRESS, number, 1, False), near),
    Theorem("memory: sp", [access("", "sp", number, 1, False)], near, ALL, ALL),
    *(
        Theorem(
            f"memory: indexed from {base}",
            [indexed(base, size=size)],
            between(size, 1, 16),
            ALL,
            ALL,
        )
        for base in (BASE, BASE8)
    ),
    Theorem("memory: a literal", [Instruction("", literal)], near_text, ALL, ALL),
    while_others_wait("memory: dc zva", zero_block(ADDRESS, 4 << number), between(number, 0, 9)),
    ends_wait("stack-pointer: guard", guard("sp"), "sp"),
    Theorem(
        "stack-pointer: adjust",
        [add("sp", number)],
        between(number, -STACK_REACH, STACK_REACH),
        waiting_after="sp",
    ),
    *(
        ends_wait(
            f"stack-pointer: writeback {when}",
            writeback("sp", number, size, when == "before"),
            "sp",
            steps,
        )
        for when in ("before", "after")
    ),
    ends_wait("stack-probe", access("", "sp", number, 1), "sp", near),
    Theorem("branch-target", [Instruction("", direct_branch)]),
    *(
        Theorem(f"indirect-branch: {jump} {name}", [branch(jump, name)])
        for jump in ("br", "blr")
        for name in (ADDRESS, LINK)
    ),
    Theorem(
        "indirect-branch: a call while x30 waits", [branch("blr", ADDRESS)], waiting_before=LINK
    ),
]

STEP = add("sp", -STACK_REACH)
PROBE = access("str x1", "sp", 0, 8)
USE = access("str q0", ADDRESS, 65520, 16)
JUMP = branch("b", None)
MISTAKES = {
    "an ordinary register as a base": [access("str x1", "x0", 0, 8)],
    "an address register with no guard": [spoil(ADDRESS), USE, guard(ADDRESS)],
    "a branch before the guard": [spoil(ADDRESS), JUMP, guard(ADDRESS)],
    "a return before the guard": [spoil(LINK), branch("ret", LINK), guard(LINK)],
    "a call before the guard": [spoil(LINK), branch("blr", LINK)],
    "an ordinary register as a target": [branch("br", "x0")],
    "a guard from BASE8": [guard(ADDRESS, BASE8)],
    "a signed guard": [guard(ADDRESS, extension="sxtw")],
    "a shifted guard": [guard(ADDRESS, extension="uxtw #3")],
    "an add after the guard": [add(ADDRESS, 8)],
    "a signed index": [indexed(BASE, "sxtw")],
    "a shifted index": [indexed(BASE, "uxtw #3")],
    "an index from an address register": [indexed(ADDRESS)],
    "a step by a register": [STEP_BY_REGISTER],
    "dc zva on an ordinary register": [zero_block("x0")],
    "a write to BASE": [spoil(BASE)],
    "a write to BASE8": [add(BASE8, 8)],
    "a move into sp": [spoil("sp")],
    "a large adjustment": [add("sp", -3 * EDGE), PROBE],
    "many adjustments for one probe": [STEP] * (2 * EDGE // STACK_REACH + 1) + [PROBE],
    "a prefetch as a probe": [STEP, access("prfm pldl1keep", "sp", 0, 1, False), JUMP],
    "a store-exclusive as a probe": [STEP, access("stxr w2, x1", "sp", 0, 8, False), JUMP],
}

GUARDS = [
    [spoil(ADDRESS), guard(ADDRESS), USE, branch("blr", ADDRESS)],
    [spoil(LINK), guard(LINK), branch("ret", LINK)],
    [spoil(LINK), branch("bl", None)],
    [add("sp", STACK_REACH), PROBE, guard("sp")],
    [STEP, writeback("sp", -1024, 32, True), PROBE, JUMP],
    [writeback(ADDRESS, 1008, 32, False), zero_block(ADDRESS), indexed(BASE), indexed(BASE8)],
]

ARM64 = Architecture(
    name="aarch64",
    elf_machine=183,
    map_distance=0,
    machine=Arm64,
    theorems=THEOREMS,
    mistakes=[Theorem(name, code) for name, code in MISTAKES.items()],
    alphabet=[instruction for code in (*GUARDS, *MISTAKES.values()) for instruction in code],
    guards=GUARDS,
)


def free_load(to: str) -> Instruction:
    return assign(f"ldr {to}, [x0, x1]", to, lambda _: unknown())


ARM64_STORES_ONLY = ARM64.with_free_loads(
    [free_load("x0"), free_load(ADDRESS), guard(ADDRESS)],
    {
        "a store through an ordinary register": [access("str x1", "x0", 0, 8)],
        "a free load into BASE": [free_load(BASE)],
        "a free load as a probe": [STEP, free_load("x0"), JUMP],
        "a step by a register": [STEP_BY_REGISTER],
    },
)
