"""The labels in a store's log, and the rules that send some of them to review."""

import math
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from freshlane_vision.arrays import Floats
from freshlane_vision.items import Item
from freshlane_vision.learning.corrections import Correction, are_independent
from freshlane_vision.recipes.interface import FindsContradictions, Recipe, SimilarityThresholds

Trust = Literal["manager", "cashier", "shopper"]
ReviewReason = Literal["implausible", "outvoted", "held-back"]

_MANAGERS_VOTES = 2
_ENOUGH_VOTES = 4


@dataclass(frozen=True, kw_only=True)
class Label(Correction):
    """One labelled photo in a store's log. `trusted` means only that it was found plausible."""

    id: int
    by: Trust
    in_place_of: str | None = None
    """For a correction, the item that the lane had put first."""
    was_sure: bool = False
    is_held_back: bool = False
    settled_uses: float | None = None
    """Its use count at the time `at`. Set once the log has been compacted past it."""
    contradiction: int | None = None
    """If the photo contradicts the item's name, the number of the prompt that fits it best."""


def checked_against_names(
    log: Sequence[Label], recipe: Recipe, items: Sequence[Item], known_to_chain: Collection[str]
) -> list[Label]:
    """Return the log, with each label whose photo contradicts its name marked and distrusted.

    The hub checks this as well as the lane, because a lane checks only corrections, and cannot read
    the name of an item that its model lacks. `known_to_chain` holds the ids of the items of which
    the chain has photos.
    """
    positions = {item.id: position for position, item in enumerate(items)}
    sold_lately = {one.item for one in log if one.by != "manager" and one.settled_uses is None}
    asked = [label for label in log if label.item in sold_lately and label.item in positions]
    if not (asked and isinstance(recipe, FindsContradictions)):
        return list(log)
    found = recipe.contradictions(
        items,
        np.array([label.vector for label in asked]),
        np.array([positions[label.item] for label in asked]),
    )
    with_photos = {*known_to_chain, *(one.item for one in log if one.by == "manager")}
    marked = {}
    for label, shown in zip(asked, found, strict=True):
        # Between two items, the lane is the better judge if it had photos to go by, or objected.
        lane_decides = label.item in with_photos or not label.trusted
        is_negative_prompt = shown is not None and shown >= len(items)
        if is_negative_prompt or (shown is not None and not lane_decides):
            marked[label.id] = replace(label, contradiction=shown, trusted=False)
    return [marked.get(label.id, label) for label in log]


def review_reasons(
    log: Sequence[Label], similarity: SimilarityThresholds
) -> dict[int, ReviewReason]:
    """Return the reason, by label id, for each label that must wait for review.

    Labels of similar photos are votes: one for each independent cashier, up to four, and two for a
    manager. A shopper's label counts for itself, and for no other. No cashier votes against their
    own label of the same sitting, since they are then telling look-alikes apart.
    """
    by_item = defaultdict(list)
    for label in log:
        if label.by != "shopper" and not label.is_held_back:
            by_item[label.item].append(label)
    vectors: dict[str, Floats] = {}

    def votes(item: str, about: Label, voters: list[Label], since: float = -math.inf) -> int:
        """Count `voters`, and the independent people who gave photos like `about` this item."""
        if item not in vectors:
            vectors[item] = np.array([one.vector for one in by_item[item]]).reshape(
                -1, len(about.vector)
            )
        cosines, count = vectors[item] @ about.vector, len(voters)
        has_manager = False
        is_alike = cosines > similarity.similar
        if item == about.item and about.contradiction is not None:
            # Two people who agree on this name for the same kind of thing overrule the encoder.
            is_alike |= [one.contradiction == about.contradiction for one in by_item[item]]
        for index in np.flatnonzero(is_alike):
            other = by_item[item][index]
            if other.at < since:
                continue
            if other.by == "manager":
                has_manager |= bool(item == about.item or cosines[index] > similarity.same)
            elif count < _ENOUGH_VOTES and all(
                are_independent(other, one) for one in (about, *voters)
            ):
                voters, count = [*voters, other], count + 1
        return count + _MANAGERS_VOTES * has_manager

    to_review: dict[int, ReviewReason] = {}
    for label in log:
        is_vetted = label.by == "manager" or label.settled_uses is not None
        if label.is_held_back:
            to_review[label.id] = "held-back"
        elif not is_vetted and (label.in_place_of or not label.trusted):
            ours = votes(label.item, label, [label])
            theirs = votes(label.in_place_of, label, []) if label.in_place_of else 0
            if ours == 1 and not label.trusted:
                # An implausible correction blocks `sure` for similar photos, until it is outvoted.
                rival = label.in_place_of
                is_outvoted = rival and votes(rival, label, [label], since=label.at) > 1
                to_review[label.id] = "outvoted" if is_outvoted else "implausible"
            elif ours < theirs or ours == theirs == 1:
                # One vote against one is left to a manager. Larger ties are real look-alikes.
                to_review[label.id] = "outvoted"
    return to_review
