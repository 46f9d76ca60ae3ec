"""Counts the instructions that ARM64 builds execute under QEMU. `make bench-arm64` runs this."""

import argparse
import os
import statistics
from collections.abc import Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import partial

from bench.arm64.assembly import disassemble
from bench.arm64.kinds import breakdown
from bench.arm64.profile import NO_QEMU, find_qemu, record
from bench.command import run_main
from bench.executable import Executable
from bench.report import markdown
from bench.workload import BUILDS, Workload

# For each program: a figure for the baseline, and then one for each other configuration.
Figures = Mapping[str, Sequence[int]]


@dataclass(frozen=True)
class Counts:
    totals: list[int]
    # For each other configuration, the share of the baseline's total that each cause adds.
    causes: list[dict[str, float]]


def is_set_aside(program: str) -> bool:
    return Workload(program, "bench").is_set_aside


def count(program: str, builds: Sequence[Executable], qemu: str) -> Counts:
    profiles = record(program, "bench", builds, qemu)
    totals = [profile.total() for profile in profiles]
    if is_set_aside(program):
        return Counts(totals, [])
    baseline, *others = zip((disassemble(it.path) for it in builds), profiles, strict=True)
    return Counts(totals, [breakdown(baseline, other) for other in others])


def growth_table(figures: Figures, names: Sequence[str], unit: str, scale: int) -> str:
    """Gives each configuration's growth over the baseline."""

    def growth(programs: Sequence[str]) -> list[str]:
        ratios = ([it / figures[name][0] for it in figures[name][1:]] for name in programs)
        return [f"{statistics.geometric_mean(it) - 1:+.1%}" for it in zip(*ratios, strict=True)]

    set_aside = list(filter(is_set_aside, figures))
    rows = [["Program", "Baseline", *names]]
    for name, (baseline, *_) in figures.items():
        label = name + " †" * (name in set_aside)
        rows.append([label, f"{baseline / scale:.0f} {unit}", *growth([name])])
    rows.append(["Geometric mean", "", *growth(list(figures))])
    if 0 < len(set_aside) < len(figures):
        rows.append(["Set aside †", "", *growth(set_aside)])
        rows.append(["The others", "", *growth([it for it in figures if it not in set_aside])])
    return markdown(rows)


def causes_table(programs: Sequence[Counts], names: Sequence[str]) -> str:
    rows = [["Cause", *names]]
    for cause in programs[0].causes[0]:
        columns = zip(*(it.causes for it in programs), strict=True)
        means = (statistics.fmean(it[cause] for it in column) for column in columns)
        rows.append([cause, *(f"{100 * mean:.2f}" for mean in means)])
    return markdown(rows)


def main() -> None:
    parser = argparse.ArgumentParser(prog="bench.arm64.count", description=__doc__)
    parser.add_argument("--configs", required=True, nargs="+", help="the baseline comes first")
    parser.add_argument("--programs", required=True, nargs="+")
    options = parser.parse_args()
    names = [it.removeprefix("arm64-").replace("-", " ").capitalize() for it in options.configs[1:]]
    builds = {
        program: [Executable.read(BUILDS / it / "order-1" / program) for it in options.configs]
        for program in options.programs
    }

    sizes = {program: [build.text_size for build in builds[program]] for program in builds}
    print(f"ARM64 text:\n\n{growth_table(sizes, names, 'KiB', 1024)}\n", flush=True)

    qemu = find_qemu()
    if qemu is None:
        print(NO_QEMU)
        return
    with ProcessPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        counts = list(pool.map(partial(count, qemu=qemu), builds, builds.values()))
    totals = {program: it.totals for program, it in zip(builds, counts, strict=True)}
    print(f"ARM64 executed instructions:\n\n{growth_table(totals, names, 'M', 10**6)}")
    if profiled := [it for it in counts if it.causes]:
        print(f"\nIn points, as a mean of the {len(profiled)} programs that are not set aside:\n")
        print(causes_table(profiled, names))


if __name__ == "__main__":
    run_main(main)
