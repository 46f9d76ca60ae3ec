"""The raw times of one workload, which are saved so that a report can be made without timing."""

import json
import math
import statistics
from collections.abc import Collection, Mapping
from dataclasses import asdict, dataclass
from pathlib import Path

from bench.estimate import Estimate, mean_of, over_link_orders, time_ratio
from bench.workload import WorkloadError

# The workloads that are compared by a ratio, and those that are compared by a difference.
WORK = {
    "large": "Large inputs",
    "bench": "Medium inputs",
    "test": "Small inputs",
    "threaded": "Threaded",
}
START_UP = {"start-up": "Start-up, in the mean", "hello": "Start-up of hello world"}
WORKLOADS = WORK | START_UP

TITLES = {
    "baseline": "Baseline",
    "O2": "LFI",
    "stores": "Stores only",
    "gcc-baseline": "GCC's baseline",
    "gcc": "LFI, GCC",
    "gcc-stores": "Stores only, GCC",
    "wasmtime": "Wasmtime",
}


def title(config: str) -> str:
    return TITLES.get(config, config)


@dataclass(frozen=True)
class Timings:
    workload: str
    processor: str
    date: str
    clock: str
    link_orders: int
    # The configuration that all the others' output was checked against.
    baseline: str
    # Each configuration that is reported, and the one that it is compared with.
    baselines: dict[str, str]
    sandboxed: list[str]
    set_aside: list[str]
    # Both by configuration, then by program. Round `r` used link order `r % link_orders`.
    seconds: dict[str, dict[str, list[float]]]
    text_sizes: dict[str, dict[str, float]]

    def save(self, directory: Path) -> None:
        directory.mkdir(parents=True, exist_ok=True)
        (directory / f"{self.workload}.json").write_text(json.dumps(asdict(self)))

    @staticmethod
    def load(directory: Path, workload: str) -> "Timings":
        path = directory / f"{workload}.json"
        try:
            return Timings(**json.loads(path.read_text()))
        except (FileNotFoundError, TypeError, ValueError) as error:
            raise WorkloadError(
                f"{path} holds no timings ({error}): run make bench-time WORKLOAD={workload}"
            ) from None

    @property
    def programs(self) -> list[str]:
        return list(self.seconds[self.baseline])

    @property
    def common_programs(self) -> list[str]:
        """Those that every configuration runs."""
        return [p for p in self.programs if all(p in times for times in self.seconds.values())]

    @property
    def rounds(self) -> int:
        return len(self.seconds[self.baseline][self.programs[0]])

    def baseline_seconds(self, program: str) -> float:
        return statistics.median(self.seconds[self.baseline][program])

    def _pairs(
        self, config: str, against: str | None
    ) -> Mapping[str, tuple[list[float], list[float]]]:
        ours = self.seconds.get(config, {})
        theirs = self.seconds.get(against or self.baselines.get(config, ""), {})
        return {program: (ours[program], theirs[program]) for program in ours if program in theirs}

    def ratios(self, config: str, against: str | None = None) -> dict[str, Estimate]:
        """For each program that both run, the logarithm of the ratio of their times."""
        pairs = self._pairs(config, against).items()
        return {program: time_ratio(*pair, self.link_orders) for program, pair in pairs}

    def mean(
        self, config: str, programs: Collection[str] | None = None, against: str | None = None
    ) -> Estimate | None:
        """The mean of those ratios, or of the ones for `programs`, if there are any."""
        ratios = self.ratios(config, against)
        chosen = [ratios[p] for p in ratios if programs is None or p in programs]
        return mean_of(chosen) if chosen else None

    def extra_seconds(self, config: str, against: str | None = None) -> Estimate | None:
        """The difference of the times, averaged over the programs."""
        extras = [
            over_link_orders([a - b for a, b in zip(*pair, strict=True)], self.link_orders)
            for pair in self._pairs(config, against).values()
        ]
        return mean_of(extras) if extras else None

    def text_growth(self, config: str) -> float | None:
        """The mean logarithm. Only a guest's text holds the same libraries as its baseline's."""
        if config not in self.sandboxed or config not in self.baselines:
            return None
        ours, theirs = self.text_sizes[config], self.text_sizes[self.baselines[config]]
        return statistics.fmean(math.log(size / theirs[program]) for program, size in ours.items())
