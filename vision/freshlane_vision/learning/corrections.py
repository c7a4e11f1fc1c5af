"""Applies recent corrections on top of a model, by the same rules on the lane and the hub.

A correction at once puts its item in the shortlist for similar photos, and stops a conflicting
`sure`. It ranks first when it is plausible, or once someone has confirmed it independently.
"""

import hashlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from freshlane_vision.answers import MAX_CANDIDATES
from freshlane_vision.arrays import Floats
from freshlane_vision.recipes.interface import Prediction, SimilarityThresholds

MAX_CORRECTIONS = 200
"""The newest corrections act directly. Older ones act through the head alone."""

_PLAUSIBLE_PROBABILITY = 0.0001
_PLAUSIBLE_RANK = 12
_STRICT_PROBABILITY = 0.05
_INDEPENDENT_SECONDS = 600
_WINNING_MARGIN = 1.5


@dataclass(frozen=True)
class Correction:
    """A person's statement that a photo shows an item."""

    event: str
    item: str
    vector: Floats
    trusted: bool
    """Whether it may rank its item first without an independent confirmation."""
    annotator: str
    at: float
    """Seconds since the epoch."""


def annotator_of(lane: str, operator: str) -> str:
    """Return a pseudonym for an operator at a lane, so that no one's name goes into a model."""
    return hashlib.sha256(f"{lane}/{operator}".encode()).hexdigest()[:12]


def is_plausible(prediction: Prediction, item: int, *, strictly: bool = False) -> bool:
    """Return whether the photo could show this item.

    With `strictly`, the item must be one of the candidates, with a probability of at least 5%.
    """
    probabilities = prediction.probabilities
    rank = np.sum(probabilities > probabilities[item])
    if strictly:
        return bool(probabilities[item] >= _STRICT_PROBABILITY and rank < MAX_CANDIDATES)
    # The model knows nothing like this photo, so it cannot rule any item out.
    if not prediction.familiar:
        return True
    return bool(probabilities[item] >= _PLAUSIBLE_PROBABILITY and rank < _PLAUSIBLE_RANK)


def are_independent(first: Correction, second: Correction) -> bool:
    """Return whether two corrections are by different people, or over ten minutes apart."""
    return first.annotator != second.annotator or abs(first.at - second.at) > _INDEPENDENT_SECONDS


class Overlay:
    """Boosts a head's logits for photos that resemble recently corrected ones.

    `corrections` are oldest first. `positions` maps an item's id to its index among the logits, and
    `logits_of` gives the head's logits for a correction's photo.
    """

    def __init__(
        self,
        similarity: SimilarityThresholds,
        positions: Mapping[str, int],
        corrections: Sequence[Correction],
        logits_of: Callable[[Correction], Floats],
    ) -> None:
        known = corrections[-MAX_CORRECTIONS:]
        self._similarity = similarity
        # An item that the model lacks counts as "none of these", which still stops a `sure`.
        self._items = np.array([positions.get(one.item, len(positions)) for one in known], np.intp)
        self._vectors = np.array([correction.vector for correction in known], np.float32)
        self._boosts = np.zeros(len(known), np.float32)
        self._is_believed = np.zeros(len(known), bool)
        self._conflicts_above = np.full(len(known), similarity.similar, np.float32)
        # Each boost is just enough for its own photo to rank first. So a correction that the
        # head has learned is not counted twice, and a later one overrules an earlier.
        for index, correction in enumerate(known):
            is_believed = correction.trusted or any(
                other.item == correction.item
                and are_independent(other, correction)
                and other.vector @ correction.vector > similarity.similar
                for other in known
            )
            if is_believed and correction.item in positions:
                self._is_believed[index] = True
                item, head_logits = self._items[index], logits_of(correction)
                if head_logits.argmax() == item:
                    # The head has learned it, and weighs it against what else it knows.
                    self._conflicts_above[index] = similarity.same
                logits, _ = self.apply(correction.vector, head_logits)
                rival = np.delete(logits, item).max()
                self._boosts[index] = max(0, rival + _WINNING_MARGIN - logits[item])

    def apply(self, vector: Floats, logits: Floats) -> tuple[Floats, list[int]]:
        """Return the boosted logits, and the items that similar photos were corrected to.

        The items are ordered by similarity, and then newest first.
        """
        if not len(self._items):
            return logits, []
        similar, same = self._similarity.similar, self._similarity.same
        closeness = np.clip((self._vectors @ vector - similar) / (same - similar), 0, 1)
        boosted = logits.copy()
        np.add.at(boosted, self._items, self._boosts * closeness)
        nearest = np.argsort(closeness, kind="stable")[::-1][: np.count_nonzero(closeness)]
        return boosted, list(dict.fromkeys(self._items[nearest].tolist()))

    def has_correction_for(self, vector: Floats) -> bool:
        """Return whether a photo like this one has a correction that is believed."""
        believed = self._vectors[self._is_believed]
        return bool(len(believed) and (believed @ vector > self._similarity.similar).any())

    def conflicts_with(self, vector: Floats, item: int) -> bool:
        """Return whether a photo like this one was corrected to an item other than `item`."""
        is_another = self._items != item
        return bool(
            is_another.any()
            and (is_another & (self._vectors @ vector > self._conflicts_above)).any()
        )
