"""How the benchmarks show figures and tables."""

import math
import platform
import sys
from collections.abc import Sequence
from pathlib import Path

from bench.estimate import CONFIDENCE, Estimate, time_ratio

INTERVAL = f"{CONFIDENCE:.0%} interval"
ABSENT = "n/a"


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


def with_margin(value: float, low: float, high: float, decimals: int, unit: str) -> str:
    """The margin is the interval's longer side, so that it holds the whole interval."""
    margin = max(value - low, high - value)
    shown = f" ±{margin:.{decimals}f}" if 0 < margin < math.inf else ""
    return f"{value:+z.{decimals}f}{unit}{shown}"


def overhead(log_ratio: Estimate) -> str:
    ends = (log_ratio.value, log_ratio.low, log_ratio.high)
    value, low, high = (100 * math.expm1(end) for end in ends)
    return with_margin(value, low, high, 1 if abs(value) < 30 else 0, "%")


def extra_time(seconds: Estimate) -> str:
    scale, decimals, unit = (1e6, 0, " µs") if abs(seconds.value) < 2e-3 else (1e3, 1, " ms")
    ends = (seconds.value * scale, seconds.low * scale, seconds.high * scale)
    return with_margin(*ends, decimals, unit)


def verdict(is_met: bool, is_missed: bool) -> str:
    """On a target. Either needs the whole of an interval on its side."""
    return "met" if is_met else "missed" if is_missed else "too close"


def markdown(rows: Sequence[Sequence[str]]) -> str:
    """The first row holds the headings, and the first column the names."""
    first, *others = (max(map(len, column)) for column in zip(*rows, strict=True))
    rule = ["-" * first, *("-" * (width - 1) + ":" for width in others)]
    rows = [rows[0], rule, *rows[1:]]
    lines = ([name.ljust(first), *map(str.rjust, cells, others)] for name, *cells in rows)
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)
