"""Finds items, validates their names, and matches those to kinds."""

from django.db.models import F, Q, QuerySet

from freshlane_hub.catalog.models import Item, ItemQuerySet, Named
from freshlane_hub.chain.models import Store
from freshlane_hub.errors import RefusedError
from freshlane_vision.items import item_key, name_key, name_problem
from freshlane_vision.kinds.lexicon import lexicon
from freshlane_vision.kinds.matching import match_kinds


def name_fields(name: str, group: str | None) -> dict[str, str]:
    """Validate a name and group, and return an item's or listing's `name`, `group` and `key`."""
    for word in (name, group) if group else (name,):
        if problem := name_problem(word):
            raise RefusedError(f"{word!r} cannot be a name: {problem}.")
    return {"name": name, "group": group or "", "key": item_key(name, group)}


def new_item(name: str, group: str | None, *, store: Store | None) -> Item:
    """Return an unsaved item, of the kind that its name plainly says."""
    return Item(store=store, **name_fields(name, group), **kind_fields(name, group))


def kind_fields(name: str, group: str | None) -> dict[str, str]:
    """Return a typed name's `kind` and `variety`. No one would see a guess, so none is made."""
    (match,) = match_kinds([name], [group or ""])
    return (
        {"kind": "", "variety": ""}
        if match.is_guess
        else {"kind": match.kind, "variety": match.variety}
    )


def checked_kind(written: str) -> str:
    """Return the kind that a person named, or refuse one that is not on the list."""
    kind = " ".join(written.lower().split())
    if kind and kind not in lexicon().kinds:
        raise RefusedError(f"{written!r} is not on the list of kinds.")
    return kind


def namesakes_of(name: str, group: str | None, store: Store) -> list[Named]:
    """Return the items that a new name may mean: it is theirs, but for a group that one lacks."""
    key = name_fields(name, group)["key"]
    available = items_available_to(store)
    if store.listings.filter(key=key).exists() or available.filter(key=key).exists():
        return []
    ending = f"/{name_key(name)}"
    same = Q(key=ending) if group else Q(key__endswith=ending)
    listed = store.listings.filter(same)
    return [
        *listed,
        *available.filter(same, merged_into=None).exclude(pk__in=listed.values("item")),
    ]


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
