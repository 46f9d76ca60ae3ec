"""Times loops in llvm-mca's models, and looks for guards that lengthen a critical path needlessly.

`make bench-arm64-loops` runs this.
"""

import argparse
import re
import statistics
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass

from bench.arm64.alternatives import alternatives
from bench.arm64.count import is_set_aside
from bench.arm64.profile import NO_QEMU, find_qemu, record
from bench.arm64.trips import Loop, Trip, hot_loops, shapes
from bench.command import run_main
from bench.executable import Executable
from bench.report import markdown
from bench.workload import BUILDS

# LLVM 19 has one model for all of Apple's cores.
MODELS = {
    "N1": "neoverse-n1",
    "N2": "neoverse-n2",
    "V1": "neoverse-v1",
    "V2": "neoverse-v2",
    "Apple": "apple-m1",
}
TRIPS = 100
# Less than this many cycles a trip comes of how a model happens to schedule.
LEAST_GAIN = 0.5


@dataclass(frozen=True)
class Timed:
    """A loop's cycles for each trip, in each model."""

    loop: Loop
    before: Sequence[float]
    after: Sequence[float]
    # The least of any form, and the loads that have a cheaper one.
    best: Sequence[float]
    slow_loads: list[str]


def cycles(trips: Sequence[Trip]) -> list[tuple[float, ...]]:
    regions = ("\n".join(["# LLVM-MCA-BEGIN", *map(str, it), "# LLVM-MCA-END\n"]) for it in trips)
    source = "".join(regions)
    columns = []
    for model in MODELS.values():
        command = ["llvm-mca-19", "-mtriple=aarch64", f"-mcpu={model}", f"-iterations={TRIPS}"]
        command += ["-all-views=false", "-summary-view"]
        report = subprocess.run(
            command, input=source, stdout=subprocess.PIPE, text=True, check=True
        )
        columns.append(
            [int(it) / TRIPS for it in re.findall(r"Total Cycles: +(\d+)", report.stdout)]
        )
    return list(zip(*columns, strict=True))


def time_loops(loops: Sequence[Loop]) -> list[Timed]:
    others = [list(alternatives(loop.after)) for loop in loops]
    trips = (
        [it.before, it.after, *(trip for _, trip in more)]
        for it, more in zip(loops, others, strict=True)
    )
    times = iter(cycles([trip for group in trips for trip in group]))
    results = []
    for loop, more in zip(loops, others, strict=True):
        before, after = next(times), next(times)
        best, slow_loads = list(after), set()
        for (load, _), other in zip(more, times, strict=False):
            for model, time in enumerate(other):
                # A loop that is no slower than the compiler's has no guard on its critical path.
                if min(after[model] - time, after[model] - before[model]) >= LEAST_GAIN:
                    best[model] = min(best[model], time)
                    slow_loads.add(str(load))
        results.append(Timed(loop, before, after, best, sorted(slow_loads)))
    return results


def table(results: Sequence[Timed]) -> str:
    def cell(before: float, after: float, best: float) -> str:
        return f"{before:.0f} → {after:.0f}" + f" ({best:.0f})" * (best < after)

    rows = [[it.loop.name, *map(cell, it.before, it.after, it.best)] for it in results]
    return markdown([["Loop", *MODELS], *rows])


def summary(results: Sequence[Timed]) -> str:
    def mean(ratios: Sequence[float]) -> str:
        return f"{statistics.geometric_mean(ratios) - 1:+.1%}"

    models = range(len(MODELS))
    rows = [
        ["", *MODELS],
        [
            "Cycles, as a geometric mean",
            *(mean([it.after[m] / it.before[m] for it in results]) for m in models),
        ],
        [
            "The same with the cheapest forms",
            *(mean([it.best[m] / it.before[m] for it in results]) for m in models),
        ],
        [
            "Loops with a cheaper form",
            *(str(sum(it.best[m] < it.after[m] for it in results)) for m in models),
        ],
    ]
    return markdown(rows)


def main() -> None:
    parser = argparse.ArgumentParser(prog="bench.arm64.paths", description=__doc__)
    parser.add_argument("--programs", required=True, nargs="+")
    options = parser.parse_args()
    print("Cycles for each trip, before → after the rewriter (and with a cheaper form):\n")
    print(table(time_loops(shapes(level=3))), end="\n\n", flush=True)

    qemu = find_qemu()
    if qemu is None:
        print(NO_QEMU)
        return
    programs = [it for it in options.programs if not is_set_aside(it)]
    loops: list[Loop] = []
    for program in programs:
        executable = Executable.read(BUILDS / "arm64-level-3/order-1" / program)
        (profile,) = record(program, "bench", [executable], qemu)
        loops += hot_loops(program, executable.path, profile)
    if not loops:
        print("No program that may be profiled has a hot loop without calls.")
        return
    results = time_loops(loops)
    share = sum(loop.share for loop in loops) / len(programs)
    print(f"{len(loops)} hot loops, with {share:.0%} of what {len(programs)} programs execute:\n")
    print(summary(results))
    if slow := [it for it in results if it.slow_loads]:
        print(f"\n{table(slow)}")
    for it in slow:
        size = f"{len(it.loop.after)} instructions, {it.loop.share:.1%} of its program"
        print(f"\n{it.loop.name} ({size}) has a cheaper form of:", *it.slow_loads, sep="\n    ")


if __name__ == "__main__":
    run_main(main)
