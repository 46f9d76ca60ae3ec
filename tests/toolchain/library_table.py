"""Usage: library_table.py LIBRARY exports|imports|reseed

Prints one part of a library's table, which it finds as docs/abi.md says.
"""

import struct
import sys
from pathlib import Path

PT_LOAD, PT_NOTE = 1, 4
LIBRARY_NOTE = struct.pack("<III4s", 4, 8, 2, b"LFI")


def segments(file: bytes, kind: int) -> list[tuple[int, bytes]]:
    """The address and the contents of each."""
    start, size, count = struct.unpack_from("<32xQ14xHH", file)
    headers = [struct.unpack_from("<I4xQQ8xQ", file, start + size * it) for it in range(count)]
    return [(at, file[offset:][:length]) for own, offset, at, length in headers if own == kind]


def find_table(file: bytes) -> bytes:
    notes = b"".join(contents for _, contents in segments(file, PT_NOTE))
    _, note = notes.split(LIBRARY_NOTE)
    address, size = struct.unpack_from("<II", note)
    [table] = [
        contents[address - start :][:size]
        for start, contents in segments(file, PT_LOAD)
        if start <= address <= start + len(contents) - size
    ]
    return table


def names(table: bytes, offsets: tuple[int, ...]) -> bytes:
    return b" ".join(table[offset : table.index(0, offset)] for offset in offsets)


def main() -> None:
    _, path, part = sys.argv
    table = find_table(Path(path).read_bytes())
    reseed, exports, imports = struct.unpack_from("<8xI8xII", table)
    words = struct.unpack_from(f"<32x{2 * exports + imports}I", table)
    parts = {
        "exports": names(table, words[: 2 * exports : 2]),
        "imports": names(table, words[2 * exports :]),
        "reseed": b"yes" if reseed else b"no",
    }
    sys.stdout.buffer.write(parts[part] + b"\n")


if __name__ == "__main__":
    main()
