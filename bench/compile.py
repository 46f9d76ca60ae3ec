"""Times lfi-clang against plain Clang, and the rewriter against the size of its input.

`make bench-compile` builds what this needs and runs it.
"""

import argparse
import math
import os
import shlex
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from bench.compile_inputs import assembly
from bench.estimate import CONFIDENCE, time_ratio
from bench.report import markdown, processor

BUILD = Path(__file__).resolve().parent.parent / "build"
SMALL_ROUNDS = 100
REWRITER_ROUNDS = 5
# Each pair is a count of functions, and of lines in each.
SHAPES = ((500, 200), (5000, 200), (1, 10_000), (1, 100_000))

Command = Sequence[str | Path]


@dataclass(frozen=True)
class Cost:
    wall: float
    cpu: float


def run(command: Command) -> Cost:
    """The cost of the command, with that of all the processes that it starts."""
    start = time.perf_counter()
    process = subprocess.Popen(command, stdin=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    wall = time.perf_counter() - start
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode != 0:
        sys.exit(f"bench: exit status {process.returncode} from: {shlex.join(map(str, command))}")
    return Cost(wall, usage.ru_utime + usage.ru_stime)


def plain_clang(clang: str, arch: str, links: bool) -> Command:
    """Clang with no wrapper, given the same headers, libraries and kind of code."""
    sysroot = BUILD / "lib/lfi" / arch / "none"
    command = [clang, f"--target={arch}-linux-musl", f"--sysroot={sysroot}", "-fno-pic"]
    command.append(f"-resource-dir={sysroot}/clang")
    linking = ["-static", "-fuse-ld=lld", "-rtlib=compiler-rt", "-unwindlib=none"]
    return command + linking if links else command


def ratio(times: Sequence[float], baseline: Sequence[float]) -> str:
    estimate = time_ratio(times, baseline, link_orders=1)
    interval = f" ({math.exp(estimate.low):.3f} to {math.exp(estimate.high):.3f})"
    return f"{math.exp(estimate.value):.3f}" + (interval if math.isfinite(estimate.low) else "")


def compare(plain: Command, ours: Command, rounds: int) -> list[str]:
    """Runs the two back to back, each first in turn, so that they meet the same noise."""
    commands = (plain, ours)
    costs: tuple[list[Cost], list[Cost]] = ([], [])
    for number in range(rounds):
        for which in (number % 2, 1 - number % 2):
            costs[which].append(run(commands[which]))
    plain_wall, our_wall = ([cost.wall for cost in side] for side in costs)
    plain_cpu, our_cpu = ([cost.cpu for cost in side] for side in costs)
    milliseconds = f"{statistics.median(plain_wall) * 1000:,.0f} ms"
    return [str(rounds), milliseconds, ratio(our_wall, plain_wall), ratio(our_cpu, plain_cpu)]


def compiler_rows(options: argparse.Namespace, work: Path) -> Iterator[list[str]]:
    yield ["Command", "Rounds", "Plain Clang", "Ratio, wall clock", "Ratio, CPU time"]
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
                arguments = [*flags.split(), "-w", source, "-o", work / "output"]
                plain = [*plain_clang(options.clang, arch, "-c" not in arguments), *arguments]
                ours = [BUILD / f"bin/{arch}-lfi-clang", *arguments]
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
            costs = [run([*measure, *rewrite]) for _ in range(REWRITER_ROUNDS)]
            seconds = statistics.median(cost.cpu for cost in costs)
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
    print(f"{processor()}\n")
    with tempfile.TemporaryDirectory() as work:
        print(f"The rewriter, as the median of {REWRITER_ROUNDS} runs:\n")
        print(markdown(list(rewriter_rows(options.arches, Path(work)))), flush=True)
        print(f"\nlfi-clang against plain Clang, with {CONFIDENCE:.0%} intervals:\n")
        print(markdown(list(compiler_rows(options, Path(work)))))


if __name__ == "__main__":
    main()
