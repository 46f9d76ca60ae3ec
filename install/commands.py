"""What the docs say about each command. The table of commands in install.md leads to the rest."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

ARCHITECTURES = ("x86_64", "aarch64")
HEADING = re.compile(r"(#+) (.*)")
LINK = re.compile(r"\[([^\]]+)\]\(([^)\s]+)\)")


@dataclass(frozen=True)
class Option:
    name: str  # with its dashes, and with its value if `=` joins that
    value: str  # what stands for the next word, as in SIZE or a|b, if it takes one
    meaning: str

    @property
    def choices(self) -> list[str]:
        if self.value == "ARCH":
            return list(ARCHITECTURES)
        return self.value.split("|") if "|" in self.value else []

    @property
    def takes_path(self) -> bool:
        return bool(re.match(r"HOST|DIR|FILE|PATH|OUTPUT", self.value))


@dataclass(frozen=True)
class Command:
    name: str
    other_names: list[str]
    summary: str
    text: list[str]  # its section of the docs, without the heading
    options: list[Option]


def cells(row: str) -> list[str]:
    return [cell.strip().replace(r"\|", "|") for cell in re.split(r"(?<!\\)\|", row)[1:-1]]


def with_tables(lines: list[str]) -> Iterator[str | list[list[str]]]:
    """Each line, but a table as one list of rows, from its header on."""
    table: list[list[str]] = []
    for line in [*lines, ""]:
        if not line.startswith("|"):
            if table:
                yield table
            table = []
            yield line
        elif not re.fullmatch(r"[|:\s-]+", line):
            table.append(cells(line))


def rows_under(header: str, lines: list[str]) -> Iterator[list[str]]:
    for table in with_tables(lines):
        if isinstance(table, list) and table[0][0] == header:
            yield from table[1:]


def anchor_of(heading: str) -> str:
    return re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-")


def section(page: Path, anchor: str, others: set[str]) -> list[str]:
    """What lies under a heading, or the title, but for the sections that `others` name."""
    lines: list[str] = []
    level = skipped_level = 0
    for line in page.read_text(encoding="utf-8").splitlines():
        if heading := HEADING.fullmatch(line):
            depth, name = len(heading[1]), anchor_of(heading[2])
            if not level:
                level = depth if anchor in ("", name) else 0
                continue
            if depth <= level:
                break
            if not skipped_level or depth <= skipped_level:
                skipped_level = depth if name in others else 0
            line = line[level:]
        if level and not skipped_level:
            lines.append(line)
    if not level:
        raise ValueError(f"{page} has no heading #{anchor}")
    return lines


def spell_out(spelling: str, meaning: str) -> Iterator[Option]:
    name, _, value = spelling.partition(" ")
    stem, equals, joined = name.partition("=")
    for choice in joined.split("|"):
        for architecture in ARCHITECTURES if "ARCH" in choice else ("",):
            word = choice.replace("ARCH", architecture)
            yield Option(stem + equals + ("" if word.isupper() else word), value, meaning)


def find_options(name: str, text: list[str]) -> list[Option]:
    """Those in tables headed Option, and those in brackets in the synopsis."""
    found: dict[str, Option] = {}
    for row in rows_under("Option", text):
        sentence = re.split(r"\.(?: |$)", LINK.sub(r"\1", row[-1]))[0].replace("`", "")
        for spelling in re.findall(r"`(-[^`]+)`", row[0]):
            found |= {option.name: option for option in spell_out(spelling, sentence)}
    synopsis = next((line for line in text if line.startswith(f"    {name} ")), "")
    for spelling in re.findall(r"\[(-[\w-]+(?: [\w|=]+)?)", synopsis):
        for option in spell_out(spelling, ""):
            known = found.get(option.name, option)
            found[option.name] = replace(known, value=known.value or option.value)
    return list(found.values())


def read_commands(docs: Path, programs: list[str]) -> list[Command]:
    """`programs` are the names in bin/. ARCH-NAME is another name for NAME."""
    index = list(rows_under("Command", section(docs / "install.md", "commands", set())))
    places = [LINK.findall(row[1])[0][1].partition("#")[::2] for row in index]
    prefix = re.compile(f"^({'|'.join(ARCHITECTURES)}|ARCH)-")
    undocumented = set(programs)
    commands = []
    for (spellings, _, summary), (page, anchor) in zip(index, places, strict=True):
        stems = [prefix.sub("", name) for name in re.findall(r"`([^`]+)`", spellings)]
        names = [name for name in programs if prefix.sub("", name) in stems]
        undocumented -= set(names)
        text = section(docs / page, anchor, {other for there, other in places if there == page})
        others = [name for name in names if name != stems[0]]
        commands.append(Command(stems[0], others, summary, text, find_options(stems[0], text)))
    if undocumented:
        raise ValueError(f"the table in docs/install.md lacks {', '.join(sorted(undocumented))}")
    return commands
