"""Which codes are in force where, and how they are changed."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from itertools import batched

from django.db.models import F, Q, QuerySet

from freshlane_hub.catalog.models import BarcodePattern, Code, Item, Listing
from freshlane_hub.chain.models import Store
from freshlane_hub.errors import RefusedError
from freshlane_hub.jobs.requests import request_retrain
from freshlane_vision.codes import code_key, product_code
from freshlane_vision.learning.policy import Change

IDS_PER_QUERY = 5000
"""SQLite allows a query 32,766 parameters."""


def variants_of(listings: QuerySet[Listing]) -> dict[tuple[int, int], list[Code]]:
    """Return the codes in force for each listing, by store id and item id.

    These are the store's own codes for the item if it has any. Otherwise they are the shared ones,
    less those that the store uses for another item. An own code that is nothing but a code has the
    details of the shared one, so that it follows the chain's prices.
    """
    listings = listings.order_by()
    items = listings.values("item")
    shared = Code.objects.filter(store=None, item__in=items)
    own = Code.objects.filter(
        Q(item__in=items) | Q(key__in=shared.values("key")),
        store__in=listings.values("store"),
        item__listings__store=F("store"),
    )
    codes: dict[tuple[int | None, int], dict[str, Code]] = defaultdict(dict)
    own_keys = set()
    for code in (*shared, *own):
        inherited = None if code.details else codes[None, code.item_id].get(code.key)
        for name, value in inherited.details.items() if inherited else ():
            setattr(code, name, value)
        codes[code.store_id, code.item_id][code.key] = code
        own_keys.add((code.store_id, code.key))
    return {
        (store, item): list(codes[store, item].values())
        or [code for key, code in codes[None, item].items() if (store, key) not in own_keys]
        for store, item in listings.values_list("store", "item")
    }


def variants_in(store: Store) -> dict[int, list[Code]]:
    """Return the codes in force for each item that the store lists, by item id."""
    variants = variants_of(store.listings.all())
    return defaultdict(list, {item: codes for (_, item), codes in variants.items()})


def variants_for(item: Item, store: Store | None) -> list[Code]:
    """Return one item's codes in a store that lists it or, with no store, its shared codes."""
    if store is None:
        return list(Code.objects.filter(item=item, store=None))
    return variants_of(store.listings.filter(item=item)).get((store.pk, item.pk), [])


def codes_in(store: Store) -> dict[int, list[str]]:
    """Return the values of the codes in force for each item that the store lists, by item id."""
    values = {item: [one.value for one in codes] for item, codes in variants_in(store).items()}
    return defaultdict(list, values)


def set_codes(*, item: Item, store: Store | None, codes: Sequence[str]) -> list[str]:
    """Replace an item's codes in one store or, with no store, its shared codes.

    Those that stay keep their details. A code of an item that is not sold is taken over, and a
    sentence that says so is returned. One of an item that is sold is refused.
    """
    values = {code_key(value): value for value in map(product_code, codes)}
    rivals = Code.objects.filter(store=store, key__in=values).exclude(item=item)
    if holder := _holder_of(values, store, other_than=item):
        raise RefusedError("The code {} already belongs to {}.".format(*holder))
    notes = [f"It took {one.value} from {one.item}, which is not sold." for one in rivals]
    details = {one.key: one.details for one in Code.objects.filter(item=item, store=store)}
    rows = [Code(value=value, key=key, **details.get(key, {})) for key, value in values.items()]
    save_variants(item=item, store=store, variants=rows)
    return notes


def save_variants(*, item: Item, store: Store | None, variants: Iterable[Code]) -> None:
    """Replace an item's codes with copies of these, and retrain the stores that this reaches.

    Any other item that holds one of them in the same scope gives it up.
    """
    rows = [
        Code(item=item, store=store, value=one.value, key=one.key, **one.details)
        for one in variants
    ]
    retrain_sellers_of([item.pk], store)
    replaced = Q(item=item) | Q(key__in=[row.key for row in rows])
    Code.objects.filter(replaced, store=store).delete()
    Code.objects.bulk_create(rows)


def retrain_sellers_of(items: Iterable[int], store: Store | None) -> None:
    """Queue a retrain for a store or, with none, for each store that sells one of these items."""
    sellers = {store.pk} if store else set()
    for batch in () if store else batched(items, IDS_PER_QUERY, strict=False):
        listings = Listing.objects.filter(item__in=batch).order_by()
        sellers.update(listings.values_list("store", flat=True).distinct())
    for store_id in sorted(sellers):
        request_retrain(store_id, Change.ASSORTMENT)


def drop_codes_in_use(store: Store, returning: Collection[int]) -> None:
    """Drop the codes that unlisted items once had in a store, where other items now have them.

    Call it before they are listed again, so that they do not take those codes back unseen.
    """
    dormant = list(
        Code.objects.filter(store=store, item__in=returning).exclude(item__listings__store=store)
    )
    if dormant:
        in_use = {one.key for codes in variants_in(store).values() for one in codes}
        Code.objects.filter(pk__in=[one.pk for one in dormant if one.key in in_use]).delete()


def barcode_patterns() -> list[str]:
    return list(BarcodePattern.objects.values_list("pattern", flat=True))


def _holder_of(
    keys: Collection[str], store: Store | None, *, other_than: Item
) -> tuple[str, Item | Listing] | None:
    """Return one of these codes that an item on sale has, and that item."""
    holders = Code.objects.filter(Q(store=store) | Q(store=None), key__in=keys).exclude(
        item=other_than
    )
    if store is None:
        code = holders.filter(item__listings__isnull=False).first()
        return (code.value, code.item) if code else None
    listings = store.listings.filter(item__in=holders.values("item"))
    for (_, item), codes in variants_of(listings).items():
        for code in codes:
            if code.key in keys:
                return code.value, listings.get(item=item)
    return None
