"""Puts many mutants in one build, where the variable MUTANT chooses one as the tests start.

A mutant's expression becomes a `match` between the original and a mutated copy. Constants cannot be
chosen so late, and some copies do not compile there. Those mutants are each built alone.
"""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from tree_sitter import Node

from .source import File, Mutant

CHOOSER = b"""
pub(crate) fn mutant() -> usize {
    static CHOSEN: std::sync::LazyLock<usize> =
        std::sync::LazyLock::new(|| std::env::var("MUTANT").unwrap().parse().unwrap());
    *CHOSEN
}
"""

# Where an expression is used for its value, and so may be a `match`: a node's type, and its field.
VALUES = {
    "let_declaration": "value",
    "match_arm": "value",
    "closure_expression": "body",
    "function_item": "body",
    "if_expression": "condition",
    "while_expression": "condition",
}
NOT_EXPRESSIONS = {"let_condition", "let_chain", "let_declaration", "expression_statement"}
STATEMENT_HOLDERS = {"block", "expression_statement"}


def switched_expression(mutant: Mutant) -> Node | None:
    """The smallest expression around `mutant` that can be chosen at run time, if there is one."""
    found = None
    for node in mutant.file.around(mutant.start, mutant.end):
        if node.type.endswith("_item"):
            modifiers = (child for child in node.children if child.type == "function_modifiers")
            is_const = any("const" in mutant.file.text_of(child) for child in modifiers)
            return found if node.type == "function_item" and not is_const else None
        if node.type == "const_block":
            found = None
        elif not found and is_value(node):
            found = node
    return None


def is_value(node: Node) -> bool:
    holder = node.parent
    if not holder or not node.is_named or node.type in NOT_EXPRESSIONS:
        return False
    if holder.type in VALUES:
        return holder.child_by_field_name(VALUES[holder.type]) == node
    return holder.type in STATEMENT_HOLDERS


@dataclass
class Region:
    """Bytes of a switched file, and the numbers of the mutants to blame for an error in them."""

    start: int
    end: int
    numbers: list[int]


class SwitchedFile:
    def __init__(self, file: File, mutants: dict[int, Mutant]) -> None:
        self.file = file
        self.text = b""
        self.regions: list[Region] = []
        self.switches: dict[Node, dict[int, Mutant]] = defaultdict(dict)
        for number, mutant in mutants.items():
            if mutant.file is file and (expression := switched_expression(mutant)):
                self.switches[expression][number] = mutant
        self.text += file.text[: file.root.start_byte]
        self.write(file.root)
        if file.name == "lib.rs":
            self.text += CHOOSER

    def write(self, node: Node) -> None:
        mutants = self.switches.get(node)
        if not mutants:
            self.write_original(node)
            return
        assert node.parent
        in_braces = node.parent.type in (*STATEMENT_HOLDERS, "function_item")
        numbers = " | ".join(map(str, mutants))
        start = len(self.text)
        self.text += b"{" if in_braces else b"("
        # The original comes first, so that a copy of another type is the one to be blamed.
        self.text += (
            f"match crate::mutant() {{ _ if !matches!(crate::mutant(), {numbers}) => ".encode()
        )
        self.write_original(node)
        for number, mutant in mutants.items():
            arm = len(self.text)
            self.text += b",\n%d => " % number + mutant.applied(node.start_byte, node.end_byte)
            self.regions.append(Region(arm, len(self.text), [number]))
        self.text += b",\n_ => unreachable!() }" + (b"}" if in_braces else b")")
        self.regions.append(Region(start, len(self.text), list(mutants)))

    def write_original(self, node: Node) -> None:
        at = node.start_byte
        # Every copy of a call would otherwise become a copy of the function.
        if self.file.text_of(node) == "#[inline(always)]":
            return
        for child in node.children:
            if child.child_count or child in self.switches:
                self.text += self.file.text[at : child.start_byte]
                self.write(child)
                at = child.end_byte
        self.text += self.file.text[at : node.end_byte]

    def blame(self, offsets: Iterable[int]) -> list[int]:
        """The mutants of the smallest region that holds any of the places that an error names."""
        holding = [
            region for at in offsets for region in self.regions if region.start <= at < region.end
        ]
        return min(holding, key=lambda region: region.end - region.start).numbers if holding else []
