"""Merges two items, or splits one store's use of a shared item off as an item of its own."""

from django.db import transaction
from django.db.models import Q

from freshlane_hub.audit.log import Actor, audit
from freshlane_hub.catalog.codes import save_variants, variants_for
from freshlane_hub.catalog.items import name_fields
from freshlane_hub.catalog.models import Code, Item, Listing
from freshlane_hub.catalog.pictures import approved_pictures, set_picture
from freshlane_hub.errors import RefusedError
from freshlane_hub.events.models import Event
from freshlane_hub.jobs.requests import request_retrain
from freshlane_hub.learning.models import Example, Prototype
from freshlane_hub.learning.snapshots import expire_snapshot
from freshlane_hub.use_cases.true_items import refresh_truth
from freshlane_vision.learning.policy import Change


@transaction.atomic
def merge_items(*, source: Item, target: Item, by: Actor) -> None:
    """Make one item of two, with the sales and photos of both.

    Stores keep their names and every code. One that sold both keeps the target's name.
    """
    if source == target or source.merged_into_id or target.merged_into_id:
        raise RefusedError("Choose two different items that have not been merged away.")
    if target.store_id not in (None, source.store_id):
        raise RefusedError(f"{target} is one store's own, so it cannot stand in for {source}.")
    listings = Listing.objects.filter(item__in=[source, target]).select_related("store")
    if source.store_id:
        # The others hear of it through the snapshot, and their gates.
        listings = listings.filter(store=source.store_id)
    stores = sorted({listing.store for listing in listings}, key=lambda store: store.pk)
    for store in stores:
        request_retrain(store.pk, Change.ASSORTMENT)

    # A store's own codes replace the shared ones, so there the two lists are joined by hand.
    own_codes = Code.objects.filter(item__in=[source, target], store__isnull=False)
    joined = {
        store: variants_for(target, store) + variants_for(source, store)
        for store in stores
        if own_codes.filter(store=store).exists()
    }
    Code.objects.filter(item=source).update(item=target)
    for store, variants in joined.items():
        save_variants(item=target, store=store, variants=variants)
    for picture in source.pictures.all():
        if not target.pictures.filter(store=picture.store).exists():
            set_picture(item=target, store=picture.store, jpeg=bytes(picture.jpeg))
    sells_target = Listing.objects.filter(item=target).values("store")
    source.listings.filter(store__in=sells_target).delete()
    source.listings.update(item=target)
    _repoint(Q(), source, target)
    for store in stores:
        # Where the lane took one of the two for the other, it was right after all.
        confused = Q(is_right=False, true_item=target) | Q(is_correction=True, item=target)
        refresh_truth(store, Event.objects.filter(confused, first_choice=target))
    Item.objects.filter(Q(pk=source.pk) | Q(merged_into=source)).update(merged_into=target)
    audit(
        f"Merged {source} into {target}.",
        by=by,
        stores=[source.store],
        old={"item": source.pk},
        new={"item": target.pk},
    )


@transaction.atomic
def keep_apart(listing: Listing, *, by: Actor) -> Item:
    """Give a store an item of its own in place of a shared one. Its sales and photos go with it.

    This is for a store that sells something else under a shared name.
    """
    store, shared = listing.store, listing.item
    if shared.store_id:
        raise RefusedError(f"{listing} is already this store's own.")
    # Other stores may have learned the shared item from these photos.
    is_pooled = store.examples.filter(item=shared, snapshots__isnull=False).exists()
    selling = shared.listings.filter(Q() if is_pooled else Q(store=store)).order_by("store_id")
    for store_id in selling.values_list("store", flat=True):
        request_retrain(store_id, Change.ASSORTMENT)
    variants, picture = (
        variants_for(shared, store),
        approved_pictures(store).filter(item=shared).first(),
    )
    own, _ = Item.objects.update_or_create(
        store=store,
        key=listing.key,
        defaults={
            **name_fields(listing.name, listing.group),
            "description": shared.description,
            "kind": shared.kind,
            "variety": shared.variety,
            "merged_into": None,
        },
    )
    Code.objects.filter(store=store, item=shared).delete()
    save_variants(item=own, store=store, variants=variants)
    set_picture(item=own, store=store, jpeg=bytes(picture.jpeg) if picture else None)
    listing.item = own
    listing.save(update_fields=["item"])
    _repoint(Q(store=store), shared, own)
    audit(
        f"{store.name} now keeps its {listing} apart.",
        by=by,
        stores=[store],
        old={"item": shared.pk},
        new={"item": own.pk},
    )
    return own


def _repoint(where: Q, old: Item, new: Item) -> None:
    """Move the selected sales and photos from one item to another."""
    for field in ("first_choice", "true_item"):
        Event.objects.filter(where, **{field: old}).update(**{field: new})
    for model in (Event, Example, Prototype):
        model.objects.filter(where, item=old).update(item=new)
    Prototype.objects.filter(where, resembles=old).update(resembles=new)
    Prototype.objects.filter(where, item=new, resembles=new).update(
        resembles=None, mislabel_score=0
    )
    corrections = Example.objects.filter(where, in_place_of=str(old.pk))
    corrections.update(in_place_of=str(new.pk))
    # A correction from one of the two to the other no longer corrects anything.
    Example.objects.filter(where, item=new, in_place_of=str(new.pk)).update(in_place_of="")
    expire_snapshot()
