"""Keeps the daily sums in step with the events' latest revisions."""

from collections import defaultdict
from collections.abc import Iterable
from datetime import date

from freshlane_hub.events.models import Event
from freshlane_hub.figures.models import LaneDay, StoreDay
from freshlane_hub.lanes.models import Lane

_LEAST_ODDS = 0.001

Counts = dict[str, float]


def counts_of(event: Event) -> Counts:
    """A `sure` that no one checked proves nothing, and a spot check stands for many like it."""
    if event.is_void or not event.candidates:
        return {}
    is_sure = event.decision == "sure"
    counts: Counts = {"weighings": 1, "sure": is_sure, "automatic": is_sure and not event.asked}
    # A shopper who picks something unlikely may not be saying what is on the scale.
    if event.item_id is None or (event.chosen_by == "shopper" and not event.is_plausible):
        return counts
    if not event.check_probability:
        return counts | {"overrides": event.check_reason == "override" and event.is_correction}
    if not is_sure:
        return counts | {"other_checks": 1, "other_right": not event.is_correction}
    weight = 1 / max(event.check_probability, _LEAST_ODDS)
    return counts | {
        "sure_checks": 1,
        "sure_weight": weight,
        "sure_weight_squared": weight**2,
        "sure_wrong_weight": weight * event.is_correction,
    }


def recount(lane: Lane, *, added: Iterable[Event], removed: Iterable[Event]) -> None:
    """The caller holds the store's lock."""
    changes: dict[date | None, Counts] = defaultdict(lambda: defaultdict(int))
    for sign, events in ((1, added), (-1, removed)):
        for event in events:
            for name, count in (counts_of(event) | _picture_counts(event)).items():
                changes[event.day][name] += sign * count
    for day, counts in changes.items():
        for row in (
            StoreDay.objects.get_or_create(store_id=lane.store_id, day=day)[0],
            LaneDay.objects.get_or_create(lane=lane, day=day)[0],
        ):
            changed = [name for name, count in counts.items() if count and hasattr(row, name)]
            for name in changed:
                setattr(row, name, getattr(row, name) + counts[name])
            row.save(update_fields=changed)


def _picture_counts(event: Event) -> Counts:
    facts = {name: value for name, value in (event.picture or {}).items() if value is not None}
    return facts and facts | {"pictures": 1, "placed": "across" in facts}
