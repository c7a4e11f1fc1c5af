"""A share of some trials, with its uncertainty."""

import math
from dataclasses import dataclass

TWO_SIDED_95 = 1.96
ONE_SIDED_95 = 1.645


@dataclass(frozen=True)
class Rate:
    value: float
    low: float
    high: float
    """`low` and `high` bound it with 95% confidence."""
    count: int
    """The trials that it rests on."""


def wilson(hits: float, trials: float, z: float = TWO_SIDED_95) -> tuple[float, float]:
    """Wilson's score interval. With no trials it is everything from 0 to 1."""
    spread = z * math.sqrt(max(hits * (trials - hits), 0) / max(trials, 1e-9) + z**2 / 4)
    centre, scale = hits + z**2 / 2, trials + z**2
    return max((centre - spread) / scale, 0), min((centre + spread) / scale, 1)


def rate_of(hits: int, trials: int) -> Rate | None:
    return Rate(hits / trials, *wilson(hits, trials), trials) if trials else None
