"""A store's recent sales, and the prior that they give its items."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean, median

MAX_SALES = 10_000

LARGEST_PRIOR_ODDS = 10
"""The largest odds by which the prior favours one item over another."""

_CHAIN_WEIGHT_IN_SALES = 200
_FILE_WEIGHT_IN_SALES = 1000
# Coarse, so that a few more sales do not make a new model.
_LOGIT_STEP = 0.1


@dataclass(frozen=True, kw_only=True)
class RecentSale:
    """One weighing that was not voided or undone."""

    item: str | None
    """What was sold, if that is known."""
    by: str
    in_place_of: str | None = None
    """For a correction, the item that the lane had put first."""
    is_plausible: bool = True
    weight_g: float | None = None
    quantity: int | None = None
    """The number of pieces, if the till gave it."""
    confidence: float | None = None
    check_reason: str = ""
    """Why a person checked the answer. Blank if none did."""
    check_probability: float | None = None
    by_this_descriptor: bool = True
    """Whether the answer came from the store's current descriptor. Only those tune `sure`."""


def sales_prior(
    items: Sequence[str],
    sales: Sequence[RecentSale],
    chain_sales: Mapping[str, int],
    units_sold: Mapping[str, float] | None = None,
) -> list[float]:
    """Return a logit for each item: 0 for the best seller, and below 0 for the others.

    The chain's sales and a file's `units_sold` each count as a fixed number of the store's own.
    """
    own = Counter(sale.item for sale in sales if sale.is_plausible)
    in_the_chain = sum(chain_sales.get(item, 0) for item in items)
    chain_weight = _CHAIN_WEIGHT_IN_SALES / max(in_the_chain, _CHAIN_WEIGHT_IN_SALES)
    counts = [
        own[item] + chain_weight * chain_sales.get(item, 0) + seeded
        for item, seeded in zip(items, _seeded_counts(items, units_sold or {}), strict=True)
    ]
    mean = fmean(counts or [0])
    excess = fmean([(count - mean) ** 2 for count in counts] or [0]) - mean
    if excess <= 0:
        return [0] * len(items)
    # Empirical Bayes: the less the counts differ beyond chance, the more they are smoothed.
    logits = [math.log(count + mean**2 / excess) for count in counts]
    best, worst = max(logits), min(logits)
    # Scaled and not clipped, so that a slow seller stays ahead of one that never sells.
    widest = math.log(LARGEST_PRIOR_ODDS)
    scale = widest / max(best - worst, widest)
    return [_LOGIT_STEP * math.trunc(scale * (logit - best) / _LOGIT_STEP) for logit in logits]


def _seeded_counts(items: Sequence[str], units_sold: Mapping[str, float]) -> list[float]:
    """Scale a file's figures to sales. An item that has none counts as a middling seller."""
    typical = median([units_sold[item] for item in items if item in units_sold] or [0])
    units = [units_sold.get(item, typical) for item in items]
    scale = _FILE_WEIGHT_IN_SALES / max(sum(units), _FILE_WEIGHT_IN_SALES)
    return [scale * one for one in units]
