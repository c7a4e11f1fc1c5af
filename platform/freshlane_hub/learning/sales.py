"""Reads recent sales: a store's one by one, and the chain's as a count for each item."""

from datetime import datetime, timedelta

from django.db.models import Count, Max, QuerySet
from django.db.models.fields.json import KT

from freshlane_hub.chain.models import Store
from freshlane_hub.events.models import Event
from freshlane_hub.learning.models import Intervention
from freshlane_vision.learning.sales import MAX_SALES, RecentSale

_WINDOW = timedelta(days=30)
_MAX_CHAIN_SALES = 200_000


def read_sales(store: Store, *, descriptor: str, now: datetime) -> list[RecentSale]:
    """Return the store's newest sales, oldest first."""
    recent = _standing(store.events.all(), store.interventions.all(), now).order_by("-pk")
    rows = recent.annotate(first_choice=KT("candidates__0__item_id")).values_list(
        "item",
        "chosen_by",
        "is_correction",
        "first_choice",
        "is_plausible",
        "confidence",
        "check_reason",
        "check_probability",
        "model",
        named=True,
    )[:MAX_SALES]
    answered_by = store.trained_models.filter(pk__in={row.model for row in rows})
    models = set(answered_by.filter(descriptor=descriptor).values_list("pk", flat=True))
    return [
        RecentSale(
            item=str(row.item) if row.item else None,
            by=row.chosen_by,
            in_place_of=str(row.first_choice) if row.is_correction else None,
            is_plausible=row.is_plausible,
            confidence=row.confidence,
            check_reason=row.check_reason,
            check_probability=row.check_probability,
            by_this_descriptor=row.model in models,
        )
        for row in reversed(rows)
    ]


def count_chain_sales(*, now: datetime) -> dict[str, int]:
    """Count each shared item among the chain's newest sales."""
    last = Event.objects.aggregate(last=Max("pk"))["last"] or 0
    newest = Event.objects.filter(pk__gt=last - _MAX_CHAIN_SALES, is_plausible=True)
    sold = _standing(newest, Intervention.objects.all(), now).filter(
        item__isnull=False, item__store=None
    )
    return {str(item): count for item, count in sold.values_list("item").annotate(Count("pk"))}


def _standing(
    events: QuerySet[Event], interventions: QuerySet[Intervention], now: datetime
) -> QuerySet[Event]:
    """Keep the events that are recent, and neither voided nor undone."""
    events = events.filter(occurred_at__gt=now - _WINDOW, is_void=False)
    undos = interventions.filter(until__gt=now - _WINDOW, reverted_at=None)
    for undo in undos.prefetch_related("stores"):
        events = events.exclude(undo.scope("occurred_at"), store__in=list(undo.stores.all()))
    return events
