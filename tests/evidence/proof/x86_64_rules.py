"""A theorem for each rule of docs/rules-x86_64.md, with the mistakes that each rule prevents."""

import z3

from .constants import CHECKED_EDGE, CHECKED_SLOT, EDGE, read
from .machine import Architecture, Instruction, Theorem, between, low_half, unknown
from .x86_64 import (
    MAP,
    PUSH,
    RET,
    STACK_REACH,
    STRING,
    X86,
    access,
    adjust,
    align,
    assign,
    bit_test,
    branch,
    look_up,
    move,
    on_stack,
    pop,
    return_through,
    store,
    store_low_half,
    xor32,
    xor64,
)

ACCESS_REACH = read("verifier/src/x86_64/rules.rs", "ACCESS_REACH")
SHORTCUT_LIMIT = read("verifier/src/x86_64/shortcut.rs", "ADDRESS_LIMIT")

number, other, size, stray = (unknown() for _ in range(4))
in_reach = between(number, -STACK_REACH, STACK_REACH)
# Any byte that an instruction on the allowlist can touch, counted from its operand's address.
near = between(stray, -ACCESS_REACH, ACCESS_REACH)

SET_BASE = [xor32("rsp", "r11"), xor64("rsp", "r11")]
GUARD = [look_up(), *SET_BASE]
GUARDS = {
    "indirect-branch: jump": [*GUARD, branch("jmp", "r11")],
    "indirect-branch: call": [*GUARD, branch("call", "r11")],
    "indirect-branch: return": [pop("r11"), *GUARD, return_through("r11")],
    "thread-block: set TARGET": [look_up(), store_low_half("r11", "TARGET")],
    "thread-block: set all of TARGET": [*GUARD, move("r11", "TARGET")],
    "thread-block: set ADDR": [store_low_half("r11", "ADDR")],
    "thread-block: jump": [branch("jmp", "TARGET")],
    "thread-block: call": [branch("call", "TARGET")],
    "thread-block: return": [return_through("TARGET")],
    "stack-pointer: guard": [xor32("rsp", "r11"), xor64("r11", "rsp")],
    "stack-pointer: from ADDR": [move("ADDR", "rsp")],
    "string: guard": [xor32("rsp", "rdi"), xor64("rsp", "rdi"), STRING],
    "string: from ADDR": [store_low_half("rdi", "ADDR"), move("ADDR", "rdi"), STRING],
}


def string_step(machine: X86) -> None:
    pointer = machine.values["rdi"]
    machine.given.append(machine.in_slot(pointer))
    machine.touch(pointer, size)
    ends = z3.And(machine.in_slot(pointer + size), machine.in_slot(pointer - size))
    machine.claim("the pointer stays in the slot", ends)


def direct_branch(machine: X86) -> None:
    is_valid = z3.And(machine.in_text(number), machine.is_safe_target(machine.base + number))
    machine.given.append(z3.Or(is_valid, between(number, 0, CHECKED_EDGE - 1)))
    machine.branch(machine.is_safe_target(machine.base + number))


def guest_range(machine: X86) -> None:
    """The runtime's check of a call's argument, in runtime/guest_memory.c."""
    end = read("runtime/layout.h", "HEAP_END")
    machine.given += [z3.UGE(number, EDGE), z3.ULE(number, end), z3.ULE(size, end - number)]
    machine.given.append(z3.ULT(stray, size))
    machine.claim(
        "each byte is between the edges", machine.in_slot(machine.base + number + stray, -EDGE)
    )


def segment(machine: X86) -> None:
    """On either architecture, whose pages are at most 64 KiB."""
    machine.given.append(between(number, CHECKED_EDGE, CHECKED_SLOT - CHECKED_EDGE - 1))
    page = machine.base + (number & -read("verifier/src/arm64/mod.rs", "PAGE_SIZE"))
    ends = z3.And(machine.in_slot(page, -EDGE), machine.in_slot(page | 0xFFFF, -EDGE))
    machine.claim("each page is between the edges", ends)


def at_offset(offset: object) -> Instruction:
    return access("", lambda machine: machine.base + offset + stray, 1, False)


def probed(name: str, code: list[Instruction], given: object = True) -> Theorem:
    return Theorem(f"stack-probe: {name}", code, given, waiting_before="rsp")


