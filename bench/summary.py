"""Prints saved timings as one table, and draws their chart. `make bench-report` runs this."""

import argparse
import statistics
from collections.abc import Callable, Sequence
from pathlib import Path

from bench.chart import chart
from bench.command import run_main
from bench.estimate import FEWEST_SAMPLES, Estimate
from bench.overheads import overheads
from bench.report import ABSENT, INTERVAL, duration, extra_time, markdown, overhead, percent
from bench.targets import targets
from bench.timings import START_UP, WORK, WORKLOADS, Timings, title
from bench.workload import WorkloadError


def detailed(results: Sequence[Timings]) -> Timings | None:
    """The workload that gets a row for each program."""
    return next((timings for timings in results if timings.workload in WORK), None)


def table(results: Sequence[Timings]) -> str:
    configs = list(dict.fromkeys(config for timings in results for config in timings.baselines))
    first = detailed(results)
    rows = [
        [WORK[first.workload] if first else "", title(results[0].baseline), *map(title, configs)]
    ]

    def add(
        name: str,
        seconds: float | None,
        figure: Callable[[str], Estimate | None],
        show: Callable[[Estimate], str] = overhead,
    ) -> None:
        cells = (show(estimate) if estimate else ABSENT for estimate in map(figure, configs))
        rows.append([name, duration(seconds) if seconds else "", *cells])

    if first:
        for row in overheads(first):
            add(f"**{row.name}**" if row.is_mean else row.name, row.seconds, row.ratios.get)
    others = [timings for timings in results if timings is not first]
    for timings in (timings for timings in others if timings.workload in WORK):
        typical = statistics.geometric_mean(map(timings.baseline_seconds, timings.programs))
        add(WORK[timings.workload], typical, timings.mean)
    if first:
        growths = (first.text_growth(config) for config in configs)
        rows.append(["Text growth", "", *(ABSENT if g is None else percent(g) for g in growths)])
    for timings in (timings for timings in others if timings.workload in START_UP):
        typical = statistics.fmean(map(timings.baseline_seconds, timings.programs))
        add(START_UP[timings.workload], typical, timings.extra_seconds, extra_time)
    return markdown(rows)


def conditions(timings: Timings) -> str:
    text = (
        f"- {WORKLOADS[timings.workload]}, {timings.date}. Programs: {len(timings.programs)}. "
        f"Rounds: {timings.rounds}. Link orders: {min(timings.link_orders, timings.rounds)}. "
        f"Clock: {timings.clock}."
    )
    if timings.rounds < FEWEST_SAMPLES:
        return f"{text} An interval needs {FEWEST_SAMPLES} rounds."
    if timings.link_orders < FEWEST_SAMPLES:
        return f"{text} With under {FEWEST_SAMPLES} link orders, intervals leave out placement."
    return text


def summary(results: Sequence[Timings]) -> str:
    processors = " and ".join(dict.fromkeys(timings.processor for timings in results))
    key = [f"Each figure is the extra time, with the longer side of its {INTERVAL}."]
    for own in dict.fromkeys(own for timings in results for own in timings.baselines.values()):
        if own != results[0].baseline:
            users = {c: None for t in results for c, its in t.baselines.items() if its == own}
            key.append(f"Against {title(own)}: {'; '.join(map(title, users))}.")
    if (first := detailed(results)) and first.set_aside:
        key.append("† Set aside: never tuned on.")
    parts = [processors, "\n".join(map(conditions, results)), table(results), " ".join(key)]
    return "\n\n".join(filter(None, [*parts, targets(results)]))


def main() -> None:
    parser = argparse.ArgumentParser(prog="bench.summary", description=__doc__)
    parser.add_argument("--workloads", required=True, nargs="+", choices=WORKLOADS)
    parser.add_argument("--timings", required=True, type=Path, metavar="DIRECTORY")
    parser.add_argument("--chart", type=Path, metavar="SVG")
    options = parser.parse_args()
    results = [Timings.load(options.timings, workload) for workload in options.workloads]
    print(summary(results))
    if options.chart:
        first = detailed(results)
        if first is None:
            raise WorkloadError(f"a chart needs one of these workloads: {' '.join(WORK)}")
        options.chart.write_text(chart(first), "utf-8")


if __name__ == "__main__":
    run_main(main)
