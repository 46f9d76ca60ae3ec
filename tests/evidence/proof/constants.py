"""Reads the numbers that the proof is about from the source of the verifier and the runtime."""

import re
from pathlib import Path

ROOT = Path(__file__).resolve().parents[3]
DEFINITION = re.compile(r"(?:const (\w+): \w+ = (.*);|#define (\w+) (.*))$", re.MULTILINE)


def read(path: str, name: str) -> int:
    """A Rust constant, or a C macro, that is arithmetic on numbers and its neighbours."""
    found = DEFINITION.findall((ROOT / path).read_text())
    values = [rust or c for rust_name, rust, c_name, c in found if name in (rust_name, c_name)]
    if len(values) != 1:
        raise SystemExit(f"{path} has {len(values)} definitions of {name}")
    text = values[0].replace("UINT64_C", "")
    text = re.sub(r"\b[A-Z]\w*", lambda other: str(read(path, other[0])), text)
    if not re.fullmatch(r"[\d ()<*+-]+", text):
        raise SystemExit(f"{path}: cannot work out {name} = {text}")
    return int(eval(text))


# The runtime makes the slot and its edges, so the proof takes the runtime's word for their size.
SLOT = read("runtime/layout.h", "SLOT_SIZE")
EDGE = read("runtime/layout.h", "EDGE_SIZE")
# The verifier decides where segments and addresses may be by its own.
CHECKED_SLOT = read("verifier/src/layout.rs", "SLOT_SIZE")
CHECKED_EDGE = read("verifier/src/layout.rs", "EDGE_SIZE")
