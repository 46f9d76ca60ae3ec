"""Generates assembly of any length, shaped like Clang's: accesses, calls, branches and loops."""

import random
from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Dialect:
    """Templates, in which {a} and {b} are registers, {offset} a number and {label} a label."""

    registers: Sequence[str]
    prologue: str
    work: Sequence[str]
    call: str
    branch: str
    jump: str
    epilogue: str


DIALECTS = {
    "x86_64": Dialect(
        registers=[
            f"%r{name}" for name in ("ax", "bx", "cx", "dx", "si", "di", 8, 9, 10, 11, 12, 14)
        ],
        prologue="subq $264, %rsp\n.cfi_def_cfa_offset 272",
        work=(
            "movq {offset}({a}), {b}",
            "movq {a}, {offset}({b})",
            "addq ({a},{b},8), {b}",
            "movq {a}, {offset}(%rsp)",
            "addq ${offset}, {a}",
            "xorq {a}, {b}",
        ),
        call="callq external",
        branch="cmpq {a}, {b}\njne {label}",
        jump="jmp {label}",
        epilogue="addq $264, %rsp\n.cfi_def_cfa_offset 8\nretq",
    ),
    "aarch64": Dialect(
        registers=[f"x{number}" for number in range(12)],
        prologue="stp x29, x30, [sp, #-272]!\n.cfi_def_cfa_offset 272",
        work=(
            "ldr {b}, [{a}, #{offset}]",
            "str {a}, [{b}, #{offset}]",
            "ldr {b}, [{a}, {b}, lsl #3]",
            "str {a}, [sp, #{offset}]",
            "add {a}, {a}, #{offset}",
            "eor {b}, {a}, {b}",
        ),
        call="bl external",
        branch="cmp {a}, {b}\nb.ne {label}",
        jump="b {label}",
        epilogue="ldp x29, x30, [sp], #272\n.cfi_def_cfa_offset 0\nret",
    ),
}
LINES_IN_BLOCK = 10


def function(dialect: Dialect, name: str, lines: int, chance: random.Random) -> list[str]:
    blocks = lines // LINES_IN_BLOCK - 1
    text = [f".globl {name}", f".type {name},@function", f"{name}:", ".cfi_startproc"]
    text.append(dialect.prologue)
    for block in range(blocks):
        # Most branches are short. Those that go back make loops, which nest and overlap.
        reach = chance.choices((3, 30, blocks), weights=(80, 19, 1))[0]
        target = min(max(block + chance.randint(-reach, reach), 0), blocks)
        templates = chance.choices(dialect.work, k=LINES_IN_BLOCK - 3)
        templates.append(dialect.branch)
        if chance.random() < 0.1:
            templates[0] = dialect.call
        if chance.random() < 0.05:
            templates[0], templates[-1] = dialect.branch, f"{dialect.work[0]}\n{dialect.jump}"
        text.append(f".L{name}_{block}:")
        for template in templates:
            a, b = chance.sample(dialect.registers, 2)
            label = f".L{name}_{target if template == dialect.branch else min(block + 2, blocks)}"
            text.append(template.format(a=a, b=b, offset=8 * chance.randrange(2, 32), label=label))
    return [*text, f".L{name}_{blocks}:", dialect.epilogue, ".cfi_endproc"]


def assembly(architecture: str, functions: int, lines_in_each: int) -> str:
    chance = random.Random(0)
    text = [".text"]
    for number in range(functions):
        text += function(DIALECTS[architecture], f"f{number}", lines_in_each, chance)
    # The rewriter relies on the calling convention only in what Clang made.
    return "\n".join([*text, '.ident "clang version 19"', ""])
