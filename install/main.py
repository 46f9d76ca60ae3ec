"""Installs the tree, removes it again, or packs it as a tarball."""

import argparse
import gzip
import io
import os
import subprocess
import sys
import tarfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from install.tree import File, Link, Tree, gather, release_time

# It lists every file, and the directories that installing made.
MANIFEST = Path("lib/lfi/installed-files")


def directories_of(names: Iterable[Path]) -> list[Path]:
    return sorted({parent for name in names for parent in name.parents} - {Path()})


def manifest_of(names: Iterable[Path]) -> File:
    return File(b"".join(bytes(name) + b"\n" for name in sorted({*names, MANIFEST})))


def read_manifest(prefix: Path) -> set[Path]:
    names = {Path(os.fsdecode(line)) for line in (prefix / MANIFEST).read_bytes().splitlines()}
    if any(name.is_absolute() or ".." in name.parts for name in names):
        raise ValueError(f"{prefix / MANIFEST} names a file outside {prefix}")
    return names


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A file changes whole or not at all, even while it is a running program."""
    new = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        yield new
        new.replace(path)
    finally:
        new.unlink(missing_ok=True)


def write(path: Path, entry: File | Link, written: dict[File, Path]) -> None:
    """The sysroots have most of their headers in common, so equal files are hard links."""
    with replacing(path) as new:
        if isinstance(entry, Link):
            new.symlink_to(entry.target)
            return
        try:
            new.hardlink_to(written[entry])
        except (KeyError, OSError):
            new.write_bytes(entry.contents)
            new.chmod(entry.mode)
            written[entry] = path


def remove(prefix: Path, names: set[Path], manifest: set[Path]) -> None:
    """What someone has replaced with another kind of file, such as a link, stays."""
    directories = set(directories_of(manifest))
    for name in sorted(names, reverse=True):
        path = prefix / name
        if name in directories:
            with suppress(OSError):  # it holds someone else's files, or is no longer a directory
                path.rmdir()
        elif path.is_symlink() or not path.is_dir():
            path.unlink(missing_ok=True)


def install(tree: Tree, prefix: Path) -> None:
    os.umask(0o022)
    old = read_manifest(prefix) if (prefix / MANIFEST).exists() else set()
    directories = directories_of(tree)
    ours = {*tree, *(name for name in directories if name in old or not (prefix / name).exists())}
    # Should this stop halfway, uninstalling will still find everything.
    (prefix / MANIFEST).parent.mkdir(parents=True, exist_ok=True)
    write(prefix / MANIFEST, manifest_of(ours | old), {})
    remove(prefix, old - ours - {MANIFEST}, old)
    for name in directories:
        (prefix / name).mkdir(exist_ok=True)
    written: dict[File, Path] = {}
    for name, entry in tree.items():
        write(prefix / name, entry, written)
    write(prefix / MANIFEST, manifest_of(ours), {})
    print(f"Installed in {prefix}")


def uninstall(prefix: Path) -> None:
    if not (prefix / MANIFEST).exists():
        raise ValueError(f"LFI is not installed in {prefix}: there is no {MANIFEST}")
    names = read_manifest(prefix)
    last = names & {MANIFEST, *MANIFEST.parents}
    remove(prefix, names - last, names)
    remove(prefix, last, names)


def pack(tree: Tree, tarball: Path) -> None:
    """The same tree gives the same bytes: no order, owner or time comes from this machine."""
    top, time = Path(tarball.name.removesuffix(".tar.gz")), release_time()
    directories = directories_of(tree)
    tree = tree | {MANIFEST: manifest_of([*tree, *directories])}
    written: dict[File, str] = {}
    tarball.parent.mkdir(parents=True, exist_ok=True)
    with (
        replacing(tarball) as new,
        new.open("wb") as file,
        gzip.GzipFile("", "wb", 6, file, mtime=0) as compressed,
        tarfile.open(fileobj=compressed, mode="w", format=tarfile.GNU_FORMAT) as archive,
    ):
        for name in sorted([Path(), *directories, *tree]):
            member, entry, contents = tarfile.TarInfo(str(top / name)), tree.get(name), b""
            member.mtime, member.mode = time, entry.mode if isinstance(entry, File) else 0o755
            if entry is None:
                member.type = tarfile.DIRTYPE
            elif isinstance(entry, Link):
                member.type, member.linkname = tarfile.SYMTYPE, entry.target
            elif entry in written:
                member.type, member.linkname = tarfile.LNKTYPE, written[entry]
            else:
                written[entry], contents = member.name, entry.contents
            member.size = len(contents)
            archive.addfile(member, io.BytesIO(contents))
    print(f"Wrote {tarball}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("action", choices=["install", "uninstall", "pack"])
    parser.add_argument("path", help="the prefix, or the tarball")
    parser.add_argument("--destdir", default="", help="a directory that stands for the root")
    arguments = parser.parse_args()
    path = Path(arguments.path or "/").expanduser()
    if arguments.destdir:
        path = Path(f"{os.path.expanduser(arguments.destdir)}/{path}")
    try:
        if arguments.action == "install":
            install(gather(), path)
        elif arguments.action == "uninstall":
            uninstall(path)
        else:
            pack(gather(), path)
    except (OSError, ValueError, subprocess.CalledProcessError) as error:
        sys.exit(f"cannot {arguments.action}: {error}")


if __name__ == "__main__":
    main()
