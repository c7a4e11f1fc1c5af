"""Works out what a file would change, and makes all of that change or none of it."""

from collections import defaultdict

from django.db.models import Q
from pydantic import BaseModel

from freshlane_hub.catalog.assortments import codes_in
from freshlane_hub.catalog.importing.entries import (
    Entries,
    ReadRow,
    Rejection,
    names_match,
    organic_twin,
)
from freshlane_hub.catalog.items import name_fields
from freshlane_hub.catalog.models import Code, Item, Listing
from freshlane_hub.chain.models import Store
from freshlane_hub.chain.stores import lock_store
from freshlane_hub.jobs.requests import request_retrain
from freshlane_vision import items as vision
from freshlane_vision.items import code_key
from freshlane_vision.learning.policy import Change


class ImportResult(BaseModel):
    """What an import read, rejected and changed. `applied` is false if nothing was saved."""

    rows: list[ReadRow]
    rejected: list[Rejection]
    changes: list[str] = []
    items_added: int = 0
    codes_added: int = 0
    codes_moved: int = 0
    items_listed: int = 0
    applied: bool = False

    @property
    def problems(self) -> list[Rejection]:
        """The rejected rows that stop the import."""
        return [one for one in self.rejected if one.stops_the_import]

    def __str__(self) -> str:
        return (
            f"New items: {self.items_added}. New codes: {self.codes_added}. "
            f"Codes moved: {self.codes_moved}. Added to the assortment: {self.items_listed}. "
            f"Rows set apart: {len(self.rejected) - len(self.problems)}."
        )


def apply_entries(
    entries: Entries, *, store: Store | None, share: bool, dry_run: bool = False
) -> ImportResult:
    """Add a file's items and codes, and move each code that it gives to another item.

    With a store, the codes are that store's and the items join its assortment. New items are the
    chain's if `share` is set. The caller provides the transaction.
    """
    result = ImportResult(rows=entries.rows, rejected=entries.rejected)
    file_codes = {code_key(code) for entry in entries.items.values() for code in entry.codes}
    if store and not dry_run:
        lock_store(store.pk)
    catalogue = _Catalogue(store, result)
    for entry in entries.items.values():
        catalogue.apply_entry(
            entry, owner=None if share else store, file_codes=file_codes, file=entries
        )
    if not dry_run and not result.problems:
        catalogue.save()
        result.applied = True
    return result


class _Catalogue:
    """The catalogue as the chain or one store sees it, changed in memory first."""

    def __init__(self, store: Store | None, result: ImportResult) -> None:
        self._store, self._result = store, result
        items = Item.objects.filter(Q(store=None) | Q(store=store)).in_bulk()
        shared_first = sorted(items.values(), key=lambda item: item.store_id is not None)
        self._by_key = {
            one.key: items.get(one.merged_into_id or one.pk, one) for one in shared_first
        }
        self._listed = (
            {one.key: items[one.item_id] for one in store.listings.all()} if store else {}
        )
        self._listed_items = {id(item) for item in self._listed.values()}
        codes = defaultdict(list)
        for item_id, value in Code.objects.filter(store=None).values_list("item", "value"):
            codes[item_id].append(value)
        if store:
            in_store = codes_in(store)
            codes |= {item.pk: in_store[item.pk] for item in self._listed.values()}
        # Items are told apart by identity, since the new ones have no key in the database yet.
        self._owners: dict[str, tuple[str, Item]] = {
            code_key(value): (value, items[item_id])
            for item_id in sorted(codes, key=lambda pk: id(items[pk]) in self._listed_items)
            for value in codes[item_id]
        }
        self._recoded: dict[int, Item] = {}
        self._new_listings: list[Listing] = []
        self._new_items: list[Item] = []

    def apply_entry(
        self,
        entry: vision.Item,
        *,
        owner: Store | None,
        file_codes: set[str],
        file: Entries,
    ) -> None:
        """Match an entry to an item or add one, assign its codes, and list it in the store."""
        known = [self._owners[key][1] for key in map(code_key, entry.codes) if key in self._owners]
        # "Apples/Gala" with Gala's code is the "Apple/Gala" that is already there.
        names = [str(entry), *file.aliases[entry.id]]
        same_name = [
            item
            for item in known
            if any(names_match(str(item), name) for name in names) and item.key not in file.items
        ]
        by_name = self._listed.get(entry.id) or self._by_key.get(entry.id)
        item = by_name or next(iter(same_name), None) or self._add(entry, owner)
        twins = [
            twin for code in entry.codes if (twin := organic_twin(code)) and twin not in file_codes
        ]
        keeps_codes, changes = [] if by_name else same_name, self._result.changes
        count = len(changes)
        for code in [*entry.codes, *twins]:
            _, holder = self._owners.get(code_key(code), (code, None))
            if holder is not item and not any(holder is one for one in keeps_codes):
                self._assign_code(code, item, holder)
        if self._store and id(item) not in self._listed_items:
            fields = name_fields(entry.name, entry.group)
            self._new_listings.append(
                Listing(store=self._store, item=item, description=entry.description, **fields)
            )
            self._listed_items.add(id(item))
            self._result.items_listed += 1
            self._result.changes.append(f"Sell {entry} in {self._store.name}.")
        if keeps_codes and len(changes) > count:
            changes.insert(0, f"Take {entry} to be {item}, which has its code.")

    def save(self) -> None:
        """Write the planned changes, and queue a retrain for each store that they affect."""
        if not self._result.changes:
            return
        recoded = [item.pk for item in self._recoded.values() if item.pk]
        selling = Listing.objects.filter(item__in=recoded).values_list("store", flat=True)
        for store_id in [self._store.pk] if self._store else sorted(set(selling)):
            request_retrain(store_id, Change.ASSORTMENT)
        Item.objects.bulk_create(self._new_items)
        Listing.objects.bulk_create(self._new_listings)
        codes = [
            Code(item=item, store=self._store, value=value, key=key)
            for key, (value, item) in self._owners.items()
            if id(item) in self._recoded
        ]
        replaced = Q(item__in=recoded) | Q(key__in=[code.key for code in codes])
        Code.objects.filter(replaced, store=self._store).delete()
        Code.objects.bulk_create(codes)

    def _add(self, entry: vision.Item, owner: Store | None) -> Item:
        item = Item(
            store=owner, description=entry.description, **name_fields(entry.name, entry.group)
        )
        self._new_items.append(item)
        self._result.items_added += 1
        self._result.changes.append(f"Add the item {item}.")
        return item

    def _assign_code(self, code: str, item: Item, holder: Item | None) -> None:
        """Assign a code to an item. `holder` is the item that had it, if any."""
        self._owners[code_key(code)] = code, item
        self._recoded[id(item)] = item
        if holder is None:
            self._result.codes_added += 1
            self._result.changes.append(f"Give {item} the code {code}.")
        else:
            self._result.codes_moved += 1
            self._result.changes.insert(0, f"Move the code {code} from {holder} to {item}.")
