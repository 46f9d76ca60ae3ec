"""What the benchmark needs to know about a little-endian, 64-bit ELF executable."""

import struct
from dataclasses import dataclass
from pathlib import Path

ET_DYN = 3
PT_LOAD = 1
PT_NOTE = 4
PF_X = 1
NOTE_HEADER_SIZE = 12
ELFOSABI_WASMTIME = 200


@dataclass(frozen=True)
class Executable:
    path: Path
    text_size: int
    sandboxed: bool
    entry: int = 0
    is_position_independent: bool = False
    # The command that runs this ARM64 program, or its runtime, if it is not to run by itself.
    emulator: tuple[str, ...] = ()
    # Wasmtime's compiled modules are ELF files too, with no segments.
    is_wasmtime_module: bool = False

    @staticmethod
    def read(path: Path) -> "Executable":
        image = path.read_bytes()
        if image[7] == ELFOSABI_WASMTIME:
            return Executable(path, text_size=0, sandboxed=False, is_wasmtime_module=True)
        entry_point, table = struct.unpack_from("<QQ", image, 24)
        entry_size, count = struct.unpack_from("<HH", image, 54)
        text_size = 0
        sandboxed = False
        for entry in range(table, table + count * entry_size, entry_size):
            kind, flags, offset, _, _, size = struct.unpack_from("<IIQQQQ", image, entry)
            if kind == PT_LOAD and flags & PF_X:
                text_size += size
            elif kind == PT_NOTE:
                sandboxed |= b"LFI\0" in note_names(image[offset : offset + size])
        return Executable(path, text_size, sandboxed, entry_point, image[16] == ET_DYN)


def note_names(segment: bytes) -> list[bytes]:
    names = []
    while len(segment) >= NOTE_HEADER_SIZE:
        name_size, body_size = struct.unpack_from("<II", segment)
        names.append(segment[NOTE_HEADER_SIZE : NOTE_HEADER_SIZE + name_size])
        segment = segment[NOTE_HEADER_SIZE + padded(name_size) + padded(body_size) :]
    return names


def padded(size: int) -> int:
    return (size + 3) // 4 * 4
