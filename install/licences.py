"""Usage: licences.py SOURCES OUTPUT

Gathers the licences of the third-party code in an installed tree, a directory for each part.
"""

import json
import re
import shutil
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

Part = tuple[str, list[Path]]

LICENCE_NAME = re.compile(r"LICEN[CS]E|COPYING|COPYRIGHT|NOTICE|UNLICENSE", re.IGNORECASE)
NOT_SHIPPED = ("bench", "examples", "tests")
COMMON_LICENCES = Path("/usr/share/common-licenses")


def output_of(*command: str) -> str:
    return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout


def from_debian(package: str) -> list[Path]:
    """A package's copyright file, and the common texts that it refers to."""
    notice = Path("/usr/share/doc", package, "copyright")
    names = re.findall(rf"{COMMON_LICENCES}/([\w.-]*\w)", notice.read_text(errors="replace"))
    texts = [COMMON_LICENCES / name for name in sorted(set(names))]
    return [notice, *filter(Path.is_file, texts)]


def rust_library() -> list[Path]:
    documents = Path(output_of("rustc", "--print", "sysroot").strip(), "share/doc/rust")
    if (notice := documents / "COPYRIGHT-library.html").is_file():
        return [notice, *sorted(documents.glob("licenses/*"))]
    return from_debian("rustc-web" if Path("/usr/share/doc/rustc-web").is_dir() else "rustc")


def crates() -> Iterator[Part]:
    """Those that are linked into a program: not macros, nor what only builds and tests use."""
    host = output_of("rustc", "--print", "host-tuple").strip()
    metadata = json.loads(
        output_of("cargo", "metadata", "-q", "--format-version=1", f"--filter-platform={host}")
    )
    ours = [package for package in metadata["packages"] if not package["source"]]
    shipped = [
        f"-p{own['name']}"
        for own in ours
        if Path(own["manifest_path"]).relative_to(metadata["workspace_root"]).parts[0]
        not in NOT_SHIPPED
    ]
    tree = output_of("cargo", "tree", "-q", "-enormal,no-proc-macro", "--prefix=none", *shipped)
    linked = {tuple(line.split()[:2]) for line in tree.splitlines()}
    for package in metadata["packages"]:
        if package["source"] and (package["name"], "v" + package["version"]) in linked:
            directory = Path(package["manifest_path"]).parent
            files = [
                file
                for file in sorted(directory.rglob("*"))
                if file.is_file()
                and any(map(LICENCE_NAME.match, file.relative_to(directory).parts))
            ]
            # A crate with no such file still names its licence and its authors.
            yield f"{package['name']}-{package['version']}", files or [directory / "Cargo.toml"]


def main() -> None:
    sources, output = map(Path, sys.argv[1:])
    parts = [
        ("musl", [sources / "musl/COPYRIGHT"]),
        ("mimalloc", [sources / "mimalloc/LICENSE"]),
        ("llvm", from_debian("libclang-common-19-dev")),
        ("linux-headers", from_debian("linux-libc-dev")),
        ("glibc", from_debian("libc6-dev")),
        ("libgcc", from_debian("libgcc-s1")),
        ("rust", rust_library()),
        *((f"crates/{name}", files) for name, files in crates()),
    ]
    for name, files in parts:
        (output / name).mkdir(parents=True)
        for file in files:
            copy = output / name / file.name
            while copy.exists():  # as when a crate holds a C library with its own LICENSE
                file_above = file.parents[len(copy.name.split("--")) - 1]
                copy = copy.with_name(f"{file_above.name}--{copy.name}")
            shutil.copyfile(file, copy)


if __name__ == "__main__":
    main()
