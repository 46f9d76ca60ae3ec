"""The verifier's source files, and what a mutant of one is."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import tree_sitter_rust
from tree_sitter import Language, Node, Parser

ROOT = Path(__file__).resolve().parents[3]
SOURCE = ROOT / "verifier/src"

# A directory, a file, or an item in a file, that no verdict depends on.
OUT_OF_SCOPE = re.compile(
    r"""bin/ | .*\btests\b
    # These explain a verdict.
    | (\w+/)?survey\.rs | symbols\.rs | error\.rs\ (describe|printable)$
    | class\.rs\ (name|description|words)$ | elf\.rs\ section$
    # Only assertions and the proof read these.
    | \S+\ (ACCESS|LITERAL)_REACH$
    """,
    re.VERBOSE,
)


class File:
    def __init__(self, path: Path) -> None:
        self.name = str(path.relative_to(SOURCE))
        self.text = path.read_bytes()
        # The parser does not look into a macro, but reads most patterns as a call's argument.
        readable = self.text.replace(b"matches!(", b"matches_(")
        parser = Parser(Language(tree_sitter_rust.language()))
        self.root = parser.parse(readable if path.suffix == ".rs" else b"").root_node

    def around(self, start: int, end: int) -> Iterator[Node]:
        """The nodes that hold these bytes, from the smallest outwards."""
        node = self.root.descendant_for_byte_range(start, end)
        while node:
            yield node
            node = node.parent

    def text_of(self, node: Node) -> str:
        return self.text[node.start_byte : node.end_byte].decode()


def read_files() -> list[File]:
    files = (File(path) for path in sorted(SOURCE.rglob("*.rs")))
    return [file for file in files if not OUT_OF_SCOPE.match(file.name)]


@dataclass(frozen=True)
class Mutant:
    """`file`, with `replacement` for the bytes from `start` to `end`."""

    file: File
    start: int
    end: int
    replacement: str

    def applied(self, start: int = 0, end: int | None = None) -> bytes:
        """The part of the mutated file that stands for these bytes of the original."""
        text = self.file.text
        return text[start : self.start] + self.replacement.encode() + text[self.end : end]

    def place(self) -> str:
        """The file, and the function or constant."""
        for node in self.file.around(self.start, self.end):
            if node.type.endswith("_item") and (name := node.child_by_field_name("name")):
                return f"{self.file.name} {self.file.text_of(name)}"
        return self.file.name

    def description(self) -> str:
        """The change within its line. It has no line number, so that edits elsewhere keep it."""
        text = self.file.text
        before = text[: self.start].rpartition(b"\n")[2].decode()
        after = text[self.end :].partition(b"\n")[0].decode()
        change = f"{shorten(text[self.start : self.end].decode())} → {shorten(self.replacement)}"
        return " ".join(f"{self.place()}: {before}«{change}»{after}".split())


def shorten(code: str) -> str:
    code = " ".join(code.split())
    return code if len(code) <= 61 else f"{code[:30]}…{code[-30:]}"
