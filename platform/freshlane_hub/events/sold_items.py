"""Finds the item that an outcome names."""

import re
from collections.abc import Iterable
from contextlib import suppress
from functools import cached_property

from freshlane_hub.catalog.assortments import assortment_of, delist_item, list_item, revise_listing
from freshlane_hub.catalog.items import items_open_to
from freshlane_hub.catalog.models import Item
from freshlane_hub.chain.models import Store
from freshlane_hub.errors import RefusedError
from freshlane_protocol.records import Outcome
from freshlane_vision import items as vision


class SoldItems:
    """Reads the catalogue once for a whole upload."""

    def __init__(self, store: Store, outcomes: Iterable[Outcome]) -> None:
        self._store = store
        # Nearly every outcome has an id from the lane's model, and needs no more than this.
        ids = {one.item_id for one in outcomes if _is_an_id(one.item_id)}
        listed = store.listings.filter(item__in=ids).order_by().values_list("item", "name")
        self._names = {str(item_id): name for item_id, name in listed}

    def id_of(self, outcome: Outcome) -> int | None:
        """A cashier who names something new adds it, as the store's own. A bare code cannot."""
        if outcome.item_id in self._names and _goes_by(self._names[outcome.item_id], outcome):
            return int(outcome.item_id)
        if matches := vision.matching_items(
            self._assortment, name=outcome.name, group=outcome.group, code=outcome.code
        ):
            return int(matches[0].id) if len(matches) == 1 else None
        if delisted := self._delisted(outcome):
            return delisted.merged_into_id or delisted.pk
        if outcome.by != "cashier" or not outcome.name:
            return None
        name, group = outcome.name, outcome.group
        if not group:
            group, _, name = (part.strip() for part in name.rpartition("/"))
        if vision.name_problem(name) or vision.name_problem(group or name):
            return None
        listing = list_item(store=self._store, name=name, group=group, share=False, at_till=True)
        if outcome.code and listing.added_at_till and not listing.item.codes.exists():
            with suppress(RefusedError):
                revise_listing(listing, codes=[outcome.code])
        del self._assortment
        return listing.item_id

    def forget_if_unsold(self, item_id: int) -> None:
        """A mistyped name must not stay in the assortment once its sale is put right."""
        listing = self._store.listings.filter(item=item_id, added_at_till=True).first()
        if listing and not self._store.events.filter(item=item_id).exists():
            delist_item(listing)

    def _delisted(self, outcome: Outcome) -> Item | None:
        """Sales made before the lane heard of a delisting must not bring the item back."""
        if not _is_an_id(outcome.item_id):
            return None
        item = items_open_to(self._store).filter(pk=int(outcome.item_id or 0)).first()
        return item if item and _goes_by(item.name, outcome) else None

    @cached_property
    def _assortment(self) -> list[vision.Item]:
        return assortment_of(self._store)


def _is_an_id(item_id: str | None) -> bool:
    return bool(re.fullmatch("[0-9]{1,18}", item_id or ""))


def _goes_by(name: str, outcome: Outcome) -> bool:
    """An id is not enough, since a restored hub may have given it to another item."""
    return not outcome.name or vision.name_key(name) == vision.name_key(outcome.name)
