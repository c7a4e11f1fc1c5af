"""Importing code lists in tests, and reading back what they made."""

import io

import openpyxl

from freshlane_hub.audit.log import COMMAND_LINE
from freshlane_hub.catalog.assortments import assortment_of
from freshlane_hub.catalog.importing.results import ImportOptions
from freshlane_hub.catalog.models import Item
from freshlane_hub.use_cases.importing import import_file


def take(data, store=None, *, dry_run=False, by=COMMAND_LINE, **options):
    return import_file(
        data.encode() if isinstance(data, str) else data,
        store=store,
        file_name="codes",
        by=by,
        options=ImportOptions(**options),
        dry_run=dry_run,
    )


def catalogue():
    return {str(item): sorted(item.code_values) for item in Item.objects.with_codes()}


def sold_in(store):
    return {str(item): sorted(item.codes) for item in assortment_of(store)}


def variant(store, code):
    return next(one for item in assortment_of(store) for one in item.variants if one.code == code)


def workbook(*sheets, titles=()):
    book, buffer = openpyxl.Workbook(), io.BytesIO()
    for number, rows in enumerate(sheets):
        sheet = book.create_sheet(titles[number] if titles else None)
        for row in rows:
            sheet.append(row)
    book.save(buffer)
    return buffer.getvalue()
