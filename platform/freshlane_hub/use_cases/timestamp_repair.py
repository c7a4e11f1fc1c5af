"""Moves what the hub stamped while its clock was wrong to the time when it came right again.

It finds the timestamps through Django's registry, so a new model needs nothing added here.
"""

import copy
import logging
from collections.abc import Callable, Iterator
from datetime import datetime, timedelta

from django.apps import apps
from django.db.models import DateTimeField, F, IntegerField, Max, Model, Q

from freshlane_hub.chain.stores import lock_stores
from freshlane_hub.clock.models import MAX_GAP, UntrustedPeriod
from freshlane_hub.events.models import Event
from freshlane_hub.figures.counting import recount
from freshlane_hub.figures.models import LaneDay, StoreDay
from freshlane_hub.releases.models import Release, TrainedModel

logger = logging.getLogger(__name__)

# A smaller step back may be the fix of a fast clock, and a night's downtime would pass for its end.
_LEAST_LAG_REPAIRED = timedelta(days=1)

Selector = Callable[[type[Model], str], Q]
"""Given a model and one of its timestamp fields, selects the rows in which that is wrong."""


def repair_timestamps(*, agreed_at: datetime, now: datetime) -> None:
    """After a step of the wall clock, repair the untrusted periods that it shows to be wrong.

    `agreed_at` is the last reading at which the wall clock matched the trusted time. Nothing is
    repaired while `now` is before that, since `now` may then be wrong itself.
    """
    if now < agreed_at - MAX_GAP:
        return
    periods = UntrustedPeriod.objects.order_by("pk")
    for period in periods.filter(end__lt=agreed_at - _LEAST_LAG_REPAIRED):
        _repair_past(period, now)
        period.delete()
    ahead = list(periods.filter(start__gt=now))
    if ahead:
        start, end = min(one.start for one in ahead), max(one.end or now for one in ahead)
        # Repair only if these periods are further from `now` than they are long. Otherwise they
        # may be the real uptime of a hub that is often switched off, and `now` may be wrong.
        if start - now > end - start:
            _repair_future(start, end, ahead[0].last_ids, now)
            periods.filter(start__gt=now).delete()


def highest_ids() -> dict[str, int]:
    """Return each model's highest id, by which rows that are written later can be identified."""
    return {
        model._meta.label: model._base_manager.aggregate(last=Max("pk", default=0))["last"]
        for model, _ in _timestamp_fields()
        if isinstance(model._meta.pk, IntegerField)
    }


def _repair_future(start: datetime, end: datetime, last_ids: dict[str, int], now: datetime) -> None:
    """Move back every timestamp from `start` on, deadlines such as a token's included."""
    since = max(start - MAX_GAP, now)
    _shift(lambda model, field: Q((f"{field}__gt", since)), now - end, last_ids)
    # Recounting has emptied these. A store's day may be one ahead of UTC's.
    for days in (StoreDay.objects, LaneDay.objects):
        days.filter(day__gt=now.date() + timedelta(days=1), weighings=0).delete()


def _repair_past(period: UntrustedPeriod, now: datetime) -> None:
    """Move forward what was stamped in the period. Ids tell it from rows that are truly as old."""
    end = period.end or now

    def select(model: type[Model], field: str) -> Q:
        within = Q((f"{field}__range", (period.start - MAX_GAP, end + MAX_GAP)))
        if field == "withdrawn_at":
            # An old example may have been withdrawn in the period, and must keep its crop.
            return within
        # A TrainedModel's id is a hash, so its release's id stands in.
        numbered, path = (Release, "releases") if model is TrainedModel else (model, "pk")
        last_id = period.last_ids.get(numbered._meta.label)
        return Q(pk__in=[]) if last_id is None else within & Q((f"{path}__gt", last_id))

    _shift(select, now - end, period.last_ids)


def _shift(select: Selector, by: timedelta, last_ids: dict[str, int]) -> None:
    """Add `by` to the selected timestamps, and count the events that move on their new days."""
    # Events are too many to scan, and their times are only ever written with the row.
    new_events = Event.objects.filter(pk__gt=last_ids.get(Event._meta.label, 0))
    moving = new_events.filter(select(Event, "occurred_at"))
    stores = lock_stores(moving.values_list("store", flat=True).distinct())
    for store in stores:
        events = list(moving.filter(store=store))
        moved = [copy.copy(event) for event in events]
        for event in moved:
            event.day = store.day_of(event.occurred_at + by)
        Event.objects.bulk_update(moved, ["day"], batch_size=200)
        recount(added=moved, removed=events)

    count = 0
    for model, fields in _timestamp_fields():
        rows = new_events if model is Event else model._base_manager.all()
        for field in fields:
            count += rows.filter(select(model, field)).update(**{field: F(field) + by})
    logger.warning("The clock had jumped, so %d timestamps were moved by %s.", count, by)


def _timestamp_fields() -> Iterator[tuple[type[Model], list[str]]]:
    for model in apps.get_models():
        fields = [one.name for one in model._meta.fields if isinstance(one, DateTimeField)]
        if fields and model._meta.app_label != "clock":
            yield model, fields
