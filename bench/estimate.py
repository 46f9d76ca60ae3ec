"""Robust estimates from paired times. A ratio is always given as its logarithm."""

import math
import statistics
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate, combinations_with_replacement

CONFIDENCE = 0.95
# With fewer samples, not even their whole range is an interval of that confidence.
FEWEST_SAMPLES = 6


@dataclass(frozen=True)
class Estimate:
    value: float
    low: float = -math.inf
    high: float = math.inf

    @property
    def is_bounded(self) -> bool:
        return math.isfinite(self.high - self.low)


def hodges_lehmann(samples: Sequence[float]) -> Estimate:
    """The median of the means of all pairs, with the exact interval of the signed-rank test."""
    means = sorted((a + b) / 2 for a, b in combinations_with_replacement(samples, 2))
    value = statistics.median(means)
    if len(samples) < FEWEST_SAMPLES:
        return Estimate(value)
    outside = signed_rank_critical_value(len(samples))
    return Estimate(value, means[outside], means[-1 - outside])


def signed_rank_critical_value(count: int) -> int:
    """The greatest sum of ranks that the two-sided test rejects."""
    # ways[total] counts the subsets of the ranks so far that add up to total.
    ways = [1]
    for rank in range(1, count + 1):
        padding = [0] * rank
        ways = [a + b for a, b in zip(ways + padding, padding + ways, strict=True)]
    subsets = sum(ways)
    return sum(tail / subsets <= (1 - CONFIDENCE) / 2 for tail in accumulate(ways)) - 1


def mean_of(estimates: Sequence[Estimate]) -> Estimate:
    """The mean of independent estimates, whose errors therefore add in quadrature."""
    value = statistics.fmean(e.value for e in estimates)
    below = math.hypot(*(e.value - e.low for e in estimates)) / len(estimates)
    above = math.hypot(*(e.high - e.value for e in estimates)) / len(estimates)
    return Estimate(value, value - below, value + above)


def over_link_orders(rounds: Sequence[float], link_orders: int) -> Estimate:
    """Estimates a figure from its value in each round, where `r` used order `r % link_orders`."""
    if not FEWEST_SAMPLES <= link_orders <= len(rounds):
        return hodges_lehmann(rounds)
    # Rounds of one link order share its luck, so together they are one sample.
    return hodges_lehmann([statistics.median(rounds[i::link_orders]) for i in range(link_orders)])


def time_ratio(times: Sequence[float], baseline: Sequence[float], link_orders: int) -> Estimate:
    ratios = [math.log(a / b) for a, b in zip(times, baseline, strict=True)]
    return over_link_orders(ratios, link_orders)
