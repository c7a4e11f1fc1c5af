"""Withdraws all that a store learned from a lane, an operator or a period."""

from datetime import datetime

from django.db import transaction
from django.template.defaultfilters import pluralize
from django.utils import timezone

from freshlane_hub.audit.log import Actor, audit
from freshlane_hub.chain.models import Store
from freshlane_hub.errors import RefusedError
from freshlane_hub.lanes.models import Lane
from freshlane_hub.learning.interventions import withdraw
from freshlane_hub.learning.models import (
    Intervention,
)
from freshlane_hub.use_cases.interventions import delist_if_taught_only_by, lock_for_change


@transaction.atomic
def undo_learning(
    *,
    store: Store,
    by: Actor,
    lane: Lane | None = None,
    operator: str = "",
    since: datetime | None = None,
    until: datetime | None = None,
) -> Intervention:
    """Withdraw all that matches every condition given, here and from the chain's knowledge."""
    if not (lane or operator or since or until):
        raise RefusedError("Say what to undo: a lane, an operator or a period.")
    if lane and lane.store_id != store.pk:
        raise RefusedError("That lane is in another store.")
    until = min(until or timezone.now(), timezone.now())
    if since and since >= until:
        raise RefusedError("The period ends before it begins.")
    lock_for_change([store])
    undo = store.interventions.create(
        by=by.name, lane=lane, operator=operator, since=since, until=until
    )
    count = withdraw(store.examples.filter(undo.scope("seen_at")), by=undo)
    undo.delisted = delist_if_taught_only_by(undo.withdrew.all())
    sources = [
        f"lane {lane}" if lane else "",
        operator and f"operator {operator}",
        f"{store.day_of(since):%d %b %Y} on" if since else "",
    ]
    undo.summary = f"Withdrew {count} photo{pluralize(count)} from " + (
        ", ".join(filter(None, sources)) or f"before {store.day_of(until):%d %b %Y}"
    )
    undo.save(update_fields=["summary", "delisted"])
    audit(f"{undo.summary}.", by=by, stores=[store], undo=undo.pk)
    return undo
