"""Withdraws all that a store learned from a lane, an operator or a period."""

from dataclasses import dataclass
from datetime import datetime
from zoneinfo import ZoneInfo

from django.db import transaction
from django.template.defaultfilters import pluralize
from django.utils import timezone

from freshlane_hub.audit.log import Actor, audit
from freshlane_hub.chain.models import Store
from freshlane_hub.errors import RefusedError
from freshlane_hub.lanes.models import Lane
from freshlane_hub.learning.interventions import withdraw
from freshlane_hub.learning.models import Intervention, InterventionKind
from freshlane_hub.learning.operators import find_operator
from freshlane_hub.use_cases.interventions import (
    delist_if_taught_only_by,
    events_affected_by,
    lock_and_queue_retrains,
)
from freshlane_hub.use_cases.true_items import refresh_truth


@dataclass(frozen=True)
class UndoPreview:
    photos: int
    weighings: int
    """The checked or corrected weighings that would no longer count in the store's rates."""
    summary: str


def plan_undo(
    *,
    store: Store,
    lane: Lane | None = None,
    operator: str = "",
    since: datetime | None = None,
    until: datetime | None = None,
) -> Intervention:
    """Return an unsaved undo of all that meets every one of these conditions."""
    if not (lane or operator or since or until):
        raise RefusedError("Say what to undo: a lane, an operator or a period.")
    if lane and lane.store_id != store.pk:
        raise RefusedError("That lane is in another store.")
    until = min(until or timezone.now(), timezone.now())
    if since and since >= until:
        raise RefusedError("The period ends before it begins.")
    operator = operator and find_operator(store, operator)
    return Intervention(
        kind=InterventionKind.UNDO, lane=lane, operator=operator, since=since, until=until
    )


def preview_undo(store: Store, undo: Intervention) -> UndoPreview:
    """Count what a planned undo would withdraw, and change nothing."""
    photos = store.examples.filter(undo.covers_examples(), withdrawn_at=None).count()
    scored = store.events.filter(undo.covers_events(), is_right__isnull=False)
    weighings = scored.filter(is_reviewed=False).exclude(check_reason="").count()
    summary = (
        f"This withdraws {_in_words(store, undo, photos)}. "
        f"{weighings} checked weighing{pluralize(weighings)} will no longer count in the rates."
    )
    return UndoPreview(photos, weighings, summary)


@transaction.atomic
def undo_learning(store: Store, undo: Intervention, *, by: Actor) -> Intervention:
    """Carry out a planned undo. The other stores follow at the chain's next snapshot."""
    lock_and_queue_retrains([store])
    undo.by = by.name
    undo.save()
    undo.stores.set([store])
    photos = withdraw(store.examples.filter(undo.covers_examples()), by=undo)
    undo.delisted = delist_if_taught_only_by(undo.withdrew.all())
    undo.summary = f"Withdrew {_in_words(store, undo, photos)}"
    undo.save(update_fields=["summary", "delisted"])
    refresh_truth(store, events_affected_by(undo, store))
    audit(
        f"{undo.summary}.",
        by=by,
        stores=[store],
        old={"photos": photos},
        new={"photos": 0},
        undo=undo.pk,
    )
    return undo


def _in_words(store: Store, undo: Intervention, photos: int) -> str:
    """Return a phrase such as "3 photos taught by operator 7, from the start until ..."."""
    since, until = (
        f"{at.astimezone(ZoneInfo(store.time_zone)):%d %b %Y, %H:%M}" if at else "the start"
        for at in (undo.since, undo.until)
    )
    operator = f" by operator {undo.operator}" if undo.operator else ""
    lane = f" at {undo.lane.name}" if undo.lane else ""
    return f"{photos} photo{pluralize(photos)} taught{operator}{lane}, from {since} until {until}"
