"""The rows that the table and the chart share: one for each program, and then their means."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

from bench.estimate import Estimate
from bench.timings import Timings


@dataclass(frozen=True)
class Row:
    name: str
    # By configuration. One that runs none of the row's programs is left out.
    ratios: Mapping[str, Estimate]
    # A program's time in the baseline.
    seconds: float | None = None

    @property
    def is_mean(self) -> bool:
        return self.seconds is None


def overheads(timings: Timings) -> list[Row]:
    def means(programs: Collection[str]) -> dict[str, Estimate]:
        return {c: mean for c in timings.baselines if (mean := timings.mean(c, programs))}

    rows = [
        Row(
            name + " †" * (name in timings.set_aside), means([name]), timings.baseline_seconds(name)
        )
        for name in timings.programs
    ]
    rows.append(Row("Geometric mean", means(timings.programs)))
    common = timings.common_programs
    subsets = {"Set aside †": timings.set_aside, f"The {len(common)} that all run": common}
    for name, programs in subsets.items():
        if 0 < len(programs) < len(timings.programs):
            rows.append(Row(name, means(programs)))
    return rows
