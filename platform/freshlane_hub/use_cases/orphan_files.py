"""Finds and deletes the files that no row refers to, such as the crops of an upload that failed.

A file is written before its row commits, so a rollback or a crash leaves it behind. It is first
noted as an orphan, and deleted if it still is one after a grace period. That is counted from the
finding, by the trusted time, so a wrong date on a file cannot shorten it. Only files that were
written under the database's claim on the storage are noted: others may be another database's.
"""

import logging
from collections.abc import Iterator
from datetime import datetime, timedelta

from django.apps import apps
from django.core.files.storage import default_storage
from django.db.models import FileField, Model

from freshlane_hub.chain.models import Store
from freshlane_hub.storage.claims import current_claim
from freshlane_hub.storage.listing import files_under, subfolders_of
from freshlane_hub.storage.models import Orphan

logger = logging.getLogger(__name__)

GRACE = timedelta(days=2)
"""Longer than any transaction, and than a backup takes to copy the files that its rows name."""
_FILES_PER_STATEMENT = 500


def find_orphan_crops(store: Store, *, now: datetime) -> None:
    """Note the store's crops that no row refers to. `now` must be trusted time."""
    _find_orphans(f"crops/{store.pk}", store, now)


def find_orphan_parts(*, now: datetime) -> None:
    """Note the files of model parts that no row refers to. `now` must be trusted time."""
    for folder in subfolders_of("parts"):
        _find_orphans(folder, None, now)


def delete_orphans(*, now: datetime) -> None:
    """Delete the files that have been orphans for the grace period. `now` must be trusted time."""
    due = Orphan.objects.filter(found_at__lt=now - GRACE).values_list("name", flat=True)
    while (claim := current_claim()) and (
        batch := list(due.filter(claim=claim)[:_FILES_PER_STATEMENT])
    ):
        # This check decides, so it asks every row, whatever its store.
        unused = set(batch)
        for model, field in _file_fields():
            rows = model._base_manager.filter(**{f"{field}__in": batch})
            unused -= set(rows.values_list(field, flat=True))
        for name in unused:
            default_storage.delete(name)
        Orphan.objects.filter(name__in=batch).delete()
        logger.info("Deleted %d files that no row referred to.", len(unused))


def _find_orphans(folder: str, store: Store | None, now: datetime) -> None:
    claim = current_claim()
    if claim is None:
        return
    # Files are listed before rows are read, so that few are noted only for being in flight.
    names = {name for name, written_at in files_under(folder) if written_at > claim.since}
    names.difference_update(_names_in_use(folder, store))
    Orphan.objects.bulk_create(
        (Orphan(claim=claim, name=name, found_at=now) for name in names),
        batch_size=_FILES_PER_STATEMENT,
        ignore_conflicts=True,
    )


def _names_in_use(folder: str, store: Store | None) -> Iterator[str]:
    """Yield the folder's files that the store's rows refer to, or else the rows of no store."""
    for model, field in _file_fields():
        has_store = any(one.name == "store" for one in model._meta.fields)
        rows = model._base_manager.filter(**{f"{field}__startswith": f"{folder}/"})
        if store and has_store:
            yield from rows.filter(store=store).values_list(field, flat=True)
        elif not store and not has_store:
            yield from rows.values_list(field, flat=True)


def _file_fields() -> Iterator[tuple[type[Model], str]]:
    """Yield every file field from Django's registry, so a new model needs nothing added here."""
    for model in apps.get_models():
        for field in model._meta.fields:
            if isinstance(field, FileField):
                yield model, field.name
