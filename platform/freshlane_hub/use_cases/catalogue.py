"""Editing the catalogue by hand: an item, one of its variants, or the chain's barcode patterns."""

from collections.abc import Sequence
from typing import Any

from django.db import transaction

from freshlane_hub.audit.log import Actor, audit, audit_edit
from freshlane_hub.catalog.codes import (
    barcode_patterns,
    retrain_sellers_of,
    save_variants,
    set_codes,
    variants_for,
)
from freshlane_hub.catalog.items import checked_kind, new_item
from freshlane_hub.catalog.models import VARIANT_FIELDS, BarcodePattern, Code, Item
from freshlane_hub.catalog.renaming import rename_item
from freshlane_hub.chain.models import Store
from freshlane_hub.chain.stores import lock_store
from freshlane_hub.errors import RefusedError
from freshlane_hub.jobs.requests import request_retrain
from freshlane_vision.codes import code_key, pattern_problem
from freshlane_vision.learning.policy import Change


@transaction.atomic
def add_item(*, name: str, by: Actor, group: str = "", **changes: Any) -> Item:
    """Add a shared item. `changes` are those of `change_item`."""
    item = new_item(name, group, store=None)
    if Item.objects.filter(store=None, key=item.key).exists():
        raise RefusedError(f"There is already an item called {item}.")
    item.save()
    notes = _apply(item, **changes)
    audit(" ".join([f"Added the item {item}.", *notes]), by=by, new=_audit_values(item))
    return item


@transaction.atomic
def change_item(item: Item, *, by: Actor, **changes: Any) -> Item:
    """Change an item's `name`, `group`, `description`, `kind` or `codes`."""
    old = _audit_values(item)
    notes = _apply(item, **changes)
    new = _audit_values(item)
    audit_edit(f"the item {item}", old=old, new=new, by=by, stores=[item.store], notes=notes)
    return item


@transaction.atomic
def change_variant(
    *, item: Item, store: Store | None, code: str, by: Actor, **changes: Any
) -> Code:
    """Change the details of one of an item's codes, in one store or for the chain."""
    if store:
        lock_store(store.pk)
    variants = variants_for(item, store)
    variant = next((one for one in variants if one.key == code_key(code)), None)
    if variant is None:
        raise RefusedError(f"{item} has no code {code} in {store.name if store else 'the chain'}.")
    old = _variant_values(variant)
    for name, value in changes.items():
        setattr(variant, name, value)
    new = _variant_values(variant)
    if new != old:
        # The item's other codes go on following the chain's details.
        own = {one.key: one for one in Code.objects.filter(item=item, store=store)}
        own[variant.key] = variant
        rows = [own.get(one.key) or Code(value=one.value, key=one.key) for one in variants]
        save_variants(item=item, store=store, variants=rows)
    audit_edit(f"{variant.value} of {item}", old=old, new=new, by=by, stores=[store])
    return variant


@transaction.atomic
def set_barcode_patterns(patterns: Sequence[str], *, by: Actor) -> list[str]:
    """Replace the patterns of the chain's in-store barcodes, and pass them on to every store."""
    old, new = barcode_patterns(), list(dict.fromkeys(one.strip().upper() for one in patterns))
    for pattern in new:
        if problem := pattern_problem(pattern):
            raise RefusedError(f"{pattern!r} is not a barcode pattern: {problem}.")
    if new != old:
        for store_id in Store.objects.order_by("pk").values_list("pk", flat=True):
            request_retrain(store_id, Change.ASSORTMENT)
        BarcodePattern.objects.all().delete()
        BarcodePattern.objects.bulk_create(BarcodePattern(pattern=one) for one in new)
    audit_edit("the in-store barcodes", old={"patterns": old}, new={"patterns": new}, by=by)
    return new


def _apply(
    item: Item,
    *,
    name: str | None = None,
    group: str | None = None,
    description: str | None = None,
    kind: str | None = None,
    codes: Sequence[str] | None = None,
) -> list[str]:
    """Make the changes, and return a sentence for each effect that they do not show."""
    retrain_sellers_of([item.pk], None)
    is_new_kind = kind is not None and checked_kind(kind) != item.kind
    notes = rename_item(item, name=name or item.name, group=item.group if group is None else group)
    if is_new_kind:
        item.kind, item.variety, item.is_kind_a_guess = checked_kind(kind or ""), "", False
    if description is not None:
        item.description = description
    item.save()
    if codes is not None:
        notes += set_codes(item=item, store=item.store, codes=codes)
    return notes


def _audit_values(item: Item) -> dict[str, object]:
    fields = {name: getattr(item, name) for name in ("name", "group", "description", "kind")}
    return fields | {"codes": item.code_values}


def _variant_values(variant: Code) -> dict[str, object]:
    return variant.as_variant().model_dump(include=set(VARIANT_FIELDS))
