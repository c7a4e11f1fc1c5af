"""Adds the items that cashiers name at the till."""

from collections.abc import Sequence

from freshlane_hub.catalog.codes import drop_codes_in_use, variants_of
from freshlane_hub.catalog.items import items_available_to, name_fields, new_item
from freshlane_hub.catalog.models import Code, Item, Listing
from freshlane_hub.chain.models import Store
from freshlane_hub.jobs.requests import request_retrain
from freshlane_vision import items as vision
from freshlane_vision.codes import code_key
from freshlane_vision.learning.policy import Change


def list_till_items(store: Store, wanted: Sequence[vision.Item]) -> None:
    """Add names that the store does not list, in a fixed number of queries. Hold its lock.

    A name that the catalogue has joins as that item. Any other becomes the store's own.
    """
    fields = {(row := name_fields(one.name, one.group))["key"]: row for one in wanted}
    # A till may write a known item as Group/Name. Any other name is kept whole, slash and all.
    as_path = {key: vision.path_key(row["name"]) for key, row in fields.items() if not row["group"]}
    known = items_available_to(store).filter(key__in=[*fields, *as_path.values()])
    # In reverse, so that the store's own item wins over a shared one.
    by_key = {one.key: one for one in known.reverse()}
    items = {key: by_key[key] for key in fields if key in by_key}
    for key, path in as_path.items():
        if key not in items and (item := by_key.get(path)):
            items[key], fields[key] = item, name_fields(item.name, item.group)
    new = [
        new_item(row["name"], row["group"], store=store)
        for key, row in fields.items()
        if key not in items
    ]
    items |= {item.key: item for item in Item.objects.bulk_create(new)}
    ids = {key: item.merged_into_id or item.pk for key, item in items.items()}
    drop_codes_in_use(store, ids.values())
    # A merged name may stand for an item that is already listed.
    Listing.objects.bulk_create(
        [Listing(store=store, item_id=ids[key], added_at_till=True, **fields[key]) for key in ids],
        ignore_conflicts=True,
    )
    added = store.listings.filter(item__in=ids.values(), added_at_till=True)
    uncoded = {item for (_, item), codes in variants_of(added).items() if not codes}
    codes = [
        Code(store=store, item_id=item_id, value=code, key=code_key(code))
        for one in wanted
        if (item_id := ids[vision.item_key(one.name, one.group)]) in uncoded
        for code in one.codes
    ]
    # An item that is no longer sold gives its code up.
    Code.objects.filter(store=store, key__in=[code.key for code in codes]).exclude(
        item__listings__store=store
    ).delete()
    Code.objects.bulk_create(codes, ignore_conflicts=True)
    request_retrain(store.pk, Change.ASSORTMENT)
