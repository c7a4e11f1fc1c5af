"""How much one piece of an item weighs, and what that says about the weight on a scale.

A piece's weight is log-normal, so that of `n` pieces is nearly so, with `1 / n` of the variance.
"""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from freshlane_vision.arrays import Floats
from freshlane_vision.learning.sales import RecentSale

MIN_GRAMS = 5
"""A scale that reads less has nothing on it, or has not settled."""
MIN_COUNTED_SALES = 5

_MAX_COUNTED_SALES = 200
_PIECES = np.arange(1, 101, dtype=np.float32)
# Deviations are of the weight's logarithm, so 0.2 is about 20%.
_PRIOR_DEVIATION = 0.2
_PRIOR_WEIGHT_IN_SALES = 3
_CRATE_DEVIATION = 0.05
_DEVIATIONS_PER_MAD = 1.4826
# Shoppers sometimes take more than any of the recent sales had.
_SPARE_PIECES = 2
# The density of the log weight for an item that has no piece weight: even from 20 g to 5 kg.
_FLAT_DENSITY = 1 / math.log(5000 / 20)
_IMPOSSIBLE_ODDS = 1 / 100
_LEAST_ODDS, _MOST_ODDS = 1 / 30, 3
_MIN_PROBABILITY_OF_PIECES = 0.9


@dataclass(frozen=True)
class PieceWeight:
    """An item's piece weight, rounded so that a few more sales do not make a new model."""

    grams: float
    deviation: float
    """Of the logarithm of one piece's weight."""
    usual_pieces: float
    """The mean number of pieces in a sale."""


@dataclass(frozen=True)
class WeightEvidence:
    """What one reading of the scale says about each item, and about the number of pieces."""

    odds_by_pieces: Floats
    """Shape (items, 100): the odds that the weight gives to 1, 2, ... pieces of each item."""
    is_known: Floats
    """Shape (items,): 1 for an item that has a piece weight. The others have even odds."""

    @cached_property
    def odds(self) -> Floats:
        return np.where(self.is_known, self.odds_by_pieces.sum(axis=1), 1)

    @property
    def logits(self) -> Floats:
        """Shape (items,). They are bounded, so that a weight cannot overrule a clear picture."""
        return np.asarray(np.log(self.odds.clip(_LEAST_ODDS, _MOST_ODDS)), np.float32)

    def is_impossible(self, item: int) -> bool:
        return bool(self.odds[item] < _IMPOSSIBLE_ODDS)

    def pieces(self, probabilities: Floats) -> int | None:
        """Return the number of pieces, or None if it is in doubt, given each item's probability."""
        # An item with no piece weight, or an impossible one, votes for no number.
        by_pieces = probabilities / self.odds.clip(_IMPOSSIBLE_ODDS) @ self.odds_by_pieces
        best = by_pieces.argmax()
        return int(_PIECES[best]) if by_pieces[best] >= _MIN_PROBABILITY_OF_PIECES else None


class PieceWeights:
    """The piece weights of a model's items, by position. None is for an item that has none."""

    def __init__(self, weights: Sequence[PieceWeight | None]) -> None:
        self._is_known = np.array([one is not None for one in weights], np.float32)
        rows = [(one.grams, one.deviation, one.usual_pieces) for one in weights if one]
        grams, deviations, usual = np.array(rows, np.float32).reshape(-1, 3, 1).swapaxes(0, 1)
        self._means = np.log(grams * _PIECES)
        self._variances = deviations**2 / _PIECES + _CRATE_DEVIATION**2
        last = 1 / (usual + _SPARE_PIECES)
        geometric = last * (1 - last) ** (_PIECES - 1)
        self._peaks = geometric / np.sqrt(2 * np.pi * self._variances) / _FLAT_DENSITY

    def evidence(self, weight_g: float | None) -> WeightEvidence:
        """Return what a weight says. A missing weight, or one under `MIN_GRAMS`, says nothing."""
        odds = np.zeros((len(self._is_known), len(_PIECES)), np.float32)
        if weight_g is None or weight_g < MIN_GRAMS:
            return WeightEvidence(odds, np.zeros_like(self._is_known))
        misfits = (math.log(weight_g) - self._means) ** 2 / self._variances
        odds[self._is_known > 0] = self._peaks * np.exp(-misfits / 2)
        return WeightEvidence(odds, self._is_known)


def fit_piece_weights(
    items: Sequence[str], sales: Sequence[RecentSale]
) -> list[PieceWeight | None]:
    """Return each item's piece weight, or None if too few of its sales were weighed and counted.

    `sales` are oldest first. An item's newest 200 are used, so that it follows a change of size.
    """
    counted = defaultdict(list)
    for sale in sales:
        if sale.is_plausible and sale.quantity and (sale.weight_g or 0) >= MIN_GRAMS:
            counted[sale.item].append((sale.weight_g, sale.quantity))
    return [
        _fit(*np.array(counted[item][-_MAX_COUNTED_SALES:], float).T)
        if len(counted[item]) >= MIN_COUNTED_SALES
        else None
        for item in items
    ]


def _fit(weights: Floats, pieces: Floats) -> PieceWeight:
    """Fit by medians, so that a miscount or a thumb on the scale does no harm."""
    logs = np.log(weights / pieces)
    centre = np.median(logs)
    seen = _DEVIATIONS_PER_MAD * np.median(np.abs(logs - centre) * np.sqrt(pieces))
    variance = np.average(
        [seen**2, _PRIOR_DEVIATION**2], weights=[len(logs), _PRIOR_WEIGHT_IN_SALES]
    )
    return PieceWeight(
        grams=round(math.exp(round(50 * centre) / 50), 1),
        deviation=math.ceil(50 * math.sqrt(variance)) / 50,
        usual_pieces=round(float(pieces.mean())),
    )
