"""Says which rows of the allowlist the stepped programs ran: coverage.py ARCH ENDINGS PERCENT.

A row is covered if an instruction of it completed, or if all that ran were undefined on this
processor. It fails below PERCENT. Only this report reads the tables: the generator does not.
"""

import re
import sys
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from pathlib import Path

SOURCE = Path(__file__).parents[3] / "verifier/src"
COMPLETED, UNDEFINED = 1, 2
# These never complete.
TRAPS = {"int3", "hlt", "brk"}

# Up to 15 bytes of text, and the set of ways in which the first instruction ended.
Record = tuple[bytes, int]


@dataclass
class Row:
    name: str
    endings: int = 0


def table_lines(directory: str) -> Iterator[str]:
    for table in sorted((SOURCE / directory / "allowlist").glob("*.txt")):
        for line in table.read_text().splitlines():
            if line.strip() and not line.lstrip().startswith("#"):
                yield line


# x86-64 -------------------------------------------------------------------------------------------

PREFIXES = bytes.fromhex("66f2f36764652ef0")
MAPS = ["plain", "0f", "0f38", "0f3a", "", "map5", "map6", ""]
SELECTORS = ["-", "66", "f3", "f2"]
# The space, the selecting prefix, the opcode, W, the vector length, and the ModRM byte.
Fields = tuple[str, str, int, int, int, int]


def x86_64_fields(code: bytes) -> Fields:
    rest = code.lstrip(PREFIXES)
    prefixes = code[: len(code) - len(rest)]
    rest += bytes(6)
    if rest[0] == 0xC5:
        rest = bytes([0xC4, 1, rest[1] & 0x7F]) + rest[2:]
    space, selector, wide = MAPS[rest[1] & 7], SELECTORS[rest[2] & 3], rest[2] >> 7
    if rest[0] == 0xC4:
        return f"vex.{space}", selector, rest[3], wide, 128 << (rest[2] >> 2 & 1), rest[4]
    if rest[0] == 0x62:
        rounds = rest[3] & 0x10 and rest[5] >= 0xC0
        length = 0 if rounds else 128 << (rest[3] >> 5 & 3)
        return f"evex.{space}", selector, rest[4], wide, length, rest[5]
    wide = int(rest[0] >> 3 == 9)
    rest = rest[rest[0] >> 4 == 4 :]
    escape = rest[: 0 if rest[0] != 0x0F else 2 if rest[1] in (0x38, 0x3A) else 1]
    selector = next((name for name in SELECTORS[:0:-1] if int(name, 16) in prefixes), "-")
    return escape.hex() or "plain", selector, rest[len(escape)], wide, 0, rest[len(escape) + 1]


def opcodes(column: str) -> Iterator[int]:
    for part in column.split(","):
        first = int(part[:2], 16)
        yield from range(first, first + 8 if part.endswith("+r") else int(part[-2:], 16) + 1)


def x86_64_matches(columns: list[str], fields: Fields) -> bool:
    _, _, selectors, opcode, widths, lengths, reg, rm = columns[:8]
    _, selector, _, wide, length, modrm = fields
    if widths == "size":
        selector = selector.replace("66", "-")
    elif str(wide) not in widths:
        return False
    if selector not in selectors or (length and lengths != "all" and str(length) not in lengths):
        return False
    if rm in ("-", "moffs") or "+r" in opcode:
        return True
    if rm.startswith("="):
        return f"={modrm:02x}" in rm
    kinds = {kind in ("mem", "src", "vsib", "vsrc", "address") for kind in rm.split(",")}
    return (modrm < 0xC0) in kinds and (reg[0] != "/" or f"/{modrm >> 3 & 7}" in reg)


