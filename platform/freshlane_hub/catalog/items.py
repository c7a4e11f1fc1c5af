"""Finds items, validates their names, and sets their codes."""

from collections.abc import Sequence

from django.db.models import F, Q, QuerySet

from freshlane_hub.catalog.models import Code, Item, ItemQuerySet
from freshlane_hub.chain.models import Store
from freshlane_hub.errors import RefusedError
from freshlane_vision.items import code_key, item_key, name_problem


def name_fields(name: str, group: str | None) -> dict[str, str]:
    """Validate a name and group, and return an item's or listing's `name`, `group` and `key`."""
    for word in (name, group) if group else (name,):
        if problem := name_problem(word):
            raise RefusedError(f"{word!r} cannot be a name: {problem}.")
    return {"name": name, "group": group or "", "key": item_key(name, group)}


def items_available_to(store: Store) -> QuerySet[Item]:
    """Return the items that a store may list: its own first, then the shared ones."""
    items = Item.objects.filter(Q(store=store) | Q(store=None))
    return items.order_by(F("store").asc(nulls_last=True))


def visible_items(stores: QuerySet[Store]) -> ItemQuerySet:
    """Return the shared items and these stores' own, except those that were merged into others."""
    return Item.objects.filter(Q(store=None) | Q(store__in=stores), merged_into=None)


def items_sold_in(store: Store | None) -> ItemQuerySet:
    """Return the items that a store lists or, with no store, the shared ones."""
    return Item.objects.filter(
        Q(listings__store=store) if store else Q(store=None, merged_into=None)
    )


def set_codes(*, item: Item, store: Store | None, codes: Sequence[str]) -> None:
    """Replace an item's codes in one store or, with no store, its shared codes."""
    values = {code_key(code): code for code in codes}
    taken = Code.objects.filter(store=store, key__in=values).exclude(item=item).first()
    if taken:
        raise RefusedError(f"The code {taken.value} already belongs to {taken.item}.")
    Code.objects.filter(item=item, store=store).delete()
    Code.objects.bulk_create(
        Code(item=item, store=store, value=value, key=key) for key, value in values.items()
    )
