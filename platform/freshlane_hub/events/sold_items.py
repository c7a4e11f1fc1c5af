"""Finds the item that an outcome names."""

from functools import cached_property

from freshlane_hub.catalog.assortments import assortment_of, list_item
from freshlane_hub.catalog.items import items_open_to
from freshlane_hub.chain.models import Store
from freshlane_protocol.records import Outcome
from freshlane_vision import items as vision


class SoldItems:
    """Reads the catalogue once for a whole upload."""

    def __init__(self, store: Store) -> None:
        self._store = store

    def id_of(self, outcome: Outcome) -> int | None:
        """A cashier who names something new adds it, as the store's own. A bare code cannot."""
        if item := self._find(outcome):
            return int(item.id)
        if outcome.item_id and self._is_delisted(outcome):
            return int(outcome.item_id)
        name, group = outcome.name, outcome.group
        if (
            outcome.by != "cashier"
            or not name
            or any(map(vision.name_problem, [name, group or name]))
        ):
            return None
        listing = list_item(store=self._store, name=name, group=group, share=False)
        del self._assortment
        return listing.item_id

    def _find(self, outcome: Outcome) -> vision.Item | None:
        # The name is checked as well, since a restored hub may have given the id to another item.
        item = self._assortment.get(outcome.item_id or "")
        if item and (
            not outcome.name or vision.name_key(item.name) == vision.name_key(outcome.name)
        ):
            return item
        matches = vision.matching_items(
            self._assortment.values(), name=outcome.name, group=outcome.group, code=outcome.code
        )
        return matches[0] if len(matches) == 1 else None

    def _is_delisted(self, outcome: Outcome) -> bool:
        """Sales made before the lane heard of a delisting must not bring the item back."""
        item_id = outcome.item_id or ""
        if item_id in self._assortment or not (item_id.isdecimal() and len(item_id) < 19):
            return False
        return items_open_to(self._store).filter(pk=int(item_id)).exists()

    @cached_property
    def _assortment(self) -> dict[str, vision.Item]:
        return {item.id: item for item in assortment_of(self._store)}
