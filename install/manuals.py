"""Turns a command's section of the docs into a man page."""

import subprocess
from collections.abc import Iterator

from install.commands import HEADING, LINK, Command, with_tables

# Code is bold, examples are indented, and no option or path is hyphenated.
STYLE = (
    (rb"\fC", rb"\fB"),
    (b"\n.EX\n", b"\n.in +4n\n.EX\n"),
    (b"\n.EE\n", b"\n.EE\n.in\n"),
    (b"\n.SH\nNAME\n.LP\n", b"\n.nh\n.ad l\n.SH NAME\n"),
)


def definitions(table: list[list[str]]) -> Iterator[str]:
    """Our tables hold sentences, which fit a terminal better as a list."""
    header, *rows = table
    if len(header) == 2 and header[0] not in ("Option", "Status", "What"):
        yield f"*{': '.join(filter(None, header))}*\n"
    for term, *rest in rows:
        if len(rest) > 1:
            pairs = zip(header[1:], rest, strict=True)
            rest = [f"*{title}:* {cell.rstrip('.')}." for title, cell in pairs if cell]
        yield f"{term}\n: {' '.join(rest)}\n"


def markdown(command: Command, commands: list[Command]) -> Iterator[str]:
    yield f"# NAME\n\n{command.name} - {command.summary[0].lower()}{command.summary[1:]}\n"
    text = [line if line.startswith("    ") else LINK.sub(r"\1", line) for line in command.text]
    prose = next(index for index, line in enumerate(text) if line[:4].strip())
    usage = [line for line in text if line.startswith(f"    {command.name} ")][:1]
    yield from ["# SYNOPSIS\n", *(text[:prose] if any(text[:prose]) else [*usage, ""])]
    yield "# DESCRIPTION\n"
    for part in with_tables(text[prose:]):
        if isinstance(part, list):
            yield from definitions(part)
        else:
            heading = HEADING.fullmatch(part)
            yield part.upper() if heading and heading[1] == "#" else part
    others = ", ".join(f"**{other.name}**(1)" for other in commands if other is not command)
    yield f"# SEE ALSO\n\n{others}\n\nThe whole manual is in *PREFIX*/share/doc/lfi."


def manual(command: Command, commands: list[Command], version: str, date: str) -> bytes:
    fields = {"title": command.name.upper(), "section": "1", "source": f"LFI {version}"}
    options = [f"-M{name}={value}" for name, value in (fields | {"date": date}).items()]
    page = subprocess.run(
        ["lowdown", "-s", "-Tman", "--out-no-smarty", "--parse-no-metadata", *options],
        input="\n".join(markdown(command, commands)).encode(),
        stdout=subprocess.PIPE,
        check=True,
    ).stdout
    for old, new in STYLE:
        page = page.replace(old, new)
    return page
