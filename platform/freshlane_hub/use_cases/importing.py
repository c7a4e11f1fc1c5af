"""Importing a file of codes and names: all of it or, if anything stops it, none."""

from collections.abc import Mapping
from functools import partial

from django.db import transaction
from django.db.models import F, Q

from freshlane_hub.audit.log import Actor, audit
from freshlane_hub.catalog.importing.changes import Changes
from freshlane_hub.catalog.importing.conflicts import settle_conflicts
from freshlane_hub.catalog.importing.draft import Draft
from freshlane_hub.catalog.importing.entries import Entry, group_lines
from freshlane_hub.catalog.importing.lines import Line, parse_lines
from freshlane_hub.catalog.importing.results import ImportOptions, ImportResult
from freshlane_hub.catalog.importing.tables import Table, read_table
from freshlane_hub.catalog.models import ColumnChoice
from freshlane_hub.chain.models import Store
from freshlane_hub.chain.stores import lock_store
from freshlane_hub.errors import RefusedError
from freshlane_vision.codes import code_key
from freshlane_vision.kinds.suggestions import suggest_kinds

# No one reads a longer preview line by line, so it does not wait for the encoder.
_MOST_TO_CHECK = 1000


def import_file(
    data: bytes,
    *,
    file_name: str,
    store: Store | None,
    by: Actor,
    options: ImportOptions | None = None,
    dry_run: bool = False,
) -> ImportResult:
    """Import a spreadsheet into a store's assortment, or into the chain's catalogue.

    With `dry_run`, work out what would change, and change nothing.
    """
    options = options or ImportOptions()
    if options.delist_missing and not store:
        raise RefusedError("Only a store's items can be delisted, so choose a store.")
    table = read_table(data, options.columns, partial(_remembered, store))
    entries, file_codes, result = _read(table, options)

    def plan() -> Draft:
        draft = Draft(store)
        changes = Changes(draft, result, share=by.is_administrator)
        changes.apply(entries)
        if options.delist_missing:
            twins = {row.organic_twin for row in result.rows if row.organic_twin}
            uncoded = {
                code_key(row["article"]) for row in table.rows if row["article"] and not row["code"]
            }
            changes.delist_missing(file_codes | twins, uncoded, even_most=options.delist_most)
        changes.note_fallbacks()
        return draft

    if dry_run or result.is_stopped:
        plan()
        return _with_suggestions(result) if dry_run and len(entries) <= _MOST_TO_CHECK else result
    with transaction.atomic():
        if store:
            lock_store(store.pk)
        draft = plan()
        if result.is_stopped:
            return result
        if result.changes:
            draft.save()
        if options.columns:
            columns = {**_remembered(store, result.layout.key), **options.columns}
            ColumnChoice.objects.update_or_create(
                store=store, key=result.layout.key, defaults={"columns": columns}
            )
        result.applied = True
        verb = "Imported" if result.changes else "Read"
        audit(
            f"{verb} {file_name}. {result}", by=by, stores=[store], new={"changes": result.changes}
        )
    return result


def _read(table: Table, options: ImportOptions) -> tuple[dict[Line, Entry], set[str], ImportResult]:
    """Return the lines to import, the keys of all the file's codes, and the result so far."""
    lines, rejected = parse_lines(table.rows)
    result = ImportResult(
        rejected=rejected,
        layout=table.layout,
        unused_columns=table.unused_columns,
        unused_sheets=table.unused_sheets,
    )
    entries = group_lines(lines, options.kinds)
    kept = settle_conflicts(entries, options, result)
    sheets = list(dict.fromkeys(["", *(row.sheet for row in table.rows)]))
    result.rejected.sort(key=lambda one: (sheets.index(one.sheet), one.row))
    if not kept and not result.problems:
        result.refusal = f"No row can be imported. {result.rejected[0]}"
    file_codes = {code_key(code) for line in lines for code in line.codes}
    return {line: entries[line] for line in kept}, file_codes, result


def _remembered(store: Store | None, key: str) -> Mapping[str, str]:
    """Return the columns that were chosen for this layout in the store, or else for the chain."""
    choices = ColumnChoice.objects.filter(Q(store=store) | Q(store=None), key=key)
    first = choices.order_by(F("store").asc(nulls_last=True)).first()
    return first.columns if first else {}


def _with_suggestions(result: ImportResult) -> ImportResult:
    unmatched = [row for row in result.rows if not row.kind]
    suggested = suggest_kinds(row.item for row in unmatched)
    for row in unmatched:
        row.suggestion = suggested.get(row.item)
    return result
