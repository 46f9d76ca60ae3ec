"""Makes small programs, and asks the real verifier which of them it accepts."""

import itertools
import struct
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

from .constants import CHECKED_EDGE, ROOT
from .machine import Architecture, Instruction

# Instructions, and the index of the one at the entry point.
Program = tuple[tuple[Instruction, ...], int]

ET_EXEC, ET_DYN = 2, 3
PT_LOAD, PT_NOTE = 1, 4
FILES_PER_RUN = 10_000


def letters(architecture: Architecture) -> list[Instruction]:
    return list({instruction.text: instruction for instruction in architecture.alphabet}.values())


def every_program(architecture: Architecture, length: int) -> Iterator[Program]:
    """All of up to `length` instructions. Then each guard, entered at each of its instructions,
    and with one instruction put in, left out or replaced."""
    alphabet = letters(architecture)
    for count in range(1, length + 1):
        yield from ((code, 0) for code in itertools.product(alphabet, repeat=count))
    for guard in architecture.guards:
        for index in range(len(guard)):
            yield tuple(guard), index
            for new, removed in itertools.product([[], *([one] for one in alphabet)], (0, 1)):
                if code := (*guard[:index], *new, *guard[index + removed :]):
                    yield code, 0


def assemble(architecture: Architecture, directory: Path) -> dict[str, bytes]:
    """The machine code of each letter."""
    texts = [instruction.text for instruction in letters(architecture)]
    source = "".join(f".long 9f - 8f\n8: {text}\n9:\n" for text in texts)
    path = directory / "letters"
    command = ["llvm-mc-19", f"--triple={architecture.name}", "--filetype=obj", "-o", str(path)]
    subprocess.run(command, input=source.encode(), check=True)
    subprocess.run(["llvm-objcopy-19", "-O", "binary", "-j", ".text", path], check=True)
    with path.open("rb") as file:
        return {text: file.read(int.from_bytes(file.read(4), "little")) for text in texts}


def executable(architecture: Architecture, text: bytes, entry: int) -> bytes:
    kind, mode = (ET_DYN, 2) if architecture.is_stores_only else (ET_EXEC, 1)
    note = struct.pack("<III4sIII", 4, 12, 1, b"LFI", 1, mode, architecture.map_distance)
    start = 64 + 2 * 56
    header = b"\x7fELF\x02\x01\x01".ljust(16, b"\0") + struct.pack(
        "<HHIQQQIHHHHHH",
        kind,
        architecture.elf_machine,
        1,
        CHECKED_EDGE + entry,
        64,
        0,
        0,
        64,
        56,
        2,
        64,
        0,
        0,
    )
    for kind, offset, size in (PT_NOTE, start, len(note)), (PT_LOAD, start + len(note), len(text)):
        header += struct.pack("<IIQQQQQQ", kind, 5, offset, CHECKED_EDGE, 0, size, size, 4)
    return header + note + text


def accepted(architecture: Architecture, programs: Sequence[Program]) -> list[Program]:
    found = []
    with tempfile.TemporaryDirectory() as name:
        directory = Path(name)
        machine_code = assemble(architecture, directory)
        for first in range(0, len(programs), FILES_PER_RUN):
            batch = programs[first : first + FILES_PER_RUN]
            for number, (code, entry) in enumerate(batch):
                parts = [machine_code[instruction.text] for instruction in code]
                file = executable(architecture, b"".join(parts), sum(map(len, parts[:entry])))
                (directory / str(number)).write_bytes(file)
            command = [
                str(ROOT / "build/bin/lfi-verify"),
                "--sandbox=stores",
                "--max-violations=1",
                *map(str, range(len(batch))),
            ]
            report = subprocess.run(command, cwd=directory, capture_output=True, check=False).stderr
            refused = {line.split(b":")[0] for line in report.splitlines()}
            found += [program for n, program in enumerate(batch) if str(n).encode() not in refused]
    return found
