"""Times lfi-clang against plain Clang, and the rewriter against the size of its input.

`make bench-compile` builds what this needs and runs it.
"""

import argparse
import os
import statistics
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

from bench.command import run_main
from bench.compile_inputs import assembly
from bench.report import markdown, processor
from bench.workload import Command, cpu_times

BUILD = Path(__file__).resolve().parent.parent / "build"
SMALL_ROUNDS = 100
REWRITER_ROUNDS = 5
# Each pair is a count of functions, and of lines in each.
SHAPES = ((500, 200), (5000, 200), (1, 10_000), (1, 100_000))


def plain_clang(clang: str, arch: str, links: bool) -> Command:
    """Clang with no wrapper, given the same headers, libraries and kind of code."""
    sysroot = BUILD / "lib/lfi" / arch / "none"
    command = [clang, f"--target={arch}-linux-musl", f"--sysroot={sysroot}", "-fno-pic"]
    command.append(f"-resource-dir={sysroot}/clang")
    linking = ["-static", "-fuse-ld=lld", "-rtlib=compiler-rt", "-unwindlib=none"]
    return command + linking if links else command


def compare(plain: Command, ours: Command, rounds: int) -> list[str]:
    plain_times, our_times = zip(*(cpu_times(plain, ours) for _ in range(rounds)), strict=True)
    ratios = [our / base for our, base in zip(our_times, plain_times, strict=True)]
    return [
        str(rounds),
        f"{statistics.median(plain_times) * 1000:,.0f} ms",
        f"{statistics.median(ratios):.3f}",
        f"{min(ratios):.3f} to {max(ratios):.3f}",
    ]


def compiler_rows(options: argparse.Namespace, work: Path) -> Iterator[list[str]]:
    yield ["Command", "Rounds", "Plain Clang", "Median ratio", "Range"]
    one_line = work / "one-line.c"
    one_line.write_text("int main(void) { return 0; }\n")
    cases = [
        ("one line", one_line, "-O2 -c", SMALL_ROUNDS),
        ("one line", one_line, "-O2", SMALL_ROUNDS),
        ("SQLite", options.sqlite, "-O2 -c", options.sqlite_rounds),
        ("SQLite", options.sqlite, "-O2 -g -c", options.sqlite_rounds),
    ]
    for arch in options.arches:
        for name, source, flags, rounds in cases:
            if rounds > 0:
                arguments = [*flags.split(), "-w", source, "-o"]
                clang = plain_clang(options.clang, arch, "-c" not in arguments)
                plain = [*clang, *arguments, work / "plain"]
                ours = [BUILD / f"bin/{arch}-lfi-clang", *arguments, work / "ours"]
                yield [f"{arch}: {name}, `{flags}`", *compare(plain, ours, rounds)]


def rewriter_rows(arches: Sequence[str], work: Path) -> Iterator[list[str]]:
    yield ["Input", "Lines", "CPU time", "Per line", "Peak memory", "Per line"]
    source, peak = work / "input.s", work / "peak"
    # Linux would count our own peak as that of a child, so a small program starts the rewriter.
    measure: Command = ["/usr/bin/time", "--format=%M", "--output", peak]
    for arch in arches:
        rewrite: Command = [BUILD / "bin/lfi-rewrite", "--arch", arch, source, "-o", work / "out.s"]
        for functions, lines_in_each in SHAPES:
            text = assembly(arch, functions, lines_in_each)
            source.write_text(text)
            lines = text.count("\n")
            runs = [cpu_times([*measure, *rewrite])[0] for _ in range(REWRITER_ROUNDS)]
            seconds = statistics.median(runs)
            size = int(peak.read_text()) * 1024
            yield [
                f"{arch}: " + (f"{functions:,} functions" if functions > 1 else "one function"),
                f"{lines:,}",
                f"{seconds * 1000:,.0f} ms",
                f"{seconds / lines * 1e6:.1f} µs",
                f"{size / 2**20:,.0f} MiB",
                f"{size / lines:,.0f} B",
            ]


def main() -> None:
    parser = argparse.ArgumentParser(prog="bench.compile", description=__doc__)
    parser.add_argument("--arches", required=True, nargs="+")
    parser.add_argument("--clang", required=True)
    parser.add_argument("--sqlite", required=True, type=Path)
    parser.add_argument("--sqlite-rounds", required=True, type=int)
    options = parser.parse_args()
    os.sched_setaffinity(0, [max(os.sched_getaffinity(0))])
    print(f"{processor()}\n")
    with tempfile.TemporaryDirectory() as work:
        print(f"The rewriter, as the median of {REWRITER_ROUNDS} runs:\n")
        print(markdown(list(rewriter_rows(options.arches, Path(work)))), flush=True)
        print("\nThe CPU time of lfi-clang, against plain Clang's:\n")
        print(markdown(list(compiler_rows(options, Path(work)))))


if __name__ == "__main__":
    run_main(main)
