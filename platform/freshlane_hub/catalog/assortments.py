"""What a store sells now, with its own names and codes."""

from collections import defaultdict
from collections.abc import Sequence

from django.db import transaction
from django.db.models import Q

from freshlane_hub.catalog.items import items_open_to, named, set_codes
from freshlane_hub.catalog.models import Code, Item, Listing
from freshlane_hub.chain.models import Store
from freshlane_hub.chain.stores import lock_store
from freshlane_hub.jobs.requests import note_change
from freshlane_vision import items as vision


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
    """Match or add the item, and join it to the assortment.

    A new item is the chain's if `share` is set, which only an administrator may do.
    """
    lock_store(store.pk)
    fields = named(name, group)
    listing = store.listings.filter(key=fields["key"]).first()
    if listing is None:
        item = items_open_to(store).filter(key=fields["key"]).first()
        if item is None:
            owner = None if share else store
            item, _ = Item.objects.get_or_create(store=owner, key=fields["key"], defaults=fields)
        listing, _ = store.listings.get_or_create(
            item=item, defaults={**fields, "added_at_till": at_till}
        )
        note_change(store.pk)
    elif listing.added_at_till and not at_till:
        listing.added_at_till = False
        listing.save(update_fields=["added_at_till"])
    return revise_listing(listing, codes=codes, description=description)


@transaction.atomic
def revise_listing(
    listing: Listing, *, codes: Sequence[str] | None = None, description: str | None = None
) -> Listing:
    """Set the store's own codes or plain words for an item. Empty ones give way to the chain's."""
    if codes is not None or description is not None:
        note_change(listing.store_id)
    if codes is not None:
        set_codes(item=listing.item, store=listing.store, codes=codes)
    if description is not None:
        listing.description = description
        listing.save(update_fields=["description"])
    return listing


@transaction.atomic
def delist_item(listing: Listing) -> None:
    """Its examples stay, so an item that comes back in season is recognised at once."""
    note_change(listing.store_id)
    listing.delete()


def codes_in(store: Store) -> dict[int, list[str]]:
    """Each listed item's codes. Where the store uses a shared code its own way, the store wins."""
    codes = Code.objects.filter(Q(store=store) | Q(store=None), item__listings__store=store)
    own = [code for code in codes if code.store_id]
    own_keys, own_items = {code.key for code in own}, {code.item_id for code in own}
    by_item = defaultdict(list)
    for code in codes:
        if code.store_id or not (code.key in own_keys or code.item_id in own_items):
            by_item[code.item_id].append(code.value)
    return by_item


def assortment_of(store: Store) -> list[vision.Item]:
    codes = codes_in(store)
    return [
        vision.Item(
            id=str(listing.item_id),
            name=listing.name,
            group=listing.group or None,
            codes=tuple(codes[listing.item_id]),
            description=listing.description or listing.item.description,
        )
        for listing in store.listings.select_related("item")
    ]


def namesakes_in(store: Store) -> list[tuple[Listing, Listing]]:
    """Such as Gala and Apple/Gala. Only a person can tell them from Orange and Pepper/Orange."""
    listings = store.listings.all()
    ungrouped = {vision.name_key(one.name): one for one in listings if not one.group}
    return [
        (twin, one)
        for one in listings
        if one.group and (twin := ungrouped.get(vision.name_key(one.name)))
    ]
