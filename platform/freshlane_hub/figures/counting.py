"""Keeps the daily sums in step with the events."""

from collections import defaultdict
from collections.abc import Iterable
from datetime import date
from uuid import UUID

from freshlane_hub.events.models import Event
from freshlane_hub.figures.models import LaneDay, StoreDay

_MIN_CHECK_PROBABILITY = 0.001

Counts = dict[str, float]


def counts_of(event: Event) -> Counts:
    """Return what an event adds to each of its day's sums.

    A `sure` answer that no one checked proves nothing. One that was spot-checked stands for all
    those like it, so it is weighted by the inverse of its probability of being checked.
    """
    if event.is_void or not event.candidates:
        return {}
    is_sure = event.decision == "sure"
    counts: Counts = {"weighings": 1, "sure": is_sure, "automatic": is_sure and not event.asked}
    if event.is_right is None:
        return counts
    if not event.check_probability:
        return counts | {"overrides": event.check_reason == "override" and not event.is_right}
    if not is_sure:
        return counts | {"other_checks": 1, "other_right": event.is_right}
    weight = 1 / max(event.check_probability, _MIN_CHECK_PROBABILITY)
    return counts | {
        "sure_checks": 1,
        "sure_weight": weight,
        "sure_weight_squared": weight**2,
        "sure_wrong_weight": weight * (not event.is_right),
    }


def recount(*, added: Iterable[Event], removed: Iterable[Event]) -> None:
    """Add some events to their days' sums, and take others away. Hold their stores' locks."""
    changes: dict[tuple[int, UUID, date], Counts] = defaultdict(lambda: defaultdict(int))
    for sign, events in ((1, added), (-1, removed)):
        for event in events:
            assert event.day, "An event is dated before it is counted."
            for name, count in (counts_of(event) | _picture_counts(event)).items():
                changes[event.store_id, event.lane_id, event.day][name] += sign * count
    for (store, lane, day), counts in changes.items():
        for row in (
            StoreDay.objects.get_or_create(store_id=store, day=day)[0],
            LaneDay.objects.get_or_create(lane_id=lane, day=day)[0],
        ):
            changed = [name for name, count in counts.items() if count and hasattr(row, name)]
            for name in changed:
                setattr(row, name, getattr(row, name) + counts[name])
            row.save(update_fields=changed)


def _picture_counts(event: Event) -> Counts:
    facts = {name: value for name, value in (event.picture or {}).items() if value is not None}
    return facts and facts | {"pictures": 1, "placed": "across" in facts}
