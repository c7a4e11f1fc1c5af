"""Changes to items and their codes."""

from collections.abc import Sequence

from django.db.models import F, Q, QuerySet

from freshlane_hub.catalog.models import Code, Item, ItemQuerySet
from freshlane_hub.chain.models import Store
from freshlane_hub.errors import RefusedError
from freshlane_vision.items import code_key, item_key, name_problem


def named(name: str, group: str | None) -> dict[str, str]:
    """The fields of an item or a listing with this name."""
    for word in (name, group) if group else (name,):
        if problem := name_problem(word):
            raise RefusedError(f"{word!r} cannot be a name: {problem}.")
    return {"name": name, "group": group or "", "key": item_key(name, group)}


def items_open_to(store: Store) -> QuerySet[Item]:
    """The store's own first, then the shared ones."""
    items = Item.objects.filter(Q(store=store) | Q(store=None))
    return items.order_by(F("store").asc(nulls_last=True))


def items_seen_from(stores: QuerySet[Store]) -> ItemQuerySet:
    return Item.objects.filter(Q(store=None) | Q(store__in=stores), merged_into=None)


def items_sold_in(store: Store | None) -> ItemQuerySet:
    """With no store, those that any store may sell."""
    return Item.objects.filter(
        Q(listings__store=store) if store else Q(store=None, merged_into=None)
    )


def set_codes(*, item: Item, store: Store | None, codes: Sequence[str]) -> None:
    values = {code_key(code): code for code in codes}
    taken = Code.objects.filter(store=store, key__in=values).exclude(item=item).first()
    if taken:
        raise RefusedError(f"The code {taken.value} already belongs to {taken.item}.")
    Code.objects.filter(item=item, store=store).delete()
    Code.objects.bulk_create(
        Code(item=item, store=store, value=value, key=key) for key, value in values.items()
    )
