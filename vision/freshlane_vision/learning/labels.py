"""An entry in a store's log, and whether it is believed."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from freshlane_vision.arrays import Floats
from freshlane_vision.learning.corrections import Lesson, are_independent
from freshlane_vision.recipes.interface import SimilarityThresholds

Trust = Literal["manager", "cashier", "shopper"]
Doubt = Literal["implausible", "outvoted", "held-back"]

_MANAGERS_VOTES = 2
_ENOUGH_VOTES = 4


@dataclass(frozen=True, kw_only=True)
class Label(Lesson):
    """`trusted` here means only that the lane found it plausible."""

    id: int
    by: Trust
    in_place_of: str | None = None
    """For a correction, the item that the lane had put first."""
    was_sure: bool = False
    is_held_back: bool = False
    settled_uses: float | None = None
    """Set once it is too old to replay: its use count at `at`."""

    @property
    def is_from_a_till(self) -> bool:
        """A manager's is, if it was given in the review of a weighing."""
        return self.by != "manager" or bool(self.event)


def doubts_among(log: Sequence[Label], similarity: SimilarityThresholds) -> dict[int, Doubt]:
    """The labels that go to review, not into the model. Shoppers confirm and outvote no one."""
    by_item = defaultdict(list)
    for label in log:
        if label.by != "shopper" and not label.is_held_back:
            by_item[label.item].append(label)
    vectors: dict[str, Floats] = {}

    def votes(item: str, about: Label, voters: list[Label]) -> int:
        if item not in vectors:
            vectors[item] = np.array([one.vector for one in by_item[item]]).reshape(
                -1, len(about.vector)
            )
        cosines, count = vectors[item] @ about.vector, len(voters)
        has_manager = False
        for index in np.flatnonzero(cosines > similarity.similar):
            other = by_item[item][index]
            if other.by == "manager":
                has_manager |= bool(item == about.item or cosines[index] > similarity.same)
            elif count < _ENOUGH_VOTES and all(are_independent(other, one) for one in voters):
                voters, count = [*voters, other], count + 1
        return count + _MANAGERS_VOTES * has_manager

    doubts: dict[int, Doubt] = {}
    for label in log:
        is_beyond_doubt = label.by == "manager" or label.settled_uses is not None
        if label.is_held_back:
            doubts[label.id] = "held-back"
        elif not is_beyond_doubt and (label.in_place_of or not label.trusted):
            ours = votes(label.item, label, [label])
            theirs = votes(label.in_place_of, label, []) if label.in_place_of else 0
            if ours == 1 and not label.trusted:
                doubts[label.id] = "implausible"
            elif ours < theirs or ours == theirs == 1:
                doubts[label.id] = "outvoted"
    return doubts
