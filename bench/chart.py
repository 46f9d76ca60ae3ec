"""Draws the programs' overheads as an SVG: a row for each, across panels that have two scales."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from html import escape

from bench.estimate import Estimate
from bench.overheads import Row, overheads
from bench.report import INTERVAL
from bench.timings import WORK, Timings, title

# In pixels. GitHub shows a README about this wide.
WIDTH = 840
NAMES_WIDTH = 146
GAP = 26
TOP = 92
ROW_HEIGHT = 20
BOTTOM = 28
LETTER_WIDTH = 7.6
LEAST_TICK_DISTANCE = 38
# So that the labels of two panels do not meet.
TICK_MARGIN = 6

# The chart has a background of its own, since the browser's theme need not be the page's.
STYLE = """
text { font: 12px -apple-system, "Segoe UI", Helvetica, Arial, sans-serif; fill: #1f2328 }
.strong { font-weight: 600 } .note { fill: #59636e; font-size: 11px }
.page { fill: #ffffff } .band { fill: #f3f5f7 } .grid { stroke: #d1d9e0 } .zero { stroke: #59636e }
@media (prefers-color-scheme: dark) {
  text { fill: #f0f6fc } .note { fill: #9198a1 }
  .page { fill: #0d1117 } .band { fill: #171d26 }
  .grid { stroke: #3d444d } .zero { stroke: #9198a1 }
}"""
# Each shows on both backgrounds, and has its own shape, for readers who cannot tell colours apart.
CIRCLE = "m-3 0a3 3 0 1 0 6 0a3 3 0 1 0-6 0"
DIAMOND = "m0-3.4l3.4 3.4l-3.4 3.4l-3.4-3.4z"
SQUARE = "m-2.5-2.5h5v5h-5z"
TRIANGLE = "m0-3l3.2 5.6h-6.4z"
WEDGE = "m0 3l3.2-5.6h-6.4z"
MARKS = (
    ("#2f81f7", CIRCLE),
    ("#e8830c", DIAMOND),
    ("#848d97", SQUARE),
    ("#d4459a", TRIANGLE),
    ("#1fa37a", WEDGE),
)
# Round percentages, the roundest first.
TICKS = (0, 100, -50, 300, 900, 50, 200, 500, 20, -20, 10, -10, 30, -30, 5, -5, 15, 2, -2, 1, -1)


@dataclass(frozen=True)
class Panel:
    title: str
    # The configurations that it shows, each with an index into MARKS.
    marks: dict[str, int]
    # The logarithms of the ratios at its edges.
    span: tuple[float, float]
    # Its share of the width.
    weight: float = 1


@dataclass(frozen=True)
class Axis:
    span: tuple[float, float]
    left: float
    width: float

    def x(self, log_ratio: float) -> float:
        low, high = self.span
        return self.left + self.width * (min(max(log_ratio, low), high) - low) / (high - low)

    def ticks(self) -> dict[int, float]:
        placed: dict[int, float] = {}
        for tick in TICKS:
            x = self.x(math.log1p(tick / 100))
            has_room = all(abs(x - other) >= LEAST_TICK_DISTANCE for other in placed.values())
            if TICK_MARGIN <= x - self.left <= self.width - TICK_MARGIN and has_room:
                placed[tick] = x
        return placed


def span_of(rows: Sequence[Row], configs: Sequence[str]) -> tuple[float, float]:
    """Holds zero and every estimate. One wild interval is cut off, rather than flatten the rest."""
    estimates = [row.ratios[config] for row in rows for config in configs if config in row.ratios]
    low, high = min(0, *(e.value for e in estimates)), max(0, *(e.value for e in estimates))
    extent = max(high - low, 0.02)
    low = max(min(low, *(e.low for e in estimates)), low - extent / 4)
    high = min(max(high, *(e.high for e in estimates)), high + extent / 4)
    return low - extent / 15, high + extent / 15


def panels_of(timings: Timings, rows: Sequence[Row]) -> list[Panel]:
    """The guests of each baseline on one fine scale, then one guest and the rest on another."""
    guests = [config for config in timings.baselines if config in timings.sandboxed]
    panels = []
    for own in dict.fromkeys(timings.baselines[config] for config in guests):
        configs = [config for config in guests if timings.baselines[config] == own]
        heading = "Built with GCC" if own == "gcc-baseline" else "Built with Clang"
        panels.append(Panel(heading, {c: i for i, c in enumerate(configs)}, span_of(rows, guests)))
    if others := [config for config in timings.baselines if config not in guests]:
        free = max((len(panel.marks) for panel in panels), default=0)
        marks = dict.fromkeys(guests[:1], 0) | {c: free + i for i, c in enumerate(others)}
        heading = "The alternatives, on a wider scale" if guests else "Without LFI"
        panels.append(Panel(heading, marks, span_of(rows, list(marks)), weight=1.5))
    return panels


def text(x: float, y: float, words: str, style: str = "", anchor: str = "start") -> str:
    attributes = f'x="{x:.1f}" y="{y:.1f}" class="{style}" text-anchor="{anchor}"'
    return f"<text {attributes}>{escape(words)}</text>"


def mark(index: int, x: float, y: float, whisker: tuple[float, float] | None = None) -> str:
    colour, shape = MARKS[index % len(MARKS)]
    line = f"M{whisker[0]:.1f} {y:.1f}H{whisker[1]:.1f}" if whisker else ""
    return f'<path d="{line}M{x:.1f} {y:.1f}{shape}" fill="{colour}" stroke="{colour}"/>'


def whisker(axis: Axis, estimate: Estimate) -> tuple[float, float] | None:
    return (axis.x(estimate.low), axis.x(estimate.high)) if estimate.is_bounded else None


def middle(index: int, row: Row) -> float:
    """The means stand half a row apart from the programs."""
    return TOP + ROW_HEIGHT * (index + 0.5 + row.is_mean / 2)


def draw_panel(panel: Panel, axis: Axis, rows: Sequence[Row], bottom: float) -> Iterator[str]:
    yield text(axis.left, TOP - 44, panel.title, "strong")
    gutter = f'x="{axis.left - GAP / 2 - 3:.1f}" y="{TOP}" width="6" height="{bottom - TOP:.1f}"'
    yield f'<rect {gutter} class="page"/>'
    x = axis.left + 4
    for config, index in panel.marks.items():
        label = title(config).removesuffix(", GCC")
        yield mark(index, x, TOP - 30)
        yield text(x + 8, TOP - 26, label)
        x += 20 + LETTER_WIDTH * len(label)
    for tick, x in axis.ticks().items():
        yield f'<path d="M{x:.1f} {TOP}V{bottom:.1f}" class="{"grid" if tick else "zero"}"/>'
        for y in (TOP - 5, bottom + 14):
            yield text(x, y, f"{tick:+}%" if tick else "0", "note", "middle")
    step = min(7, (ROW_HEIGHT - 8) / max(len(panel.marks) - 1, 1))
    for number, row in enumerate(rows):
        for place, (config, index) in enumerate(panel.marks.items()):
            if estimate := row.ratios.get(config):
                y = middle(number, row) + step * (place - (len(panel.marks) - 1) / 2)
                yield mark(index, axis.x(estimate.value), y, whisker(axis, estimate))


def chart(timings: Timings) -> str:
    rows = overheads(timings)
    bottom = middle(len(rows) - 1, rows[-1]) + ROW_HEIGHT / 2
    size = f'width="{WIDTH}" height="{bottom + BOTTOM:.0f}"'
    heading = "Extra time over a build without guards"
    note = f"{WORK[timings.workload]}, {INTERVAL}s, logarithmic scales. Left is faster."
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" {size} role="img" '
        f'viewBox="0 0 {WIDTH} {bottom + BOTTOM:.0f}">',
        f"<title>{heading}</title>",
        f"<style>{STYLE}</style>",
        f'<rect {size} rx="6" class="page"/>',
        text(12, 22, heading, "strong"),
        text(WIDTH - 12, 22, note, "note", "end"),
    ]
    for index, row in enumerate(rows):
        y = middle(index, row)
        if index % 2 == 0:
            band = f'y="{y - ROW_HEIGHT / 2:.1f}" width="{WIDTH}" height="{ROW_HEIGHT}"'
            parts.append(f'<rect {band} class="band"/>')
        parts.append(text(12, y + 4, row.name, "strong" * row.is_mean))

    panels = panels_of(timings, rows)
    unit = (WIDTH - NAMES_WIDTH - GAP * len(panels)) / sum(panel.weight for panel in panels)
    left = NAMES_WIDTH + GAP / 2
    for panel in panels:
        axis = Axis(panel.span, left, unit * panel.weight)
        parts += draw_panel(panel, axis, rows, bottom)
        left += axis.width + GAP
    return "\n".join([*parts, "</svg>\n"])
