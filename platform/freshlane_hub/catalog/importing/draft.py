"""The catalogue as the chain or one store sees it, changed in memory and then saved at once."""

from dataclasses import dataclass, field
from itertools import batched

from django.db.models import Exists, F, OuterRef, Q

from freshlane_hub.catalog.codes import IDS_PER_QUERY, retrain_sellers_of, variants_in
from freshlane_hub.catalog.importing.entries import TwinKey, twin_key
from freshlane_hub.catalog.items import name_fields
from freshlane_hub.catalog.models import Code, Item, Listing, Named
from freshlane_hub.catalog.renaming import rename_item
from freshlane_hub.chain.models import Store


@dataclass(eq=False)
class DraftItem:
    """An item with its listing, if the import is into a store that sells it, and its codes."""

    item: Item
    listing: Listing | None = None
    codes: dict[str, Code] = field(default_factory=dict)
    """By key. In a store, an item that is not listed has none."""
    is_sold_elsewhere: bool = False
    chain_codes: list[Code] = field(default_factory=list)
    """In a store, the chain's codes for it."""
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
        if store:
            elsewhere = Listing.objects.filter(item=OuterRef("pk")).exclude(store=store)
            rows = rows.annotate(is_sold_elsewhere=Exists(elsewhere))
        by_id = {
            item.pk: DraftItem(item, is_sold_elsewhere=getattr(item, "is_sold_elsewhere", False))
            for item in rows
        }
        self.shared_keys = {one.item.key for one in by_id.values() if not one.item.store_id}
        self._renamed: list[Named] = []
        self._rematched: list[Item] = []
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

        stored = Code.objects.filter(Q(store=None) | Q(store=store))
        codes = [
            (by_id[code.item_id], code)
            for code in stored.order_by(F("store").asc(nulls_first=True), "pk")
        ]
        in_force = (
            [(by_id[item], code) for item, own in variants_in(store).items() for code in own]
            if store
            else codes
        )
        for one, code in codes:
            if store and not code.store_id:
                one.chain_codes.append(code)
        for one, code in in_force:
            one.codes[code.key] = code
        self.holders = {code.key: one for one, code in in_force}
        self.known_codes = codes + in_force
        """The chain's codes, then the store's, sold or not, and last those that are in force."""

    def rename(self, one: DraftItem, name: str, group: str, *, for_the_chain: bool) -> bool:
        """Rename an item's listing, and the item if it is the store's own or `for_the_chain`.

        Returns false, and does nothing, if the name is taken.
        """
        fields = name_fields(name, group)
        rival = self.by_key.get(fields["key"], one)
        if rival is not one and (rival.listing or rival.item.store == self.store):
            return False
        is_shared = not one.item.store_id
        is_free = fields["key"] == one.item.key or fields["key"] not in self.shared_keys
        renames_item = not is_shared or (for_the_chain and is_free)
        if renames_item and is_shared:
            self.shared_keys = self.shared_keys - {one.item.key} | {fields["key"]}
        for named in filter(None, [one.listing, one.item if renames_item else None]):
            if self.by_key.get(named.key) is one:
                del self.by_key[named.key]
            named.name, named.group, named.key = fields.values()
            self._renamed.append(named)
        self.by_key[fields["key"]], one.is_edited = one, True
        return True

    def change_kind(self, one: DraftItem, **fields: object) -> None:
        for field_name, value in fields.items():
            setattr(one.item, field_name, value)
        self._rematched.append(one.item)
        one.is_edited = True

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
        self._save_edits([one for one in touched if one.is_edited])
        delisted = [one.listing.pk for one in self.items if one.is_delisted and one.listing]
        for batch in batched(delisted, IDS_PER_QUERY, strict=False):
            Listing.objects.filter(pk__in=batch).delete()
        Item.objects.bulk_create([one.item for one in self.items if one.item.pk is None])
        Listing.objects.bulk_create(
            [one.listing for one in self.items if one.listing and not one.listing.pk]
        )
        self._save_codes([one for one in self.items if one.is_recoded])

    def _save_edits(self, edited: list[DraftItem]) -> None:
        # In order, since one may take the name that another has just given up.
        for named in self._renamed:
            if isinstance(named, Item):
                rename_item(Item.objects.get(pk=named.pk), name=named.name, group=named.group)
            else:
                named.save(update_fields=["name", "group", "key"])
        for item in self._rematched:
            item.save(update_fields=["kind", "variety", "is_kind_a_guess"])
        for one in edited:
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
