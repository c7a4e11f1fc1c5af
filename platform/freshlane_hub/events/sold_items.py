"""Finds the item that an outcome names."""

import re
from functools import cached_property

from freshlane_hub.catalog.assortments import assortment_of, delist_item, list_item
from freshlane_hub.catalog.items import items_open_to
from freshlane_hub.catalog.models import Item
from freshlane_hub.chain.models import Store
from freshlane_protocol.records import Outcome
from freshlane_vision import items as vision


class SoldItems:
    """Reads the catalogue once for a whole upload."""

    def __init__(self, store: Store) -> None:
        self._store = store

    def id_of(self, outcome: Outcome) -> int | None:
        """A cashier who names something new adds it, as the store's own. A bare code cannot."""
        if matches := self._matches(outcome):
            return int(matches[0].id) if len(matches) == 1 else None
        if delisted := self._delisted(outcome):
            return delisted.pk
        if outcome.by != "cashier" or not outcome.name:
            return None
        name, group = outcome.name, outcome.group
        if not group:
            group, _, name = (part.strip() for part in name.rpartition("/"))
        if vision.name_problem(name) or vision.name_problem(group or name):
            return None
        listing = list_item(store=self._store, name=name, group=group, share=False, at_till=True)
        del self._assortment
        return listing.item_id

    def forget_if_unsold(self, item_id: int) -> None:
        """A mistyped name must not stay in the assortment once its sale is put right."""
        listing = self._store.listings.filter(item=item_id, added_at_till=True).first()
        if listing and not self._store.events.filter(item=item_id).exists():
            delist_item(listing)

    def _matches(self, outcome: Outcome) -> list[vision.Item]:
        item = self._assortment.get(outcome.item_id or "")
        if item and _goes_by(item.name, outcome):
            return [item]
        return vision.matching_items(
            self._assortment.values(), name=outcome.name, group=outcome.group, code=outcome.code
        )

    def _delisted(self, outcome: Outcome) -> Item | None:
        """Sales made before the lane heard of a delisting must not bring the item back."""
        if not re.fullmatch("[0-9]{1,18}", item_id := outcome.item_id or ""):
            return None
        item = items_open_to(self._store).filter(pk=int(item_id)).first()
        return item if item and _goes_by(item.name, outcome) else None

    @cached_property
    def _assortment(self) -> dict[str, vision.Item]:
        return {item.id: item for item in assortment_of(self._store)}


def _goes_by(name: str, outcome: Outcome) -> bool:
    """An id is not enough, since a restored hub may have given it to another item."""
    return not outcome.name or vision.name_key(name) == vision.name_key(outcome.name)
