"""Prints a configuration's results against the baseline's as a Markdown table."""

import math
import platform
import statistics
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from bench.estimate import CONFIDENCE, Estimate, mean_of, time_ratio
from bench.executable import Executable

INTERVAL = f"{CONFIDENCE:.0%} interval"


@dataclass(frozen=True)
class Build:
    """One program in one configuration: its executable by link order, and its times by round."""

    executables: list[Executable]
    seconds: list[float] = field(default_factory=list)
    start_up_seconds: list[float] = field(default_factory=list)

    def text_size(self) -> float:
        return statistics.fmean(executable.text_size for executable in self.executables)


def processor() -> str:
    first = Path("/proc/cpuinfo").read_text().split("\n\n")[0]
    pairs = (line.partition(":") for line in first.splitlines())
    fields = {key.strip(): value.strip() for key, _, value in pairs}
    # A virtual machine's model name often leaves out the generation.
    keys = ("cpu family", "model", "CPU implementer", "CPU part")
    details = ", ".join(f"{key} {fields[key]}" for key in keys if key in fields)
    return f"{fields.get('model name', platform.machine())} ({details})"


def show_progress(text: str) -> None:
    if sys.stderr.isatty():
        print(f"\r\x1b[K{text}", end="", file=sys.stderr, flush=True)


def three_digits(value: float) -> str:
    rounded = float(f"{value:.3g}")
    decimals = max(2 - math.floor(math.log10(rounded)), 0)
    return f"{rounded:,.{decimals}f}"


def duration(seconds: float) -> str:
    units = ((1e9, "ns"), (1e6, "µs"))
    scale, name = next((unit for unit in units if seconds * unit[0] < 1000), (1e3, "ms"))
    return f"{three_digits(seconds * scale)} {name}"


def speed_up(ours: Sequence[float], theirs: Sequence[float]) -> list[str]:
    """Their time over ours in paired rounds, and its interval."""
    speed = time_ratio(theirs, ours, link_orders=1)
    value, low, high = (ratio(math.exp(end)) for end in (speed.value, speed.low, speed.high))
    return [value, f"{low} to {high}"]


def ratio(value: float) -> str:
    return f"{value:.2f}" if 0.1 <= value < 10 else three_digits(value)


def percent(log_ratio: float) -> str:
    return f"{math.expm1(log_ratio):+.1%}"


def comparison(time: Estimate, growth: float) -> list[str]:
    interval = f"{percent(time.low)} to {percent(time.high)}" if math.isfinite(time.low) else "none"
    return [percent(time.value), interval, percent(growth)]


def table(
    builds: Mapping[str, Build], baselines: Mapping[str, Build], set_aside: Sequence[str]
) -> str:
    rows = [["Program", "Baseline", "Time", INTERVAL, "Text", "Start-up"]]
    times = {}
    growths = {}
    for program, build in builds.items():
        baseline = baselines[program]
        times[program] = time_ratio(build.seconds, baseline.seconds, len(build.executables))
        growths[program] = math.log(build.text_size() / baseline.text_size())
        milliseconds = f"{statistics.median(baseline.seconds) * 1000:.0f} ms"
        pairs = zip(build.start_up_seconds, baseline.start_up_seconds, strict=True)
        start_up = f"{statistics.median(ours - theirs for ours, theirs in pairs) * 1000:+.1f} ms"
        name = program + " (set aside)" * (program in set_aside)
        rows.append([name, milliseconds, *comparison(times[program], growths[program]), start_up])
    for name, programs in ("Geometric mean", list(builds)), ("Of those set aside", set_aside):
        if programs:
            time = mean_of([times[program] for program in programs])
            growth = statistics.fmean(growths[program] for program in programs)
            rows.append([name, "", *comparison(time, growth), ""])
    return markdown(rows)


def markdown(rows: Sequence[Sequence[str]]) -> str:
    """The first row holds the headings, and the first column the names."""
    first, *others = (max(map(len, column)) for column in zip(*rows, strict=True))
    rule = ["-" * first, *("-" * (width - 1) + ":" for width in others)]
    rows = [rows[0], rule, *rows[1:]]
    lines = ([name.ljust(first), *map(str.rjust, cells, others)] for name, *cells in rows)
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)
