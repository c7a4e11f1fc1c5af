"""Splits a store's log into training, held-out and review sets."""

import zlib
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from freshlane_vision.arrays import Floats
from freshlane_vision.learning.corrections import MAX_CORRECTIONS, Correction
from freshlane_vision.learning.labels import Label, ReviewReason, review_reasons
from freshlane_vision.learning.prototypes import LoggedExample, select_prototypes
from freshlane_vision.recipes.interface import SimilarityThresholds

MAX_HELD_OUT = 300

_DAY = 24 * 3600
_CORRECTION_LIFE = 30 * _DAY
HELD_OUT_LIFE = 14 * _DAY
_ONE_HELD_OUT_IN = 10
_CONFIRMATIONS_BEFORE_HOLDING_OUT = 200
_EXAMPLES_PER_ITEM = 40
_MIN_FROM_THE_CHAIN = 10


@dataclass(frozen=True)
class ChainExample:
    """Another store's example, from the chain's snapshot."""

    id: int
    item: str
    vector: Floats


@dataclass(frozen=True)
class TrainingSplit:
    """What a store's next model learns from, what it is tested on, and what waits for review."""

    prototypes: list[tuple[Label, float]]
    """Each with its use count."""
    corrections: list[Correction]
    held_out: list[Label]
    to_review: dict[int, ReviewReason]


def split_log(
    log: Sequence[Label], similarity: SimilarityThresholds, *, half_life: float, now: float
) -> TrainingSplit:
    """Split a log, which is oldest first. `half_life` and `now` are in seconds."""
    to_review = review_reasons(log, similarity)
    believed = [label for label in log if label.id not in to_review]
    held_out = held_out_among(believed, now)
    kept_out = {label.id for label in held_out}
    taught = [label for label in believed if label.id not in kept_out]
    corrections = [
        replace(label, trusted=label.id not in to_review)
        for label in log
        if label.in_place_of
        and label.by != "shopper"
        and label.settled_uses is None
        and now - label.at < _CORRECTION_LIFE
        and to_review.get(label.id, "implausible") == "implausible"
    ]
    prototypes = prototypes_among(taught, similarity, half_life=half_life, now=now)
    return TrainingSplit(prototypes, list(corrections[-MAX_CORRECTIONS:]), held_out, to_review)


def prototypes_among(
    labels: Iterable[Label], similarity: SimilarityThresholds, *, half_life: float, now: float
) -> list[tuple[Label, float]]:
    """Select each item's prototypes, and return them with their use counts at `now`."""
    by_item = defaultdict(list)
    for label in labels:
        by_item[label.item].append(label)
    return [
        (own[index], uses)
        for own in by_item.values()
        for index, uses in select_prototypes(
            [_logged_example(label) for label in own], similarity, half_life=half_life, now=now
        ).items()
    ]


def top_up(own: Iterable[str], chain: Iterable[ChainExample]) -> list[ChainExample]:
    """Choose the chain's examples to train on. The more an item has of its own, the fewer."""
    counts, taken = Counter(own), Counter[str]()
    chosen = []
    for example in chain:
        taken[example.item] += 1
        if taken[example.item] <= max(
            _EXAMPLES_PER_ITEM - counts[example.item], _MIN_FROM_THE_CHAIN
        ):
            chosen.append(example)
    return chosen


def held_out_among(believed: Sequence[Label], now: float) -> list[Label]:
    """Return about a tenth of the recent confirmations, or none if they are too few to test on."""
    confirmations = [
        label
        for label in believed
        if label.by == "cashier"
        and not label.in_place_of
        and label.settled_uses is None
        and now - label.at < HELD_OUT_LIFE
    ]
    if len(confirmations) < _CONFIRMATIONS_BEFORE_HOLDING_OUT:
        return []
    drawn = [one for one in confirmations if zlib.crc32(one.event.encode()) % _ONE_HELD_OUT_IN == 0]
    return drawn[-MAX_HELD_OUT:]


def _logged_example(label: Label) -> LoggedExample:
    if label.settled_uses is not None:
        return LoggedExample(label.vector, label.at, "none", label.settled_uses)
    if label.by == "manager":
        return LoggedExample(label.vector, label.at, "none")
    if label.in_place_of:
        return LoggedExample(label.vector, label.at, "wrong")
    return LoggedExample(label.vector, label.at, "sure" if label.was_sure else "doubtful")
