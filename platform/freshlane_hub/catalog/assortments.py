"""What a store sells now, with its own names and codes."""

from collections.abc import Sequence

from django.db import transaction

from freshlane_hub.catalog.codes import drop_codes_in_use, set_codes, variants_in
from freshlane_hub.catalog.items import items_available_to, kind_fields, name_fields
from freshlane_hub.catalog.models import Code, Item, Listing, Picture
from freshlane_hub.chain.models import Store
from freshlane_hub.chain.stores import lock_store
from freshlane_hub.errors import RefusedError
from freshlane_hub.jobs.requests import request_retrain
from freshlane_vision import items as vision
from freshlane_vision.learning.policy import Change


@transaction.atomic
def list_item(
    *,
    store: Store,
    name: str,
    group: str | None = None,
    share: bool,
    at_till: bool = False,
    codes: Sequence[str] | None = None,
    description: str | None = None,
) -> Listing:
    """Add an item to a store's assortment by its name, creating the item if it is new.

    A new item is shared with the chain if `share` is set, which is only for administrators.
    `at_till` marks a listing that a sale added, which is removed if that sale is withdrawn.
    """
    lock_store(store.pk)
    fields = name_fields(name, group)
    listing = store.listings.filter(key=fields["key"]).first()
    if listing is None:
        item = items_available_to(store).filter(key=fields["key"]).first()
        if item is None:
            owner = None if share else store
            item, _ = Item.objects.get_or_create(
                store=owner, key=fields["key"], defaults=fields | kind_fields(name, group)
            )
        drop_codes_in_use(store, [item.merged_into_id or item.pk])
        listing, _ = store.listings.get_or_create(
            item=item.merged_into or item, defaults={**fields, "added_at_till": at_till}
        )
        request_retrain(store.pk, Change.ASSORTMENT)
    if not at_till:
        keep_listed(listing)
    return revise_listing(listing, codes=codes, description=description)


@transaction.atomic
def list_known_item(*, store: Store, item: Item, at_till: bool = False) -> Listing:
    """Add an existing item to a store's assortment under the item's name, unless it is there."""
    lock_store(store.pk)
    if listing := store.listings.filter(item=item).first():
        return listing if at_till else keep_listed(listing)
    if item.store_id not in (None, store.pk):
        raise RefusedError(f"{item} is another store's own item.")
    if store.listings.filter(key=item.key).exists():
        raise RefusedError(f"{store.name} already sells another item called {item}.")
    request_retrain(store.pk, Change.ASSORTMENT)
    drop_codes_in_use(store, [item.pk])
    return store.listings.create(
        item=item, added_at_till=at_till, **name_fields(item.name, item.group)
    )


def keep_listed(listing: Listing) -> Listing:
    """Make a listing that a sale added the manager's, so that voiding the sale leaves it."""
    if listing.added_at_till:
        listing.added_at_till = False
        listing.save(update_fields=["added_at_till"])
    return listing


def copy_assortment(*, source: Store, target: Store) -> None:
    """Copy a store's listings, with their codes, seasons and pictures, into an empty store."""
    copies = {item.pk: item for item in Item.objects.filter(store=source, listings__store=source)}
    for item in copies.values():
        item.pk, item.store = None, target
    Item.objects.bulk_create(copies.values())
    own_items = {pk: copy.pk for pk, copy in copies.items()}
    listings = list(source.listings.all())
    codes = list(Code.objects.filter(store=source, item__listings__store=source))
    pictures = list(Picture.objects.filter(store=source, item__listings__store=source))
    rows: list[Listing | Code | Picture] = [*listings, *codes, *pictures]
    for row in rows:
        row.pk, row.store, row.item_id = None, target, own_items.get(row.item_id, row.item_id)
    for listing in listings:
        listing.added_at_till = False
    Listing.objects.bulk_create(listings)
    Code.objects.bulk_create(codes)
    Picture.objects.bulk_create(pictures)
    request_retrain(target.pk, Change.ASSORTMENT)


@transaction.atomic
def revise_listing(
    listing: Listing, *, codes: Sequence[str] | None = None, description: str | None = None
) -> Listing:
    """Set a store's own codes or description for an item.

    None leaves a value as it is. An empty value falls back on the shared item's.
    """
    if codes is not None:
        set_codes(item=listing.item, store=listing.store, codes=codes)
    if description is not None:
        request_retrain(listing.store_id, Change.ASSORTMENT)
        listing.description = description
        listing.save(update_fields=["description"])
    return listing


@transaction.atomic
def delist_item(listing: Listing) -> None:
    """Remove an item from an assortment. Its examples are kept, in case it returns."""
    request_retrain(listing.store_id, Change.ASSORTMENT)
    listing.delete()


def assortment_of(store: Store, *, all_seasons: bool = False) -> list[vision.Item]:
    """Return the items that a store sells this season, or in all, as vision takes them."""
    variants = variants_in(store)
    listings = store.listings.all() if all_seasons else store.listings.filter(in_season=True)
    return [
        vision.Item(
            id=str(listing.item_id),
            name=listing.name,
            group=listing.group or None,
            codes=tuple(code.value for code in variants[listing.item_id]),
            details=tuple(code.as_variant() for code in variants[listing.item_id] if code.details),
            kind=listing.item.kind,
            variety=listing.item.variety,
            description=listing.description or listing.item.description,
        )
        for listing in listings.select_related("item")
    ]


def units_sold_in(store: Store) -> dict[str, float]:
    """Return what imported files say that each item sells: the store's own, or else the chain's."""
    for field in ("units_sold", "item__units_sold"):
        if known := store.listings.filter(**{f"{field}__isnull": False}).values_list("item", field):
            return {str(item): units for item, units in known}
    return {}
