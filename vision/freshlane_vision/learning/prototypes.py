"""Selects and ages the prototypes of one item in one store, by VeggieVision's rules."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from freshlane_vision.arrays import Floats
from freshlane_vision.recipes.interface import SimilarityThresholds

MAX_PROTOTYPES = 60
MIN_PROTOTYPES = 6
DEFAULT_HALF_LIFE_DAYS = 30

_STALE_USES = 0.25
_STALE_SHARE_OF_BEST = 1 / 8


@dataclass(frozen=True)
class LoggedExample:
    """One entry in an item's log, with the facts that prototype selection needs."""

    vector: Floats
    at: float
    """Seconds since the epoch."""
    answer: Literal["wrong", "doubtful", "sure", "none"]
    """How the lane had answered. It is "none" for a manager's photo or a compacted entry."""
    uses: float = 1


def select_prototypes(
    log: Sequence[LoggedExample], similarity: SimilarityThresholds, *, half_life: float, now: float
) -> dict[int, float]:
    """Replay one item's log, and return each prototype's use count by its index in the log.

    `log` is oldest first, and `half_life` and `now` are in seconds. A log can be compacted:
    replaying the result as examples at `now`, followed by later entries, equals replaying the whole
    log.
    """
    vectors = np.array([example.vector for example in log])
    # A right answer adds a prototype if it was no repeat or, being sure, fell in a thin region.
    redundant_above = {"doubtful": similarity.same, "sure": similarity.similar}
    # It also counts as a use of the nearest one, unless even that is far away.
    min_cosine_for_use = 1 - 3 * (1 - similarity.similar)
    kept: dict[int, float] = {}
    for index, example in enumerate(log):
        # Counts are held as they will stand at `now`, so that none need decay at each step.
        one_use = decay(now - example.at, half_life)
        for stale in stale_among(kept, one_use=one_use):
            del kept[stale]
        if kept and example.answer in redundant_above:
            cosines = vectors[list(kept)] @ example.vector
            if cosines.max() > min_cosine_for_use:
                kept[list(kept)[cosines.argmax()]] += one_use
            if cosines.max() > redundant_above[example.answer]:
                continue
        if len(kept) == MAX_PROTOTYPES:
            del kept[_least_used(kept, vectors, one_use)]
        kept[index] = example.uses * one_use
    stale_now = stale_among(kept)
    return {index: uses for index, uses in kept.items() if index not in stale_now}


def decay(seconds: float, half_life: float) -> float:
    """Return the factor by which a use count shrinks in this many seconds. It is never zero."""
    return max(float(0.5 ** (max(seconds, 0) / half_life)), 1e-300)


def stale_among(uses: dict[int, float], *, one_use: float = 1) -> list[int]:
    """Return the keys of the prototypes to drop, given one item's decayed use counts.

    A prototype is dropped when its count is under 0.25 and under 1/8 of the item's highest, so an
    item that is out of season loses none. At least `MIN_PROTOTYPES` stay. `one_use` is the unit of
    the counts.
    """
    if len(uses) <= MIN_PROTOTYPES:
        return []
    limit = min(_STALE_USES * one_use, _STALE_SHARE_OF_BEST * max(uses.values()))
    if min(uses.values()) >= limit:
        return []
    least_used = sorted(uses, key=uses.__getitem__)[:-MIN_PROTOTYPES]
    return [key for key in least_used if uses[key] < limit]


def _least_used(kept: dict[int, float], vectors: Floats, one_use: float) -> int:
    """Return the least used prototype. A tie goes to the one that is most like another."""
    uses = np.round(np.array(list(kept.values())) / one_use, 2)
    tied = np.array(list(kept))[uses == uses.min()]
    cosines = np.where(tied[:, None] == list(kept), -1, vectors[tied] @ vectors[list(kept)].T)
    return int(tied[cosines.max(axis=1).argmax()])
