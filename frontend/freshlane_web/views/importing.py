"""Importing a file of codes and names, with its preview, and a folder of pictures."""

from typing import Any

from django.core.exceptions import PermissionDenied
from django.http import HttpResponse
from django.shortcuts import render
from pydantic import ValidationError

from freshlane_hub.api.catalogue_files import ImportSerializer
from freshlane_hub.audit.log import Actor
from freshlane_hub.catalog.importing.headings import FIELDS
from freshlane_hub.catalog.importing.results import ImportOptions, ImportResult
from freshlane_hub.catalog.importing.tables import ColumnsNeededError, Layout
from freshlane_hub.use_cases.importing import import_file
from freshlane_vision.errors import FreshlaneError
from freshlane_vision.kinds.lexicon import lexicon
from freshlane_web.requests import SignedInRequest, get_store_or_404, open_store_choices

_MAX_LINES_SHOWN = 1000


def import_page(request: SignedInRequest) -> HttpResponse:
    """Show the import form or, for a POST, a preview. The import itself goes through the API."""
    if not request.user.may_write:
        raise PermissionDenied
    if request.method == "POST":
        return render(request, "freshlane/parts/import_preview.html", _preview(request))
    context = open_store_choices(request) | {"kinds": lexicon().kinds}
    return render(request, "freshlane/import.html", context)


def pictures_page(request: SignedInRequest) -> HttpResponse:
    """Show the form that takes a folder of pictures."""
    if not request.user.may_write:
        raise PermissionDenied
    return render(request, "freshlane/pictures.html", open_store_choices(request))


def _preview(request: SignedInRequest) -> dict[str, Any]:
    user, code = request.user, request.POST.get("store")
    if not (code or user.is_administrator):
        raise PermissionDenied
    store = get_store_or_404(request, code) if code else None
    data = request.POST.copy()
    data.update(request.FILES)  # type: ignore[arg-type]
    form = ImportSerializer(data=data, context={"request": request})
    if not form.is_valid():
        return {}
    file = form.validated_data["file"]
    try:
        options = ImportOptions.model_validate(form.validated_data)
        by = Actor(user.email, user.is_administrator)
        result = import_file(
            file.read(), file_name=file.name, store=store, by=by, options=options, dry_run=True
        )
    except ColumnsNeededError as error:
        return {"question": error.reason, **_columns(error.layout)}
    except (FreshlaneError, ValidationError) as error:
        return {"error": error}
    return {
        "result": result,
        "options": options,
        **_columns(result.layout),
        **_lines(result, options),
    }


def _columns(layout: Layout) -> dict[str, Any]:
    fields = {letter: field for field, letters in layout.columns.items() for letter in letters}
    columns = [
        (letter, heading, fields.get(letter, "")) for letter, heading in layout.headings.items()
    ]
    return {"layout": layout, "columns": columns, "fields": FIELDS}


def _lines(result: ImportResult, options: ImportOptions) -> dict[str, Any]:
    """Sort the file's names into those to check, which stay there once changed, and the rest."""
    named = list(enumerate({row.name: row for row in result.rows}.values()))
    to_check = [(n, row) for n, row in named if row.is_doubtful or row.name in options.kinds]
    others = [(n, row) for n, row in named if not (row.is_doubtful or row.name in options.kinds)]
    in_conflict = {place for conflict in result.conflicts for place in conflict.rows}
    return {
        "to_check": to_check,
        "others": others,
        "shown": f":{_MAX_LINES_SHOWN}",
        "faults": [one for one in result.problems if one.place not in in_conflict],
        "set_apart": [one for one in result.rejected if not one.stops_the_import],
    }
