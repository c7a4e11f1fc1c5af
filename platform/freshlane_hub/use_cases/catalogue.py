"""Editing the catalogue: one item, or a whole file."""

from collections.abc import Sequence

from django.db import transaction

from freshlane_hub.audit.log import Actor, audit, audit_edit
from freshlane_hub.catalog.importing.changes import ImportResult, apply_entries
from freshlane_hub.catalog.importing.entries import group_rows
from freshlane_hub.catalog.importing.sheets import read_rows
from freshlane_hub.catalog.items import name_fields, set_codes
from freshlane_hub.catalog.models import Item, Listing
from freshlane_hub.chain.models import Store
from freshlane_hub.errors import RefusedError
from freshlane_hub.jobs.requests import request_retrain
from freshlane_vision.learning.policy import Change


@transaction.atomic
def save_item(item: Item, *, by: Actor, codes: Sequence[str] | None = None, **changes: str) -> Item:
    """Add an item, or change its `name`, `group`, `description` or codes.

    Stores that list the item keep their own names for it.
    """
    old = _audit_values(item) if item.pk else None
    fields = name_fields(changes.get("name", item.name), changes.get("group", item.group))
    if Item.objects.filter(store=item.store, key=fields["key"]).exclude(pk=item.pk).exists():
        raise RefusedError(f"There is already an item called {fields['name']!r} in this group.")
    # Stores are locked before the item, as an upload locks them.
    listings = Listing.objects.filter(item=item.pk).order_by("store_id")
    for store_id in listings.values_list("store", flat=True):
        request_retrain(store_id, Change.ASSORTMENT)
    for name, value in (changes | fields).items():
        setattr(item, name, value)
    item.save()
    if codes is not None:
        set_codes(item=item, store=item.store, codes=codes)
    if old is None:
        audit(f"Added the item {item}.", by=by, stores=[item.store], new=_audit_values(item))
    else:
        audit_edit(f"the item {item}", old=old, new=_audit_values(item), by=by, stores=[item.store])
    return item


def import_file(
    data: bytes, *, file_name: str, store: Store | None, by: Actor, dry_run: bool = False
) -> ImportResult:
    """Import a spreadsheet of codes and names: all of it or, if a row stops it, none."""
    if dry_run:
        return preview_file(data, store=store, share=by.is_administrator)
    entries = group_rows(read_rows(data))
    with transaction.atomic():
        result = apply_entries(entries, store=store, share=by.is_administrator)
        if result.applied:
            text = f"Imported {file_name}. {result}"
            audit(text, by=by, stores=[store], new={"changes": result.changes})
    return result


def preview_file(data: bytes, *, store: Store | None, share: bool) -> ImportResult:
    """Work out what importing a spreadsheet would change, and change nothing."""
    return apply_entries(group_rows(read_rows(data)), store=store, share=share, dry_run=True)


def _audit_values(item: Item) -> dict[str, object]:
    fields = {name: getattr(item, name) for name in ("name", "group", "description")}
    return fields | {"codes": item.code_values}
