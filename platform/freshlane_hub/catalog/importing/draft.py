"""The catalogue as the chain or one store sees it, changed in memory and then saved at once."""

from collections import defaultdict
from dataclasses import dataclass, field
from itertools import batched

from django.db.models import Q

from freshlane_hub.catalog.codes import IDS_PER_QUERY, retrain_sellers_of, variants_in
from freshlane_hub.catalog.importing.entries import TwinKey, twin_key
from freshlane_hub.catalog.models import Code, Item, Listing, Named
from freshlane_hub.catalog.renaming import rename_item, rename_listing
from freshlane_hub.chain.models import Store


@dataclass(eq=False)
class DraftItem:
    """An item with its listing, if the import is into a store that sells it, and its codes."""

    item: Item
    listing: Listing | None = None
    codes: dict[str, Code] = field(default_factory=dict)
    """By key. In a store, an item that is not listed has none."""
    new_name: tuple[str, str] | None = None
    new_kind: dict[str, object] | None = None
    is_edited: bool = False
    is_recoded: bool = False
    is_delisted: bool = False

    def __str__(self) -> str:
        return str(self.named)

    @property
    def named(self) -> Named:
        return self.listing or self.item

    @property
    def twin_key(self) -> TwinKey | None:
        return twin_key(self.item.kind, self.item.variety, is_guess=self.item.is_kind_a_guess)


class Draft:
    """The items that an import may touch, indexed by name and by code."""

    def __init__(self, store: Store | None) -> None:
        self.store = store
        rows = Item.objects.filter(Q(store=None) | Q(store=store)).order_by("pk")
        by_id = {item.pk: DraftItem(item) for item in rows}
        self.items = [one for one in by_id.values() if not one.item.merged_into_id]
        # The store's own item wins over a shared one, and its name for an item over both.
        self.by_key = {
            one.item.key: by_id.get(one.item.merged_into_id or 0, one)
            for one in sorted(by_id.values(), key=lambda one: one.item.store_id is not None)
        }
        for listing in store.listings.all() if store else ():
            listing.item = by_id[listing.item_id].item
            self.by_key[listing.key] = by_id[listing.item_id]
            self.by_key[listing.key].listing = listing

        shared: dict[int, list[Code]] = defaultdict(list)
        for code in Code.objects.filter(store=None):
            shared[code.item_id].append(code)
        for item_id, codes in (variants_in(store) if store else shared).items():
            by_id[item_id].codes = {code.key: code for code in codes}
        self.holders = {key: one for one in self.items for key in one.codes}
        self.in_the_chain = {
            code.key: by_id[code.item_id] for codes in shared.values() for code in codes
        }
        """The holders of the chain's codes, which may not be those of the store's."""

    def add(self, item: Item) -> DraftItem:
        self.items.append(added := DraftItem(item))
        self.by_key[item.key] = added
        return added

    def give(self, one: DraftItem, code: Code) -> None:
        """Give an item a code, in place of any that has the same key."""
        if self.holders.get(code.key, one) is not one:
            self.remove(code.key)
        one.codes[code.key], one.is_recoded, self.holders[code.key] = code, True, one

    def remove(self, key: str) -> None:
        holder = self.holders.pop(key)
        del holder.codes[key]
        holder.is_recoded = True

    def save(self) -> None:
        """Write the changes, and queue a retrain for each store that they reach."""
        touched = [one for one in self.items if one.item.pk and (one.is_edited or one.is_recoded)]
        retrain_sellers_of([one.item.pk for one in touched], self.store)
        # A shared item's kind matters to every store that sells it.
        retrain_sellers_of([one.item.pk for one in touched if one.new_kind], None)
        for one in touched:
            if one.is_edited:
                self._save_edits(one)
        delisted = [one.listing.pk for one in self.items if one.is_delisted and one.listing]
        for batch in batched(delisted, IDS_PER_QUERY, strict=False):
            Listing.objects.filter(pk__in=batch).delete()
        Item.objects.bulk_create([one.item for one in self.items if one.item.pk is None])
        Listing.objects.bulk_create(
            [one.listing for one in self.items if one.listing and not one.listing.pk]
        )
        self._save_codes([one for one in self.items if one.is_recoded])

    def _save_edits(self, one: DraftItem) -> None:
        if one.new_name:
            name, group = one.new_name
            if one.listing:
                rename_listing(one.listing, name=name, group=group)
            else:
                rename_item(one.item, name=name, group=group)
        if one.new_kind:
            Item.objects.filter(pk=one.item.pk).update(**one.new_kind)
        if one.listing is None:
            one.item.save(update_fields=["description", "units_sold"])
        elif one.listing.pk:
            one.listing.save(update_fields=["description", "units_sold", "added_at_till"])

    def _save_codes(self, recoded: list[DraftItem]) -> None:
        rows = [
            Code(item=one.item, store=self.store, value=code.value, key=code.key, **code.details)
            for one in recoded
            for code in one.codes.values()
        ]
        own = Code.objects.filter(store=self.store)
        for items in batched([one.item.pk for one in recoded], IDS_PER_QUERY, strict=False):
            own.filter(item__in=items).delete()
        # An item that is no longer sold gives its code up.
        for keys in batched([code.key for code in rows], IDS_PER_QUERY, strict=False):
            own.filter(key__in=keys).delete()
        Code.objects.bulk_create(rows, batch_size=IDS_PER_QUERY)
