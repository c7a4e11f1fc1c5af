"""Takes back a review or an undo, and holds the steps that the two share."""

from collections.abc import Iterable

from django.db import transaction
from django.db.models import Exists, OuterRef, QuerySet
from django.utils import timezone

from freshlane_hub.audit.log import Actor, audit
from freshlane_hub.catalog.assortments import list_known_item
from freshlane_hub.catalog.models import Item, Listing
from freshlane_hub.chain.models import Store
from freshlane_hub.errors import RefusedError
from freshlane_hub.jobs.requests import request_retrain
from freshlane_hub.learning.interventions import undos_in, withdraw
from freshlane_hub.learning.models import (
    UNDO_WINDOW,
    Example,
    Intervention,
    ReviewItem,
)
from freshlane_vision.learning.policy import Change


@transaction.atomic
def revert(intervention: Intervention, *, by: Actor) -> None:
    """What has changed again since, such as a sale that was voided, stays as it now is."""
    if timezone.now() - intervention.made_at > UNDO_WINDOW:
        raise RefusedError(
            f"This is more than {UNDO_WINDOW.days} days old, so it cannot be taken back."
        )
    lock_for_change(intervention.stores.all())
    standing = Intervention.objects.filter(pk=intervention.pk, reverted_at=None)
    if not standing.update(reverted_at=timezone.now()):
        raise RefusedError("This has already been undone.")
    later = intervention.added.exclude(withdrawn_by=None)
    if later.filter(withdrawn_by__reverted_at=None).exists():
        raise RefusedError("These photos have been dealt with again since. Undo that first.")
    withdraw(intervention.added.all())
    live = Example.objects.filter(withdrawn_at=None, store=OuterRef("store"))
    restorable = intervention.withdrew.filter(
        ~Exists(live.filter(event=OuterRef("event"))),
        ~Exists(live.exclude(photo_sha256="").filter(photo_sha256=OuterRef("photo_sha256"))),
    )
    for store in intervention.stores.all():
        for undo in undos_in(store):
            intervention.withdrew.filter(undo.scope("seen_at"), store=store).update(
                withdrawn_by=undo
            )
        for item in Item.objects.filter(pk__in=intervention.delisted, merged_into=None):
            list_known_item(store=store, item=item, at_till=True)
    restored = list(restorable.values_list("pk", "store", "review_reason"))
    restorable.update(withdrawn_at=None, withdrawn_by=None)
    ReviewItem.objects.bulk_create(
        ReviewItem(example_id=pk, store_id=store, reason=reason)
        for pk, store, reason in restored
        if reason
    )
    delist_if_taught_only_by(intervention.added.all())
    audit(f"Took back: {intervention.summary}.", by=by, stores=intervention.stores.all())


def delist_if_taught_only_by(examples: QuerySet[Example]) -> list[int]:
    """An item that joined an assortment with these examples leaves it with them."""
    same = {"store": OuterRef("store"), "item": OuterRef("item")}
    is_still_taught = Exists(Example.objects.filter(**same, withdrawn_at=None))
    listings = Listing.objects.filter(
        Exists(examples.filter(**same)), ~is_still_taught, added_at_till=True
    )
    items = list(listings.values_list("item", flat=True))
    listings.delete()
    return items


def lock_for_change(stores: Iterable[Store]) -> list[Store]:
    """Locks them, in one order so that two managers cannot deadlock."""
    ordered = sorted(stores, key=lambda store: store.pk)
    for store in ordered:
        request_retrain(store.pk, Change.PHOTOS)
    return ordered
