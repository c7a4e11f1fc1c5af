"""Reads recent sales: a store's one by one, and the chain's as a count for each item."""

from datetime import datetime, timedelta

from django.db.models import Count, Max, Q

from freshlane_hub.chain.models import Store
from freshlane_hub.events.models import Event
from freshlane_vision.learning.sales import MAX_SALES, RecentSale

_WINDOW = timedelta(days=30)
_MAX_CHAIN_SALES = 200_000


def read_sales(store: Store, *, descriptor: str, now: datetime) -> list[RecentSale]:
    """Return the store's newest sales, oldest first."""
    # A sale whose truth is unknown is left out whole, or it would dilute the rate of errors.
    counted = Q(true_item__isnull=False) | Q(chosen_by="", is_void=False)
    recent = store.events.filter(counted, occurred_at__gt=now - _WINDOW).order_by("-pk")
    rows = recent.values_list(
        "true_item",
        "first_choice",
        "is_right",
        "is_reviewed",
        "chosen_by",
        "is_plausible",
        "weight_g",
        "quantity",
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
            item=str(row.true_item) if row.true_item else None,
            # A manager's verdict counts as a careful cashier's pick.
            by="cashier" if row.is_reviewed else row.chosen_by,
            in_place_of=str(row.first_choice) if row.is_right is False else None,
            is_plausible=row.is_reviewed or row.is_plausible,
            weight_g=row.weight_g,
            quantity=row.quantity,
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
    sold = Event.objects.filter(
        Q(is_plausible=True) | Q(is_reviewed=True),
        pk__gt=last - _MAX_CHAIN_SALES,
        occurred_at__gt=now - _WINDOW,
        true_item__isnull=False,
        true_item__store=None,
    )
    return {str(item): count for item, count in sold.values_list("true_item").annotate(Count("pk"))}
