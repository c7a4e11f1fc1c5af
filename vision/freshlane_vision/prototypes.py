"""Which of an item's examples a store keeps: a pure function of its log and a clock."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from freshlane_vision.arrays import Floats
from freshlane_vision.recipes.interface import Likeness

MAX_PROTOTYPES = 60
HALF_LIFE_SECONDS = 30 * 24 * 3600


@dataclass(frozen=True)
class Sighting:
    vector: Floats
    at: float
    """Seconds since the epoch."""
    always_keep: bool
    """True of a correction or a manager's photo. Others are kept only if they look new."""


def select_prototypes(log: Sequence[Sighting], likeness: Likeness, now: float) -> dict[int, float]:
    """Replay one item's log, oldest first. Maps each kept sighting's index to its use count."""
    kept: list[int] = []
    uses = np.zeros(0)
    vectors = np.array([sighting.vector for sighting in log])
    clock = log[0].at if log else now
    for index, sighting in enumerate(log):
        uses *= _decay(sighting.at - clock)
        clock = sighting.at
        if kept and not sighting.always_keep:
            cosines = vectors[kept] @ sighting.vector
            if cosines.max() > likeness.same:
                uses[cosines.argmax()] += 1
                continue
        kept.append(index)
        uses = np.append(uses, 1.0)
        if len(kept) > MAX_PROTOTYPES:
            weakest = _weakest(vectors[kept], uses)
            del kept[weakest]
            uses = np.delete(uses, weakest)
    return dict(zip(kept, (uses * _decay(now - clock)).tolist(), strict=True))


def _decay(seconds: float) -> float:
    return float(0.5 ** (max(seconds, 0) / HALF_LIFE_SECONDS))


def _weakest(vectors: Floats, uses: np.ndarray) -> int:
    """The least used but for the newcomer; of equally used ones, the one most like another."""
    cosines = vectors @ vectors.T
    np.fill_diagonal(cosines, -1)
    return int(np.lexsort((-cosines.max(axis=1)[:-1], uses[:-1].round(2)))[0])
