"""Takes back a manager's intervention, and holds the steps that all interventions share."""

from collections.abc import Iterable

from django.db import transaction
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from freshlane_hub.audit.log import Actor, audit
from freshlane_hub.catalog.assortments import list_known_item
from freshlane_hub.catalog.models import Item, Listing
from freshlane_hub.chain.models import Store
from freshlane_hub.chain.stores import lock_stores
from freshlane_hub.errors import RefusedError
from freshlane_hub.events.models import Event
from freshlane_hub.jobs.requests import request_retrain
from freshlane_hub.learning.interventions import undos_in, withdraw
from freshlane_hub.learning.models import (
    UNDO_WINDOW,
    Example,
    Intervention,
    InterventionKind,
    ReviewItem,
    Vector,
)
from freshlane_hub.use_cases.true_items import mark_stale, refresh_stale_batch
from freshlane_vision.learning.policy import Change


@transaction.atomic
def revert(intervention: Intervention, *, by: Actor) -> None:
    """Restore what an intervention withdrew, and withdraw what it added.

    What has changed again since, such as a sale that was voided, stays as it now is.
    """
    if timezone.now() - intervention.made_at > UNDO_WINDOW:
        raise RefusedError(
            f"This is more than {UNDO_WINDOW.days} days old, so it cannot be taken back."
        )
    stores = lock_and_queue_retrains(intervention.stores.all())
    in_force = Intervention.objects.filter(pk=intervention.pk, reverted_at=None)
    if not in_force.update(reverted_at=timezone.now()):
        raise RefusedError("This has already been taken back.")
    later = intervention.added.exclude(withdrawn_by=None)
    if later.filter(withdrawn_by__reverted_at=None).exists():
        raise RefusedError("These photos have been dealt with again since. Take that back first.")
    for store in stores:
        mark_stale(events_affected_by(intervention, store))

    withdraw(intervention.added.all())
    for store in stores:
        # Examples that another undo covers stay withdrawn, and become that undo's.
        for undo in undos_in(store):
            covered = intervention.withdrew.filter(undo.covers_examples(), store=store)
            covered.update(withdrawn_by=undo)
        for item in Item.objects.filter(pk__in=intervention.delisted, merged_into=None):
            list_known_item(store=store, item=item, at_till=True)
    restored = _restore(intervention.withdrew.all())
    delist_if_taught_only_by(intervention.added.all())
    for store in stores:
        refresh_stale_batch(store)
    audit(
        f"Took back: {intervention.summary}.",
        by=by,
        stores=stores,
        old={"intervention": intervention.pk},
        new={"photos_restored": restored},
    )


def lock_and_queue_retrains(stores: Iterable[Store]) -> list[Store]:
    """Lock the stores whose examples are about to change, and queue their retrains."""
    locked = lock_stores(store.pk for store in stores)
    for store in locked:
        request_retrain(store.pk, Change.PHOTOS)
    return locked


def events_affected_by(intervention: Intervention, store: Store) -> QuerySet[Event]:
    """Return the store's events whose true item depends on this intervention."""
    touched = Example.objects.filter(Q(withdrawn_by=intervention) | Q(added_by=intervention))
    affected = Q(pk__in=touched.values("event"))
    if intervention.kind == InterventionKind.UNDO:
        affected |= intervention.covers_events()
    return store.events.filter(affected)


def delist_if_taught_only_by(examples: QuerySet[Example]) -> list[int]:
    """Delist the items that joined an assortment with these examples, and return their ids."""
    same = {"store": OuterRef("store"), "item": OuterRef("item")}
    is_still_taught = Exists(Example.objects.filter(**same, withdrawn_at=None))
    listings = Listing.objects.filter(
        Exists(examples.filter(**same)), ~is_still_taught, added_at_till=True
    )
    items = list(listings.values_list("item", flat=True))
    listings.delete()
    return items


def _restore(withdrawn: QuerySet[Example]) -> int:
    """Put examples back in the log and the review queue, unless they have been replaced."""
    # Of two copies of one photo, only the later comes back.
    is_later_copy = Q(withdrawn_by=OuterRef("withdrawn_by"), pk__gt=OuterRef("pk"))
    rivals = Example.objects.filter(Q(withdrawn_at=None) | is_later_copy, store=OuterRef("store"))
    has_vector = Exists(Vector.objects.filter(example=OuterRef("pk")))
    restorable = withdrawn.filter(
        ~Q(crop="") | Q(has_vector) | Q(is_retired=True),
        ~Exists(rivals.filter(event=OuterRef("event"))),
        ~Exists(rivals.exclude(photo_sha256="").filter(photo_sha256=OuterRef("photo_sha256"))),
    )
    queued = restorable.exclude(review_reason="").filter(is_retired=False)
    ReviewItem.objects.bulk_create(
        ReviewItem(example_id=pk, store_id=store, reason=reason)
        for pk, store, reason in queued.values_list("pk", "store", "review_reason")
    )
    return restorable.update(withdrawn_at=None, withdrawn_by=None)
