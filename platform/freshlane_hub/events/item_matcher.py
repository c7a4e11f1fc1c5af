"""Matches what lanes report, sales and first choices, to the items of the catalogue."""

import re
from collections.abc import Collection, Iterable
from functools import cached_property

from freshlane_hub.catalog.assortments import assortment_of
from freshlane_hub.catalog.codes import barcode_patterns
from freshlane_hub.catalog.items import items_available_to
from freshlane_hub.catalog.models import Item
from freshlane_hub.catalog.till_items import list_till_items
from freshlane_hub.chain.models import Store
from freshlane_protocol.records import Candidate, Outcome
from freshlane_vision import items as vision
from freshlane_vision.codes import product_code
from freshlane_vision.item_index import ItemIndex


class ItemMatcher:
    """Finds a store's items by the ids, codes and names in one batch of weighings."""

    def __init__(
        self, store: Store, ids: Iterable[str | None], *, are_ids_ours: bool = False
    ) -> None:
        """`ids` are the item ids that the batch mentions.

        With `are_ids_ours`, they come from models of this hub. Otherwise each must agree with its
        name, since a restored hub may have given the id to another item.
        """
        self._store, self._are_ids_ours = store, are_ids_ours
        self._ids = {int(one) for one in ids if one and re.fullmatch("[0-9]{1,18}", one)}
        # Nearly every weighing has ids from the lane's model, and needs no more than this.
        listed = store.listings.filter(item__in=self._ids).order_by().values_list("item", "name")
        self._listed = {str(item_id): name for item_id, name in listed}

    def add_new_names(self, outcomes: Collection[Outcome]) -> None:
        """Add to the assortment what cashiers have named and it lacks. Hold the store's lock."""
        new, planned = [], ItemIndex()
        for outcome in outcomes:
            if outcome.by != "cashier" or self._matches(outcome):
                continue
            item = _as_new_item(outcome, self._patterns)
            code = next(iter(item.codes), None) if item else None
            if item and not planned.matching(name=item.name, group=item.group, code=code):
                new.append(item)
                planned.add(item)
        if new:
            list_till_items(self._store, new)
            del self._index, self._by_key

    def item_sold(self, outcome: Outcome) -> int | None:
        """Return the id of the item that an outcome names. None if it is unknown or ambiguous."""
        matches = self._matches(outcome)
        return matches[0] if len(matches) == 1 else None

    def item_offered(self, candidate: Candidate) -> int | None:
        """Return the id of the item that a lane's candidate stands for now."""
        if self._is_listed_as(candidate.item_id, candidate.name):
            return int(candidate.item_id)
        if candidate.item_id not in self._listed and (item := self._items.get(candidate.item_id)):
            # The store may since have replaced a shared item with its own, of the same name.
            return item.merged_into_id or self._by_key.get(item.key, item.pk)
        if len(named := self._index.matching(name=candidate.name)) == 1:
            return int(named[0].id)
        return int(candidate.item_id) if candidate.item_id in self._listed else None

    def _matches(self, outcome: Outcome) -> list[int]:
        if outcome.item_id and self._is_listed_as(outcome.item_id, outcome.name):
            return [int(outcome.item_id)]
        named = self._index.matching(
            name=outcome.name, group=outcome.group, code=outcome.code, article=outcome.article
        )
        if named:
            return [int(item.id) for item in named]
        # A sale made before the lane heard of a delisting must not bring the item back.
        item = self._items.get(outcome.item_id or "")
        if item and (self._are_ids_ours or _is_same_name(item.name, outcome.name)):
            return [item.merged_into_id or item.pk]
        # It may be the former name of a merged item, or have spaces round the slash of Group/Name.
        name = outcome.name or ""
        keys = [
            vision.item_key(name, outcome.group),
            *([] if outcome.group else [vision.path_key(name)]),
        ]
        return [self._by_key[key] for key in keys if key in self._by_key][:1]

    def _is_listed_as(self, item_id: str, name: str | None) -> bool:
        return item_id in self._listed and _is_same_name(self._listed[item_id], name)

    @cached_property
    def _patterns(self) -> list[str]:
        return barcode_patterns()

    @cached_property
    def _index(self) -> ItemIndex:
        return ItemIndex(assortment_of(self._store, all_seasons=True), self._patterns)

    @cached_property
    def _items(self) -> dict[str, Item]:
        """The items that the batch mentions, listed or not, by id."""
        return {
            str(item.pk): item for item in items_available_to(self._store).filter(pk__in=self._ids)
        }

    @cached_property
    def _by_key(self) -> dict[str, int]:
        """The listed items, by their names and by those of the items merged into them."""
        listings = self._store.listings.order_by()
        merged = items_available_to(self._store).filter(merged_into__in=listings.values("item"))
        former = {one.key: one.merged_into_id for one in merged if one.merged_into_id}
        return former | dict(listings.values_list("key", "item"))


def _as_new_item(outcome: Outcome, patterns: list[str]) -> vision.Item | None:
    """Return the item that an outcome's name describes, or None if it has no usable name."""
    name, group = outcome.name or "", outcome.group
    if vision.name_problem(name) or vision.name_problem(group or name):
        return None
    codes = (product_code(outcome.code, patterns),) if outcome.code else ()
    return vision.Item(id="", name=name, group=group, codes=codes)


def _is_same_name(name: str, reported: str | None) -> bool:
    return not reported or vision.name_key(name) == vision.name_key(reported)
