"""The project's targets on x86-64, each beside what was measured."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import astuple

from bench.estimate import Estimate
from bench.report import extra_time, markdown, overhead, verdict
from bench.timings import Timings

FULL = "O2"
# What it is, the figure if it was measured, the most that it may be, and how to show those two.
Target = tuple[str, Estimate | None, float, Callable[[Estimate], str]]


def share(estimate: Estimate) -> str:
    bounds = f" ({estimate.low:.3f} to {estimate.high:.3f})" if estimate.is_bounded else ""
    return f"{estimate.value:.3f}{bounds}"


def share_of_wasmtime(timings: Timings) -> Estimate | None:
    """Its interval takes the worst of both overheads' at each end."""
    ours, theirs = (timings.mean(config, timings.common_programs) for config in (FULL, "wasmtime"))
    if ours is None or theirs is None or theirs.value <= 0:
        return None
    value = math.expm1(ours.value) / math.expm1(theirs.value)
    if theirs.low <= 0:
        return Estimate(value)
    ends = [
        math.expm1(a) / math.expm1(b)
        for a in (ours.low, ours.high)
        for b in (theirs.low, theirs.high)
    ]
    return Estimate(value, min(ends), max(ends))


def targets_of(timings: Timings) -> Iterator[Target]:
    if timings.workload == "large":
        yield "Geometric mean", timings.mean(FULL), math.log(1.03), overhead
        yield "Set aside", timings.mean(FULL, timings.set_aside), math.log(1.03), overhead
        if ratios := timings.ratios(FULL):
            worst = max(ratios, key=lambda program: ratios[program].value)
            # The interval of a maximum: another program's may reach higher.
            greatest = Estimate(*map(max, zip(*map(astuple, ratios.values()), strict=True)))
            yield f"Worst program: {worst}", greatest, math.log(1.08), overhead
        yield "Stores only", timings.mean("stores"), math.log(1.02), overhead
        yield "Share of Wasmtime's overhead", share_of_wasmtime(timings), 0.1, share
        yield "Against glibc", timings.mean(FULL, against="glibc"), 0, overhead
        if (growth := timings.text_growth(FULL)) is not None:
            yield "Text growth", Estimate(growth, growth, growth), math.log(1.2), overhead
    elif timings.workload == "threaded":
        yield "Threaded", timings.mean(FULL), math.log(1.04), overhead
    elif timings.workload == "hello":
        yield "Hello world", timings.extra_seconds(FULL), 1e-3, extra_time
        against_glibc = timings.extra_seconds(FULL, against="glibc")
        yield "Hello world, against glibc", against_glibc, 1e-3, extra_time


def judge(found: Estimate, most: float) -> str:
    return verdict(found.high <= most, found.low > most) if found.is_bounded else "no interval"


def targets(results: Sequence[Timings]) -> str:
    """Nothing, if none was measured."""
    rows = [
        [name, show(Estimate(most)), show(found), judge(found, most)]
        for timings in results
        if timings.baseline == "baseline"
        for name, found, most, show in targets_of(timings)
        if found
    ]
    return markdown([["Target", "At most", "Measured", "Verdict"], *rows]) if rows else ""
