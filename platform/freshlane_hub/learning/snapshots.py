"""Pools what stores have learned, so that a new store or item starts from the chain's knowledge."""

from collections import Counter, defaultdict
from datetime import datetime, timedelta

from django.db import transaction
from django.db.models import F, Q, QuerySet, Window
from django.db.models.functions import RowNumber

from freshlane_hub.catalog.models import Listing
from freshlane_hub.chain.models import Store
from freshlane_hub.jobs.requests import request_retrain
from freshlane_hub.learning.models import Example, Snapshot, Trust
from freshlane_hub.learning.sales import count_chain_sales
from freshlane_vision.learning.policy import Change

EXAMPLES_PER_ITEM = 30
SMALL_CHAIN = 20

_MAX_AGE = timedelta(days=1)
_STAGGER = timedelta(seconds=5)
_KEPT_WHOLE = timedelta(days=1)


def current_snapshot() -> Snapshot | None:
    return Snapshot.objects.order_by("pk").last()


def refresh_snapshot(*, now: datetime) -> None:
    """Build a new snapshot if one is due, and queue staggered retrains of the stores it affects.

    One is due daily. It is due sooner while the chain is small, after an undo or a merge, and when
    an item that the snapshot lacks gets photos.
    """
    current = current_snapshot()
    if current and not _is_due(current, now):
        return
    sample, sales = _sample(), count_chain_sales(now=now)
    before = set(current.examples.values_list("pk", "item", "store")) if current else set()
    if current and sample == before and sales == current.sales:
        Snapshot.objects.filter(pk=current.pk).update(checked_at=now)
        return

    sources: dict[int, set[int]] = {}
    for _, item_id, store_id in sample ^ before:
        sources.setdefault(item_id, set()).add(store_id)
    listings = Listing.objects.filter(item__in=sources, store__closed_at=None)
    affected = {
        store_id
        for store_id, item_id in listings.values_list("store", "item").iterator()
        if sources[item_id] != {store_id}
    }
    with transaction.atomic():
        snapshot = Snapshot.objects.create(sales=sales, built_at=now, checked_at=now)
        snapshot.examples.set([example_id for example_id, _, _ in sample])
        for place, store_id in enumerate(sorted(affected)):
            request_retrain(store_id, Change.SNAPSHOT, wait=place * _STAGGER)
    old = Snapshot.objects.filter(pk__lt=snapshot.pk, checked_at__lt=now - _KEPT_WHOLE)
    Snapshot.examples.through.objects.filter(snapshot__in=old).delete()


def expire_snapshot() -> None:
    """Make the next `refresh_snapshot` build a new one."""
    if current := current_snapshot():
        Snapshot.objects.filter(pk=current.pk).update(checked_at=F("checked_at") - 2 * _MAX_AGE)


def _is_due(current: Snapshot, now: datetime) -> bool:
    since = current.checked_at
    if abs(now - since) > _MAX_AGE or current.examples.filter(withdrawn_at__isnull=False).exists():
        return True
    if not Store.objects.filter(release__released_at__gte=since).exists():
        return False
    new_items = _eligible().exclude(item__in=current.examples.values("item"))
    return (
        Store.objects.count() <= SMALL_CHAIN
        or new_items.filter(logged_at__gte=since - _MAX_AGE).exists()
    )


def _eligible() -> QuerySet[Example]:
    """Return staff's examples of shared items that are prototypes in their own stores."""
    prototypes = Example.objects.filter(prototype__isnull=False, withdrawn_at=None)
    # One person's correction that looks more like another item is too likely a slip to share.
    likely_mislabelled = Q(
        is_correction=True, prototype__mislabel_score__gt=0, prototype__uses__lte=1
    )
    return prototypes.filter(item__store=None).exclude(Q(trust=Trust.SHOPPER) | likely_mislabelled)


def _sample() -> set[tuple[int, int, int]]:
    """Choose a snapshot's examples, as (example, item, store) ids.

    Stores take turns, so a large one cannot crowd out the others.
    """
    rank = Window(RowNumber(), partition_by=[F("item"), F("store")], order_by="-pk")
    ranked = _eligible().annotate(rank=rank).filter(rank__lte=EXAMPLES_PER_ITEM)
    taken: Counter[int] = Counter()
    sources: dict[int, set[int]] = defaultdict(set)
    sample = set()
    for example_id, item_id, store_id, place in (
        ranked.order_by("rank", "-pk").values_list("pk", "item", "store", "rank").iterator()
    ):
        # Where there is a second source, no store gives more than half.
        has_room = len(sources[item_id]) < 2 or place <= EXAMPLES_PER_ITEM // 2
        if taken[item_id] < EXAMPLES_PER_ITEM and has_room:
            taken[item_id] += 1
            sources[item_id].add(store_id)
            sample.add((example_id, item_id, store_id))
    return sample
