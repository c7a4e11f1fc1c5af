"""Pools what stores have learned, so that a new store or item starts from the chain's knowledge."""

from collections import Counter
from datetime import datetime, timedelta

from django.db import transaction
from django.db.models import F, QuerySet, Window
from django.db.models.functions import RowNumber

from freshlane_hub.catalog.models import Listing
from freshlane_hub.chain.models import Store
from freshlane_hub.jobs.requests import note_change
from freshlane_hub.learning.models import Example, Snapshot, Trust
from freshlane_hub.releases.models import Release

EXAMPLES_PER_ITEM = 30
SMALL_CHAIN = 20

_MAX_AGE = timedelta(days=1)
_STAGGER = timedelta(seconds=5)
_KEPT_WHOLE = timedelta(days=1)


def current_snapshot() -> Snapshot | None:
    return Snapshot.objects.order_by("pk").last()


def refresh_snapshot(*, now: datetime) -> None:
    """Daily; and promptly while the chain is small, after an undo, or for a new item."""
    current = current_snapshot()
    if current and not _is_due(current, now):
        return
    sample = _sample()
    before = set(current.examples.values_list("pk", "item", "store")) if current else set()
    if current and sample == before:
        Snapshot.objects.filter(pk=current.pk).update(checked_at=now)
        return

    sources: dict[int, set[int]] = {}
    for _, item_id, store_id in sample ^ before:
        sources.setdefault(item_id, set()).add(store_id)
    listings = Listing.objects.filter(item__in=sources).values_list("store", "item")
    affected = {store_id for store_id, item_id in listings if sources[item_id] != {store_id}}
    with transaction.atomic():
        snapshot = Snapshot.objects.create(built_at=now, checked_at=now)
        snapshot.examples.set([example_id for example_id, _, _ in sample])
        for place, store_id in enumerate(sorted(affected)):
            note_change(store_id, wait=place * _STAGGER)
    old = Snapshot.objects.filter(pk__lt=snapshot.pk, checked_at__lt=now - _KEPT_WHOLE)
    Snapshot.examples.through.objects.filter(snapshot__in=old).delete()


def _is_due(current: Snapshot, now: datetime) -> bool:
    since = current.checked_at
    if now - since > _MAX_AGE or current.examples.filter(withdrawn_at__isnull=False).exists():
        return True
    if not Release.objects.filter(released_at__gte=since).exists():
        return False
    new_items = _eligible().exclude(item__in=current.examples.values("item"))
    return (
        Store.objects.count() <= SMALL_CHAIN
        or new_items.filter(logged_at__gte=since - _MAX_AGE).exists()
    )


def _eligible() -> QuerySet[Example]:
    """Staff's labels of shared items, which their own store has taken into its model."""
    prototypes = Example.objects.filter(prototype__isnull=False, withdrawn_at=None)
    return prototypes.filter(item__store=None).exclude(trust=Trust.SHOPPER)


def _sample() -> set[tuple[int, int, int]]:
    """Example, item and store. Stores take turns, so a large one cannot crowd out the others."""
    turn = Window(RowNumber(), partition_by=[F("item"), F("store")], order_by="-pk")
    ranked = _eligible().annotate(turn=turn).filter(turn__lte=EXAMPLES_PER_ITEM)
    taken: Counter[int] = Counter()
    sample = set()
    for example_id, item_id, store_id in (
        ranked.order_by("turn", "-pk").values_list("pk", "item", "store").iterator()
    ):
        if taken[item_id] < EXAMPLES_PER_ITEM:
            taken[item_id] += 1
            sample.add((example_id, item_id, store_id))
    return sample
