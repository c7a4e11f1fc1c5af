"""Adds the items that cashiers name at the till."""

from collections.abc import Sequence

from freshlane_hub.catalog.items import items_available_to, name_fields
from freshlane_hub.catalog.models import Code, Item, Listing
from freshlane_hub.chain.models import Store
from freshlane_hub.jobs.requests import request_retrain
from freshlane_vision import items as vision
from freshlane_vision.learning.policy import Change


def list_till_items(store: Store, wanted: Sequence[vision.Item]) -> None:
    """Add names that the store does not list, in a fixed number of queries. Hold its lock.

    A name that the catalogue has joins as that item. Any other becomes the store's own.
    """
    fields = {(row := name_fields(one.name, one.group))["key"]: row for one in wanted}
    # In reverse, so that the store's own item wins over a shared one.
    items = {one.key: one for one in items_available_to(store).filter(key__in=fields).reverse()}
    new = [Item(store=store, **row) for key, row in fields.items() if key not in items]
    items |= {item.key: item for item in Item.objects.bulk_create(new)}
    ids = {key: item.merged_into_id or item.pk for key, item in items.items()}
    # A merged name may stand for an item that is already listed.
    Listing.objects.bulk_create(
        [Listing(store=store, item_id=ids[key], added_at_till=True, **fields[key]) for key in ids],
        ignore_conflicts=True,
    )
    added = store.listings.filter(item__in=ids.values(), added_at_till=True)
    uncoded = set(added.filter(item__codes=None).values_list("item", flat=True))
    Code.objects.bulk_create(
        [
            Code(store=store, item_id=item, value=code, key=vision.code_key(code))
            for one in wanted
            if (item := ids[vision.item_key(one.name, one.group)]) in uncoded
            for code in one.codes
        ],
        ignore_conflicts=True,
    )
    request_retrain(store.pk, Change.ASSORTMENT)
