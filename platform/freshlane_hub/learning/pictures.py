"""Chooses the photo that illustrates an item, from the stores that the viewer may see."""

from collections.abc import Sequence
from typing import Any

from django.db.models import OuterRef, QuerySet, Subquery

from freshlane_hub.catalog.models import Item
from freshlane_hub.chain.models import Store
from freshlane_hub.learning.models import Prototype, Trust


def pictures_of(
    items: Sequence[int] | QuerySet[Any],
    stores: QuerySet[Store] | Sequence[Store],
    *,
    shared_only: bool = False,
) -> dict[int, int]:
    """Return the id of each item's most typical prototype in these stores, by item id.

    Items with none are left out. `shared_only` leaves out stores' own items and shoppers' picks.
    """
    typical = Prototype.objects.filter(item=OuterRef("pk"), store__in=stores).order_by(
        "mislabel_score"
    )
    if shared_only:
        typical = typical.filter(item__store=None).exclude(example__trust=Trust.SHOPPER)
    found = Item.objects.filter(pk__in=items).annotate(
        example=Subquery(typical.values("example")[:1])
    )
    return {
        item: example for item, example in found.order_by().values_list("pk", "example") if example
    }


def pictures_for_cashiers(store: Store, items: Sequence[int] | QuerySet[Any]) -> dict[int, int]:
    """Return each item's typical example by item id: the store's own, or else its region's."""
    region = Store.objects.filter(region=store.region_id)
    return pictures_of(items, region, shared_only=True) | pictures_of(items, [store])