THEOREMS = [
    *(Theorem(name, code) for name, code in GUARDS.items()),
    Theorem("memory: both prefixes", [at_offset(low_half(number))], near),
    Theorem("bit-offset: 16 bits", [bit_test(16)]),
    Theorem("rip-offset", [at_offset(number)], z3.And(between(number, 0, CHECKED_SLOT - 1), near)),
    Theorem(
        "rip-offset: by the shortcut",
        [at_offset(other + number)],
        z3.And(between(other, 0, SHORTCUT_LIMIT), between(number, 0, 2**31 - 1), near),
    ),
    Theorem(
        "stack-offset",
        [on_stack("", number + stray, 1, False)],
        z3.And(in_reach, near),
        "rsp",
        "rsp",
    ),
    Theorem(
        "stack-offset: scaled by EVEX",
        [on_stack("", 64 * number + stray, 1, False)],
        z3.And(between(number, -128, 127), near),
        "rsp",
        "rsp",
    ),
    Theorem("stack-pointer: adjust", [adjust(number)], in_reach, waiting_after="rsp"),
    Theorem("stack-pointer: align", [align(number)], between(number, -(2**31), -1)),
    probed("mov", [on_stack("", number, size, True)], z3.And(in_reach, between(size, 1, 8))),
    probed("push", [PUSH]),
    probed("pop", [pop("r11")]),
    probed("direct call", [branch("call", None)]),
    probed("guarded call", GUARDS["indirect-branch: call"]),
    probed("call through TARGET", GUARDS["thread-block: call"]),
    Theorem("string: one step", [Instruction("", string_step)], between(size, 1, 8)),
    Theorem("branch-target", [Instruction("", direct_branch)]),
    Theorem("segment-bounds", [Instruction("", segment)]),
    Theorem("runtime: a guest's range", [Instruction("", guest_range)]),
]

STEP = adjust(-STACK_REACH)
PREFETCH = on_stack("prefetcht0", 0, 1, False)
MISTAKES = {
    "no prefix": [store(False, False)],
    "only %gs": [store(True, False)],
    "only the address-size prefix": [store(False, True)],
    "a 32-bit bit offset": [bit_test(32)],
    "far from %rsp": [on_stack("movq %rax,", -2 * EDGE, 8, True)],
    "a large adjustment": [adjust(-3 * EDGE), PUSH],
    "many adjustments for one probe": [STEP] * (2 * EDGE // STACK_REACH + 1) + [PUSH],
    "a prefetch as a probe": [STEP, PREFETCH, branch("jmp", None)],
    "a mask that is not negative": [align(16)],
    "a pop into %rsp": [pop("rsp")],
    "a move into %rsp": [move("r11", "rsp")],
    "half the guard of %rsp": [xor64("r11", "rsp")],
    "no lookup": [*SET_BASE, branch("jmp", "r11")],
    "a lookup beside the map": [look_up(256), *SET_BASE, branch("jmp", "r11")],
    "no base": [look_up(), branch("jmp", "r11")],
    "a jump's guard before the probe": [STEP, *GUARDS["indirect-branch: jump"]],
    "a return as a probe": [STEP, *GUARD, return_through("r11")],
    "a string's guard before the probe": [STEP, *GUARDS["string: guard"], PUSH],
    "a bare return": [RET],
    "TARGET with no lookup": [store_low_half("r11", "TARGET")],
    "all of TARGET with no base": [look_up(), move("r11", "TARGET")],
    "all of TARGET before the probe": [STEP, *GUARD, move("r11", "TARGET"), PUSH],
    "all of ADDR": [move("r11", "ADDR")],
    "a bare string instruction": [STRING],
}

SOUND = [adjust(STACK_REACH), align(-16), store(True, True), bit_test(16), branch("call", None)]
SOUND += [on_stack("movq %rax,", sign * STACK_REACH, 8, True) for sign in (-1, 1)]
USED = [instruction for code in (*GUARDS.values(), *MISTAKES.values()) for instruction in code]

X86_64 = Architecture(
    name="x86_64",
    elf_machine=62,
    map_distance=MAP,
    machine=X86,
    theorems=THEOREMS,
    mistakes=[Theorem(name, code) for name, code in MISTAKES.items()],
    alphabet=[*SOUND, *USED],
    guards=list(GUARDS.values()),
)

FAR_LOAD = Instruction(f"movq {-2 * EDGE}(%rsp), %rax", lambda _: None)
X86_64_STORES_ONLY = X86_64.with_free_loads(
    [assign("movq (%r11), %r11", "r11", lambda _: unknown()), FAR_LOAD],
    {
        "a store with no prefix": [store(False, False)],
        "a free load as a probe": [STEP, FAR_LOAD, branch("jmp", None)],
        "a free load into %rsp": [assign("movq (%r11), %rsp", "rsp", lambda _: unknown())],
    },
)