def x86_64_rows(records: Iterator[Record]) -> list[Row]:
    seen: dict[tuple[str, int], dict[Fields, int]] = defaultdict(lambda: defaultdict(int))
    for code, endings in records:
        fields = x86_64_fields(code)
        seen[fields[0], fields[2]][fields] |= endings
    rows = []
    for columns in map(str.split, table_lines("x86_64")):
        rows.append(row := Row(columns[0]))
        for opcode in opcodes(columns[3]):
            for fields, endings in seen[columns[1], opcode].items():
                if endings & ~row.endings and x86_64_matches(columns, fields):
                    row.endings |= endings
    return rows


# ARM64 --------------------------------------------------------------------------------------------


def spell_out(pattern: str) -> str:
    """One character for each of a group's 32 bits."""
    pattern = re.sub(r"\b(?:imm|offset)(\d+)", lambda field: "." * int(field[1]), pattern)
    pattern = re.sub(r"\b(?:in|out|base|vec)(?:-pair|\|sp)?(?!\S)", ".....", pattern)
    pattern = re.sub(r"\bin=(\w)", lambda field: field[1] * 5, pattern)
    bits = pattern.replace(" ", "")
    assert len(bits) == 32, pattern
    return bits


def arm64_expression(bits: str, conditions: list[str]) -> re.Pattern[str]:
    """Matches the line, in binary, of a word that fits the bits and meets the conditions."""
    lookaheads = ""
    for condition in filter(None, map(re.compile(r"(\w+)(!?)=(.*)").fullmatch, conditions)):
        letters, negated, values = condition.groups()
        places = [at for letter, at in product(letters, range(32)) if bits[at] == letter]
        choices = (dict(zip(places, value, strict=True)) for value in values.split(","))
        spelled = ("".join(choice.get(at, ".") for at in range(32)) for choice in choices)
        lookaheads += f"(?{negated or '='}{'|'.join(spelled)})"
    return re.compile(f"\n(?={re.sub('[a-zA-Z]', '.', bits)}){lookaheads}")


def arm64_rows(records: Iterator[Record]) -> list[Row]:
    words: dict[int, set[str]] = defaultdict(set)
    for code, endings in records:
        word = int.from_bytes(code[:4], "little")
        words[COMPLETED if endings & COMPLETED else endings].add(f"\n{word:032b}")
    texts = {endings: "".join(lines) for endings, lines in sorted(words.items())}
    rows, bits = [], ""
    shared: list[str] = []
    named: dict[str, list[str]] = {}
    for line in table_lines("arm64"):
        head, _, tail = line.partition(":")
        notes = [note for word in tail.split() for note in named.get(word, [word])]
        if line.startswith("let "):
            named[line.split()[1]] = line.split()[2:]
        elif not line.startswith(" "):
            bits, shared = spell_out(head), notes
        elif "load" in notes or not {"unconfined", "scalable"} & set(notes):
            expression = arm64_expression(bits, shared + notes)
            rows.append(row := Row("/".join(head.split())))
            for endings, text in texts.items():
                if not row.endings & COMPLETED and expression.search(text):
                    row.endings |= endings
    return rows


def main() -> int:
    arch, path, percent = sys.argv[1:]
    data = Path(path).read_bytes()
    records = ((data[at : at + 15], data[at + 15]) for at in range(0, len(data), 16))
    rows = x86_64_rows(records) if arch == "x86_64" else arm64_rows(records)
    completed = [row for row in rows if row.endings & COMPLETED]
    others = [row for row in rows if not row.endings & COMPLETED]
    missed = [r for r in others if r.endings != UNDEFINED and not (r.endings and r.name in TRAPS)]
    print(
        f"  {len(rows)} rows of the allowlist: {len(completed)} completed,"
        f" with {len({row.name for row in completed})} names;"
        f" {len(others) - len(missed)} are traps or undefined here; {len(missed)} missed"
    )
    if 100 * (len(rows) - len(missed)) >= int(percent) * len(rows):
        return 0
    print(f"That is under {percent}%. Missed:", *(row.name for row in missed), file=sys.stderr)
    return 1


if __name__ == "__main__":
    sys.exit(main())
