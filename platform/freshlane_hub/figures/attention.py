"""Lists what needs a manager's attention, and judges whether a store is ready to go live."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from django.template.defaultfilters import pluralize

from freshlane_hub.figures.overview import StoreSummary
from freshlane_hub.figures.rates import Sums, has_fallen

LIVE_FIRST_CHOICE = 0.85
_LIVE_MIN_CHECKS = 200

Place = Literal["store", "mistakes", "sure-mistakes", "lanes", "review", "models", "assortment"]

_TRAINING_CONCERNS: dict[str, tuple[Place, float]] = {
    "failed": ("models", 3),
    "cancelled": ("models", 2),
    "no-items": ("assortment", 1.5),
    "first-training": ("models", 1.1),
}


@dataclass(frozen=True)
class Concern:
    """One line of the attention list, and the page on which it is put right."""

    store: str
    store_name: str
    text: str
    fix_in: Place
    urgency: float
    """From 3, trade is being harmed. From 2, it may be. Below that, it can wait a day."""


@dataclass(frozen=True)
class Readiness:
    """Whether a silent store should go live, and why."""

    is_ready: bool
    reason: str


def concerns_among(summaries: Sequence[StoreSummary]) -> list[Concern]:
    """Return the stores' concerns, the most urgent first."""
    concerns = [
        Concern(one.code, one.name, text, place, round(urgency, 3))
        for one in summaries
        for text, place, urgency in _concerns_of(one)
    ]
    return sorted(concerns, key=lambda concern: (-concern.urgency, concern.store))


def readiness_of(sums: Sums, budget: float) -> Readiness:
    """Judge from a week's sums whether a silent store should go live."""
    right, wrong = sums.first_choice, sums.sure_and_wrong
    if right is None or right.count < _LIVE_MIN_CHECKS:
        count = sums.sure_checks + sums.other_checks
        return Readiness(
            False, f"It has {count} of the {_LIVE_MIN_CHECKS} checked weighings needed to tell."
        )
    if right.low < LIVE_FIRST_CHOICE:
        return Readiness(
            False,
            f"Its first choice is right {right.value:.0%} of the time, "
            f"and should be safely above {LIVE_FIRST_CHOICE:.0%}.",
        )
    if wrong and wrong.value > budget:
        return Readiness(
            False, f"It would ring up {wrong.value:.1%} of weighings wrongly, over its budget."
        )
    return Readiness(
        True, f"Its first choice is right {right.value:.0%} of the time, and it is within budget."
    )


def _concerns_of(store: StoreSummary) -> Iterator[tuple[str, Place, float]]:
    right, wrong = store.rates.first_choice, store.rates.sure_and_wrong
    if wrong and wrong.low > store.budget:
        yield f"{wrong.value:.1%} of weighings are sure and wrong", "sure-mistakes", 4 + wrong.value
    if right and has_fallen(right, store.earlier.first_choice):
        yield f"First choice has fallen to {right.value:.0%}", "mistakes", 4 - right.value
    elif right and right.high < LIVE_FIRST_CHOICE:
        yield (
            f"First choice is right only {right.value:.0%} of the time",
            "mistakes",
            4 - right.value,
        )
    if training := _TRAINING_CONCERNS.get(store.training.state):
        yield str(store.training), *training
    for count, state, urgency in (
        (store.lanes_offline, "offline", 2),
        (store.lanes_to_upgrade, "needing an upgrade", 2),
        (store.lanes_troubled, "showing a fault or a change", 1.9),
        (store.lanes_outdated, "on an old model", 1.5),
    ):
        if count:
            text = f"{count} of {store.lanes} lane{pluralize(store.lanes)} {state}"
            yield text, "lanes", urgency + 0.9 * count / store.lanes
    if store.is_pinned:
        yield "Its model is pinned, so nothing new reaches its lanes", "models", 1.8
    if count := store.to_review:
        yield f"{count} pick{pluralize(count)} to review", "review", 1 + count / (count + 20)
    if store.mode == "silent" and readiness_of(store.sums, store.budget).is_ready:
        yield "It is ready to go live", "store", 1.2
