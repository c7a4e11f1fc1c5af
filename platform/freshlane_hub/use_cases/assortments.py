"""Changing what a store sells."""

from collections.abc import Sequence
from typing import Any

from django.db import transaction
from django.utils import timezone

from freshlane_hub.audit.log import Actor, audit, audit_edit
from freshlane_hub.catalog.assortments import (
    delist_item,
    keep_listed,
    list_item,
    list_known_item,
    revise_listing,
)
from freshlane_hub.catalog.codes import set_codes, variants_for
from freshlane_hub.catalog.models import Item, Listing
from freshlane_hub.catalog.renaming import rename_listing
from freshlane_hub.catalog.seasons import set_season
from freshlane_hub.chain.models import Store
from freshlane_hub.chain.stores import lock_store


@transaction.atomic
def sell_item(
    *, store: Store, name: str, by: Actor, group: str | None = None, **changes: Any
) -> Listing:
    """Match or add an item by its name, and list it in a store.

    `changes` are those of `change_listing`. A new item is shared if an administrator adds it.
    """
    listing, old = list_with_old_values(store, name, group, share=by.is_administrator)
    notes = _apply(listing, **changes)
    new = audit_values(listing)
    if old:
        audit_edit(listing, old=old, new=new, by=by, stores=[store], notes=notes)
    else:
        text = " ".join([f"{store.name} now sells {listing}.", *notes])
        audit(text, by=by, stores=[store], new=new)
    return listing


@transaction.atomic
def sell_known_item(*, store: Store, item: Item, by: Actor) -> None:
    """Add an existing item to a store's assortment."""
    listing = list_known_item(store=store, item=item)
    audit(f"{store.name} now sells {listing}.", by=by, stores=[store], new=audit_values(listing))


@transaction.atomic
def change_listing(listing: Listing, *, by: Actor, **changes: Any) -> Listing:
    """Set a store's own name, group, codes, description or months for an item."""
    store = lock_store(listing.store_id)
    listing = store.listings.filter(pk=listing.pk).first() or listing
    old = audit_values(listing)
    notes = _apply(keep_listed(listing), **changes)
    audit_edit(listing, old=old, new=audit_values(listing), by=by, stores=[store], notes=notes)
    return listing


@transaction.atomic
def stop_selling(listing: Listing, *, by: Actor) -> None:
    """Remove an item from a store's assortment. Its examples are kept."""
    store, old = listing.store, audit_values(listing)
    delist_item(listing)
    audit(f"{store.name} no longer sells {listing}.", by=by, stores=[store], old=old)


def list_with_old_values(
    store: Store, name: str, group: str | None, *, share: bool
) -> tuple[Listing, dict[str, object]]:
    """List an item, and return the listing with its earlier audit values: none if it is new."""
    count = lock_store(store.pk).listings.count()
    listing = list_item(store=store, name=name, group=group, share=share)
    return listing, {} if store.listings.count() > count else audit_values(listing)


def audit_values(listing: Listing) -> dict[str, object]:
    """Return what the audit log records of a listing."""
    codes = [code.value for code in variants_for(listing.item, listing.store)]
    fields = ("name", "group", "description", "first_month", "last_month")
    return {name: getattr(listing, name) for name in fields} | {"codes": codes}


def _apply(
    listing: Listing,
    *,
    name: str | None = None,
    group: str | None = None,
    codes: Sequence[str] | None = None,
    description: str | None = None,
    first_month: int | None = None,
    last_month: int | None = None,
) -> list[str]:
    """Make the changes, and return a sentence for each effect that they do not show."""
    notes = []
    rename_listing(
        listing, name=name or listing.name, group=listing.group if group is None else group
    )
    revise_listing(listing, description=description)
    if codes is not None:
        notes = set_codes(item=listing.item, store=listing.store, codes=codes)
    if codes == [] and (shared := variants_for(listing.item, listing.store)):
        values = ", ".join(code.value for code in shared)
        notes.append(f"With no codes of its own, it has the chain's: {values}.")
    set_season(
        listing,
        first_month=first_month or listing.first_month,
        last_month=last_month or listing.last_month,
        now=timezone.now(),
    )
    return notes
