"""Proportions, with their confidence intervals."""

import math
from dataclasses import dataclass

TWO_SIDED_95 = 1.96
ONE_SIDED_95 = 1.645


@dataclass(frozen=True)
class Rate:
    """A proportion from 0 to 1, and its 95% confidence interval from `low` to `high`."""

    value: float
    low: float
    high: float
    count: int
    """The number of trials."""


def wilson(hits: float, trials: float, z: float = TWO_SIDED_95) -> tuple[float, float]:
    """Return the lower and upper ends of Wilson's score interval. With no trials, 0 and 1."""
    spread = z * math.sqrt(max(hits * (trials - hits), 0) / max(trials, 1e-9) + z**2 / 4)
    centre, scale = hits + z**2 / 2, trials + z**2
    return max((centre - spread) / scale, 0), min((centre + spread) / scale, 1)


def rate_of(hits: int, trials: int) -> Rate | None:
    """Return hits / trials with its interval, or None if there were no trials."""
    return Rate(hits / trials, *wilson(hits, trials), trials) if trials else None
