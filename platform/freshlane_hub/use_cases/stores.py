"""Opening, changing and closing stores."""

from collections.abc import Iterable
from typing import Any

from django.db import transaction
from django.utils import timezone

from freshlane_hub.audit.log import Actor, audit, audit_edit
from freshlane_hub.catalog.assortments import copy_assortment, list_item
from freshlane_hub.catalog.codes import set_codes
from freshlane_hub.catalog.models import Code
from freshlane_hub.chain.models import Region, Store
from freshlane_hub.chain.stores import add_region, add_store, find_or_add_region, lock_store
from freshlane_hub.jobs.leases import cancel_jobs
from freshlane_hub.jobs.models import Kind
from freshlane_hub.jobs.requests import request_job, request_retrain
from freshlane_vision.items import Item
from freshlane_vision.learning.policy import Change

_SHARES = ("sure_and_wrong_budget", "first_spot_check_share")
_LEARNING_SETTINGS = ("half_life_days", "sure_and_wrong_budget", "first_spot_check_share")
_SETTINGS = ("name", "time_zone", "mode", *_LEARNING_SETTINGS)


@transaction.atomic
def open_region(*, name: str, by: Actor) -> Region:
    region = add_region(name=name)
    audit(f"Added the region {region}.", by=by, new={"name": region.name})
    return region


@transaction.atomic
def open_store(*, by: Actor, copy_from: Store | None = None, **fields: Any) -> Store:
    """Add a store, with a copy of another's assortment if one is given."""
    store = add_store(**fields)
    if copy_from:
        copy_assortment(source=copy_from, target=store)
    audit(f"Opened {store.name}.", by=by, stores=[store], new=_settings_of(store))
    return store


@transaction.atomic
def open_store_selling(items: Iterable[Item], *, by: Actor, **fields: Any) -> Store:
    """Add a store that sells these items, which are shared with the chain."""
    store = open_store(by=by, **fields)
    for entry in items:
        item = list_item(store=store, name=entry.name, group=entry.group, share=True).item
        # Codes that the chain has already set are left alone.
        is_taken = Code.objects.filter(store=None, key__in=entry.codes).exists()
        if not item.code_values and not is_taken:
            set_codes(item=item, store=None, codes=entry.codes)
    return store


@transaction.atomic
def change_store(store: Store, *, by: Actor, **changes: object) -> Store:
    """Change a store's settings. Other columns are not written: uploads and workers own them."""
    store = lock_store(store.pk)
    old = _settings_of(store)
    if "region" in changes:
        changes["region"] = find_or_add_region(str(changes["region"]))
    for name, value in changes.items():
        setattr(store, name, value)
    store.full_clean()
    store.save(update_fields=list(changes))
    new = _settings_of(store)
    if any(old[name] != new[name] for name in _LEARNING_SETTINGS):
        request_retrain(store.pk, Change.SETTINGS)
    audit_edit(store.name, old=old, new=new, by=by, stores=[store], shares=_SHARES)
    return store


@transaction.atomic
def close_store(store: Store, *, by: Actor) -> None:
    """Turn a store's lanes off, and cancel its jobs. Its data is kept."""
    store = lock_store(store.pk)
    old, new = {"closed_at": store.closed_at}, {"closed_at": store.closed_at or timezone.now()}
    Store.objects.filter(pk=store.pk).update(**new)
    cancel_jobs(store.jobs.all())
    audit(f"Closed {store.name}.", by=by, stores=[store], old=old, new=new)


@transaction.atomic
def reopen_store(store: Store, *, by: Actor) -> None:
    """Turn a closed store's lanes on again, and retrain it if it has fallen behind."""
    store = lock_store(store.pk)
    old, new = {"closed_at": store.closed_at}, {"closed_at": None}
    Store.objects.filter(pk=store.pk).update(**new)
    if store.closed_at and store.revision > store.trained_revision:
        request_job(Kind.RETRAIN, store.pk)
    audit(f"Reopened {store.name}.", by=by, stores=[store], old=old, new=new)


def _settings_of(store: Store) -> dict[str, object]:
    """Return what the audit log records of a store."""
    return {"region": store.region.name} | {name: getattr(store, name) for name in _SETTINGS}
