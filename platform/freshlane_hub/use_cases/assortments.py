"""Changing what a store sells."""

from collections.abc import Sequence
from typing import Any

from django.db import transaction
from django.utils import timezone

from freshlane_hub.audit.log import Actor, audit, audit_edit
from freshlane_hub.catalog.assortments import (
    codes_of,
    delist_item,
    list_item,
    list_known_item,
    revise_listing,
)
from freshlane_hub.catalog.models import Item, Listing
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
    _apply(listing, **changes)
    new = audit_values(listing)
    audit(f"{store.name} now sells {listing}.", by=by, stores=[store], old=old, new=new)
    return listing


@transaction.atomic
def sell_known_item(*, store: Store, item: Item, by: Actor) -> None:
    """Add an existing item to a store's assortment."""
    listing = list_known_item(store=store, item=item)
    audit(f"{store.name} now sells {listing}.", by=by, stores=[store], new=audit_values(listing))


@transaction.atomic
def change_listing(listing: Listing, *, by: Actor, **changes: Any) -> Listing:
    """Set a store's own `codes`, `description`, `first_month` or `last_month` for an item."""
    store = lock_store(listing.store_id)
    listing = store.listings.filter(pk=listing.pk).first() or listing
    old = audit_values(listing)
    _apply(listing, **changes)
    audit_edit(listing, old=old, new=audit_values(listing), by=by, stores=[store])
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
    (codes,) = codes_of([(listing.store_id, listing.item_id)]).values()
    fields = ("name", "group", "description", "first_month", "last_month")
    return {name: getattr(listing, name) for name in fields} | {"codes": codes}


def _apply(
    listing: Listing,
    *,
    codes: Sequence[str] | None = None,
    description: str | None = None,
    first_month: int | None = None,
    last_month: int | None = None,
) -> None:
    revise_listing(listing, codes=codes, description=description)
    set_season(
        listing,
        first_month=first_month or listing.first_month,
        last_month=last_month or listing.last_month,
        now=timezone.now(),
    )
