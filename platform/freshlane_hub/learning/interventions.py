"""Withdrawing examples from the log, and finding the interventions that did so."""

from django.db.models import OuterRef, QuerySet, Subquery, Value
from django.db.models.functions import Coalesce
from django.utils import timezone

from freshlane_hub.accounts.models import User
from freshlane_hub.chain.models import Store
from freshlane_hub.learning.models import (
    Example,
    Intervention,
    InterventionKind,
    Prototype,
    ReviewItem,
)


def withdraw(examples: QuerySet[Example], *, by: Intervention | None = None) -> int:
    """Withdraw the examples that are live, and return how many there were.

    They leave the review queue and the item's page at once, and the model at the next retrain.
    """
    live = examples.filter(withdrawn_at=None)
    reason = Subquery(ReviewItem.objects.filter(example=OuterRef("pk")).values("reason"))
    live.update(review_reason=Coalesce(reason, Value("")))
    ReviewItem.objects.filter(example__in=live).delete()
    Prototype.objects.filter(example__in=live).delete()
    return live.update(withdrawn_at=timezone.now(), withdrawn_by=by)


def undos_in(store: Store) -> QuerySet[Intervention]:
    """Return the store's undos that have not been reverted."""
    return store.interventions.filter(kind=InterventionKind.UNDO, reverted_at=None)


def interventions_for(user: User) -> QuerySet[Intervention]:
    """Return the interventions whose stores the user may all see, newest first."""
    return Intervention.objects.exclude(stores__in=user.hidden_stores()).order_by("-pk")
