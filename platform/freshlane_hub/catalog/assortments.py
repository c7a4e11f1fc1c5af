"""What a store sells now, with its own names and codes."""

from collections import defaultdict
from collections.abc import Collection, Sequence

from django.db import transaction
from django.db.models import F, Q

from freshlane_hub.catalog.items import items_available_to, name_fields, set_codes
from freshlane_hub.catalog.models import Code, Item, Listing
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
            item, _ = Item.objects.get_or_create(store=owner, key=fields["key"], defaults=fields)
        listing, _ = store.listings.get_or_create(
            item=item.merged_into or item, defaults={**fields, "added_at_till": at_till}
        )
        request_retrain(store.pk, Change.ASSORTMENT)
    elif listing.added_at_till and not at_till:
        listing.added_at_till = False
        listing.save(update_fields=["added_at_till"])
    return revise_listing(listing, codes=codes, description=description)


@transaction.atomic
def list_known_item(*, store: Store, item: Item, at_till: bool = False) -> Listing:
    """Add an existing item to a store's assortment under the item's name, unless it is there."""
    lock_store(store.pk)
    if listing := store.listings.filter(item=item).first():
        return listing
    if item.store_id not in (None, store.pk):
        raise RefusedError(f"{item} is another store's own item.")
    if store.listings.filter(key=item.key).exists():
        raise RefusedError(f"{store.name} already sells another item called {item}.")
    request_retrain(store.pk, Change.ASSORTMENT)
    return store.listings.create(
        item=item, added_at_till=at_till, **name_fields(item.name, item.group)
    )


def copy_assortment(*, source: Store, target: Store) -> None:
    """Copy a store's listings, with their names, codes and seasons, into a store that has none."""
    own_items = {}
    for item in Item.objects.filter(store=source, listings__store=source):
        fields = name_fields(item.name, item.group)
        own_items[item.pk] = Item.objects.create(
            store=target, description=item.description, **fields
        ).pk
    listings = list(source.listings.all())
    codes = list(Code.objects.filter(store=source, item__listings__store=source))
    rows: list[Listing | Code] = [*listings, *codes]
    for row in rows:
        row.pk, row.store, row.item_id = None, target, own_items.get(row.item_id, row.item_id)
    for listing in listings:
        listing.added_at_till = False
    Listing.objects.bulk_create(listings)
    Code.objects.bulk_create(codes)
    request_retrain(target.pk, Change.ASSORTMENT)


@transaction.atomic
def revise_listing(
    listing: Listing, *, codes: Sequence[str] | None = None, description: str | None = None
) -> Listing:
    """Set a store's own codes or description for an item.

    None leaves a value as it is. An empty value falls back on the shared item's.
    """
    if codes is not None or description is not None:
        request_retrain(listing.store_id, Change.ASSORTMENT)
    if codes is not None:
        set_codes(item=listing.item, store=listing.store, codes=codes)
    if description is not None:
        listing.description = description
        listing.save(update_fields=["description"])
    return listing


@transaction.atomic
def delist_item(listing: Listing) -> None:
    """Remove an item from an assortment. Its examples are kept, in case it returns."""
    request_retrain(listing.store_id, Change.ASSORTMENT)
    listing.delete()


def codes_in(store: Store) -> dict[int, list[str]]:
    """Return the codes of each item that the store lists, by item id."""
    listed = list(store.listings.order_by().values_list("store", "item"))
    return defaultdict(list, {item: codes for (_, item), codes in codes_of(listed).items()})


def codes_of(listed: Collection[tuple[int, int]]) -> dict[tuple[int, int], list[str]]:
    """Return the codes in force for each (store id, item id) pair.

    These are the store's own codes for the item if it has any. Otherwise they are the shared ones,
    less those that the store uses for another item.
    """
    stores, items = {store for store, _ in listed}, {item for _, item in listed}
    shared = Code.objects.filter(store=None, item__in=items)
    relevant = Q(item__in=items) | Q(key__in=shared.values("key"))
    own = Code.objects.filter(relevant, store__in=stores, item__listings__store=F("store"))
    codes: dict[tuple[int | None, int], list[tuple[str, str]]] = defaultdict(list)
    own_keys = set()
    for rows in (shared, own):
        for store, item, key, value in rows.values_list("store", "item", "key", "value"):
            codes[store, item].append((key, value))
            own_keys.add((store, key))
    return {
        (store, item): [value for _, value in codes[store, item]]
        or [value for key, value in codes[None, item] if (store, key) not in own_keys]
        for store, item in listed
    }


def assortment_of(store: Store, *, all_seasons: bool = False) -> list[vision.Item]:
    """Return the items that a store sells this season, or in all, as vision takes them."""
    codes = codes_in(store)
    listings = store.listings.all() if all_seasons else store.listings.filter(in_season=True)
    return [
        vision.Item(
            id=str(listing.item_id),
            name=listing.name,
            group=listing.group or None,
            codes=tuple(codes[listing.item_id]),
            description=listing.description or listing.item.description,
        )
        for listing in listings.select_related("item")
    ]
