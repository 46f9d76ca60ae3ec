"""Counts the instructions that ARM64 builds execute under QEMU. `make bench-arm64` runs this."""

import argparse
import math
import os
import shutil
import statistics
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

from bench.command import run_main
from bench.executable import Executable
from bench.report import markdown
from bench.workload import ARM64_HOST, BUILDS, ROOT, Workload, WorkloadError

COUNTER = ROOT / "build/bench/counter.so"

# For each program: a figure for the baseline, and then one for each level.
Figures = Mapping[str, Sequence[int]]


def find_qemu() -> str | None:
    if not ARM64_HOST:
        return str(ROOT / "build/lib/lfi/aarch64/qemu")
    qemu = shutil.which("qemu-aarch64")
    if qemu is None:
        return None
    usage = subprocess.run([qemu, "--help"], capture_output=True, check=False).stdout
    return qemu if b"-plugin" in usage else None


def counted(executable: Executable, qemu: str, log: Path) -> Executable:
    """The same program, made to append the count of each of its runs to `log`."""
    options = [f"file={COUNTER}", f"out={log}"]
    if executable.sandboxed:
        options.append(f"entry={executable.entry}")
    plugin = ",".join(option.replace(",", ",,") for option in options)
    return replace(executable, emulator=(qemu, "-L", "/", "-plugin", plugin))


def count(program: str, builds: Sequence[Executable], qemu: str) -> list[int]:
    """Runs the workload once in each build. All must give the output of the first."""
    workload = Workload(program, "bench", BUILDS / "work" / f"{program}-count")
    with tempfile.TemporaryDirectory() as directory:
        logs = [Path(directory, str(index)) for index in range(len(builds))]
        baseline, *others = map(counted, builds, [qemu] * len(builds), logs)
        workload.check(baseline, others)
        counts = [[int(line) for line in log.read_text().split()] for log in logs]
    if any(len(runs) != len(workload.steps) or 0 in runs for runs in counts):
        raise WorkloadError(f"a run of {program} was not counted")
    return [sum(runs) for runs in counts]


def growth_table(figures: Figures, levels: Sequence[int], unit: str, scale: int) -> str:
    """Gives each level's growth over the baseline, and level 3's as a share of level 2's."""
    ratios = {name: [figure / base for figure in rest] for name, (base, *rest) in figures.items()}
    mean = [statistics.geometric_mean(column) for column in zip(*ratios.values(), strict=True)]
    has_share = {2, 3} <= set(levels)

    def cells(row: Sequence[float]) -> list[str]:
        extra = {level: ratio - 1 for level, ratio in zip(levels, row, strict=True)}
        texts = [f"{value:+.2%}" for value in extra.values()]
        if has_share:
            texts.append(f"{extra[3] / extra[2] if extra[2] > 0 else math.nan:.2f}")
        return texts

    rows = [["Program", "Baseline", *(f"Level {level}" for level in levels)]]
    rows[0] += ["3 / 2"] * has_share
    rows += [[n, f"{figures[n][0] / scale:.0f} {unit}", *cells(row)] for n, row in ratios.items()]
    rows.append(["Geometric mean", "", *cells(mean)])
    return markdown(rows)


def main() -> None:
    parser = argparse.ArgumentParser(prog="bench.count", description=__doc__)
    parser.add_argument("--levels", required=True, nargs="+", type=int)
    parser.add_argument("--programs", required=True, nargs="+")
    options = parser.parse_args()
    configs = ["arm64-baseline", *(f"arm64-level-{level}" for level in options.levels)]
    builds = {
        program: [Executable.read(BUILDS / config / "order-1" / program) for config in configs]
        for program in options.programs
    }

    sizes = {program: [build.text_size for build in builds[program]] for program in builds}
    print(f"ARM64 text:\n\n{growth_table(sizes, options.levels, 'KiB', 1024)}\n", flush=True)

    qemu = find_qemu()
    if qemu is None:
        print("To count instructions, put on the PATH a qemu-aarch64, 9.2 or later, with plugins.")
        return
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        results = pool.map(lambda program: count(program, builds[program], qemu), builds)
        counts = dict(zip(builds, results, strict=True))
    print(f"ARM64 executed instructions:\n\n{growth_table(counts, options.levels, 'M', 10**6)}")


if __name__ == "__main__":
    run_main(main)
