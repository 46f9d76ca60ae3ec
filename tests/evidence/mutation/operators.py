"""Where mutants come from: cargo-mutants, and the weakenings that it does not make."""

import json
import re
import subprocess
from collections.abc import Iterator

from tree_sitter import Node

from .source import ROOT, SOURCE, File, Mutant

# A range of bytes, and what to put in its place.
Change = tuple[tuple[int, int], str]

INTEGER = re.compile(r"(0x[0-9a-f_]+|0b[01_]+|[0-9_]+)([iu]\w+)?")
NARROWING = {"abs", "and", "filter", "max", "min", "next_multiple_of", "take", "take_while"}
# Attributes, the arguments of macros, and the sizes in types.
NOT_CODE = {"attribute_item", "inner_attribute_item", "token_tree", "use_declaration", "array_type"}


def from_cargo_mutants(program: str, files: list[File]) -> Iterator[Mutant]:
    command = [program, "mutants", "--list", "--json", "--package", "lfi-verifier"]
    by_path = {SOURCE / file.name: file for file in files}
    for listed in json.loads(subprocess.check_output(command, cwd=ROOT)):
        if file := by_path.get(ROOT / listed["file"]):
            start, end = (offset(file, **listed["span"][side]) for side in ("start", "end"))
            yield Mutant(file, start, end, listed["replacement"])


def offset(file: File, line: int, column: int) -> int:
    lines = file.text.split(b"\n")
    before = lines[line - 1].decode()[: column - 1].encode()
    return len(b"\n".join([*lines[: line - 1], before]))


def weakenings(file: File) -> Iterator[Mutant]:
    for node in code_in(file, file.root):
        for operator in OPERATORS:
            for (start, end), replacement in operator(file, node):
                yield Mutant(file, start, end, replacement)


def code_in(file: File, node: Node) -> Iterator[Node]:
    is_assertion = node.type == "const_item" and file.text_of(field(node, "name")) == "_"
    if node.type not in NOT_CODE and not is_assertion:
        yield node
        for child in node.named_children:
            yield from code_in(file, child)


def field(node: Node, name: str) -> Node:
    child = node.child_by_field_name(name)
    assert child, f"{node} has no {name}"
    return child


def remove_step(file: File, node: Node) -> Iterator[Change]:
    """Removes a statement that calls, assigns or loops."""
    if node.type == "expression_statement":
        step = node.named_children[0]
        if re.match("call|try|assignment|compound_assignment|for", step.type):
            yield step.byte_range, "{}"


def pass_check(file: File, node: Node) -> Iterator[Change]:
    """Makes a refusal, or a check that is not a statement by itself, succeed."""
    if node.type != "call_expression" or not node.parent:
        return
    callee = file.text_of(field(node, "function"))
    if re.fullmatch(r"([\w.]+\.)?(require|check)\w*", callee):
        if node.parent.type != "try_expression":
            yield node.byte_range, "Ok::<_, crate::Rule>(())"
    elif callee == "Err" and node.parent.type == "match_arm":
        yield node.byte_range, "Ok(())"
    elif callee == "Err" and node.parent.type == "return_expression":
        holder = node.parent.parent
        if holder and holder.type == "match_arm":
            yield node.parent.byte_range, "{}"


def fix_condition(file: File, node: Node) -> Iterator[Change]:
    """Makes an `if` always go one way, or turns a truth value round."""
    if node.type == "boolean_literal":
        yield node.byte_range, "true" if file.text_of(node) == "false" else "false"
    elif node.type == "if_expression":
        condition = field(node, "condition")
        if condition.type in ("let_condition", "let_chain"):
            yield condition.byte_range, f"{file.text_of(condition)} && false"
        else:
            yield condition.byte_range, "false"
            yield condition.byte_range, "true"


def drop_side(file: File, node: Node) -> Iterator[Change]:
    """Drops one term of `&&`, `||`, `&` or `|`, or one alternative of a pattern."""
    symbol = operator_of(file, node)
    if symbol in ("&&", "||", "&", "|"):
        left, right = (child for child in node.named_children if not child.is_extra)
        yield (left.end_byte, node.end_byte), ""
        # In a chain, the terms on the left are dropped one at a time.
        if operator_of(file, left) != symbol:
            yield (node.start_byte, right.start_byte), ""
    elif node.type == "let_chain":
        for term in node.named_children:
            if term.type != "let_condition" and not term.is_extra:
                yield term.byte_range, "true"


def operator_of(file: File, node: Node) -> str:
    if node.type == "binary_expression":
        return file.text_of(field(node, "operator"))
    return "|" if node.type == "or_pattern" and node.named_child_count > 1 else ""


def drop_method(file: File, node: Node) -> Iterator[Change]:
    """Drops a call of a method that narrows or limits its receiver."""
    if node.type != "call_expression":
        return
    callee = field(node, "function")
    if callee.type == "field_expression" and file.text_of(field(callee, "field")) in NARROWING:
        yield (field(callee, "value").end_byte, node.end_byte), ""


def widen_pattern(file: File, node: Node) -> Iterator[Change]:
    """Makes one part of a pattern match anything."""
    if node.type in ("tuple_pattern", "slice_pattern"):
        for part in node.named_children:
            # A variable's name starts in lower case.
            if re.match("[A-Z0-9]|\\w+::", file.text_of(part)):
                yield part.byte_range, "_"


def move_by_one(file: File, node: Node) -> Iterator[Change]:
    """Moves a number, a limit, or an end of a range, up and down."""
    if node.type == "integer_literal":
        parts = INTEGER.fullmatch(file.text_of(node))
        # Neither a tuple's field, nor the 1 of `1 << n`, which moves with n.
        text = file.text
        is_number = text[node.start_byte - 2 : node.start_byte].count(b".") != 1
        if parts and is_number and not text.startswith(b"1 <<", node.start_byte):
            value, spell = int(parts[1], 0), hex if parts[1].startswith("0x") else str
            for moved in (value + 1, value - 1):
                if moved >= 0:
                    yield node.byte_range, spell(moved) + (parts[2] or "")
        return
    if operator_of(file, node) in ("<", "<=", ">", ">="):
        limits = [field(node, "right")]
    elif node.type == "range_expression":
        limits = node.named_children
    else:
        return
    for limit in limits:
        if limit.type != "integer_literal":
            yield limit.byte_range, f"({file.text_of(limit)}) + 1"
            yield limit.byte_range, f"({file.text_of(limit)}) - 1"


OPERATORS = (
    remove_step,
    pass_check,
    fix_condition,
    drop_side,
    drop_method,
    widen_pattern,
    move_by_one,
)
