"""What an installed tree holds. It has the shape of build/, and no link that leads out of it."""

import os
import subprocess
import time
import tomllib
from dataclasses import dataclass
from pathlib import Path

from install import completions
from install.commands import read_commands
from install.manuals import manual

ROOT = Path(__file__).resolve().parent.parent
BUILD = (ROOT / "build").resolve()
PARTS = ("bin", "include", "lib", "share")
# Only benchmarks use the libraries at lower levels. QEMU is not ours to ship.
LEFT_OUT = ("lib/lfi/*/level-*", "lib/lfi/aarch64/qemu", ".gathered")
CLANG_HEADERS = Path("lib/lfi/clang-include")


@dataclass(frozen=True)
class File:
    contents: bytes
    mode: int = 0o644


@dataclass(frozen=True)
class Link:
    target: str


Tree = dict[Path, File | Link]


def release_time() -> int:
    """SOURCE_DATE_EPOCH, or else the time of the last commit."""
    seconds = os.environ.get("SOURCE_DATE_EPOCH")
    if not seconds and (ROOT / ".git").exists():
        command = ["git", "-C", str(ROOT), "log", "-1", "--format=%ct", "--no-show-signature"]
        seconds = subprocess.run(command, capture_output=True, text=True, check=False).stdout
    return int(seconds or 0)


def add(tree: Tree, name: Path, source: Path) -> None:
    if any(map(name.match, LEFT_OUT)):
        return
    if source.is_symlink():
        target = source.resolve(strict=True)
        if name.match("clang/include") and not target.is_relative_to(BUILD):
            # Another machine may keep Clang's own headers elsewhere.
            if CLANG_HEADERS / "stddef.h" not in tree:
                add(tree, CLANG_HEADERS, target)
            target = BUILD / CLANG_HEADERS
        if not any(target.is_relative_to(BUILD / part) for part in PARTS):
            raise ValueError(f"{source} leads out of the tree, to {target}")
        tree[name] = Link(os.path.relpath(target, BUILD / name.parent))
    elif source.is_dir():
        for child in source.iterdir():
            add(tree, name / child.name, child)
    else:
        tree[name] = File(source.read_bytes(), 0o755 if source.stat().st_mode & 0o100 else 0o644)


def add_manuals_and_completions(tree: Tree) -> None:
    version = tomllib.loads((ROOT / "Cargo.toml").read_text())["workspace"]["package"]["version"]
    date = time.strftime("%Y-%m-%d", time.gmtime(release_time()))
    programs = sorted(name.name for name in tree if name.parent == Path("bin"))
    commands = read_commands(ROOT / "docs", programs)
    for command in commands:
        page = f"{command.name}.1"
        tree[Path("share/man/man1", page)] = File(manual(command, commands, version, date))
        for name in command.other_names:
            tree[Path("share/man/man1", f"{name}.1")] = Link(page)
        for name in {command.name, *command.other_names} & {*programs}:
            for path, write in (
                (f"bash-completion/completions/{name}", completions.bash),
                (f"zsh/site-functions/_{name}", completions.zsh),
                (f"fish/vendor_completions.d/{name}.fish", completions.fish),
            ):
                tree[Path("share", path)] = File(write(name, command.options).encode())


def gather() -> Tree:
    tree: Tree = {}
    for part in PARTS:
        add(tree, Path(part), BUILD / part)
    for name in (
        "README.md",
        "CHANGELOG.md",
        "docs",
        *(file.name for file in ROOT.glob("LICENSE*")),
    ):
        add(tree, Path("share/doc/lfi", name), ROOT / name)
    add_manuals_and_completions(tree)
    return dict(sorted(tree.items()))
