"""The first page: the figures of all the user's stores, and what needs attention."""

from collections.abc import Callable
from typing import Any

from django.http import HttpResponse
from django.shortcuts import render
from django.utils import timezone

from freshlane_hub.figures.overview import StoreSummary
from freshlane_hub.figures.reports import overview_of
from freshlane_web.requests import SignedInRequest, paginate, search_query

_CONCERNS_SHOWN = 7
_MAX_CONCERNS = 100
_COLUMNS: dict[str, tuple[str, Callable[[StoreSummary], Any]]] = {
    "name": ("Store", lambda one: one.name.casefold()),
    "first_choice": (
        "First choice right",
        lambda one: one.rates.first_choice and one.rates.first_choice.value,
    ),
    "rung_up": ("Rung up automatically", lambda one: one.rates.rung_up and one.rates.rung_up.value),
    "sure_and_wrong": (
        "Sure and wrong",
        lambda one: one.rates.sure_and_wrong and one.rates.sure_and_wrong.value,
    ),
    "lanes": ("Lanes", lambda one: one.lanes_offline + one.lanes_outdated + one.lanes_troubled),
    "to_review": ("To review", lambda one: one.to_review),
}


def overview(request: SignedInRequest) -> HttpResponse:
    """Show the attention lines, the trend and a sortable table of stores."""
    regions = list(request.user.visible_regions())
    region = next((one for one in regions if str(one.pk) == request.GET.get("region")), None)
    stores = request.user.visible_stores()
    stores = stores.filter(region=region) if region else stores
    report = overview_of(stores, now=timezone.now())

    sort = request.GET.get("sort", "first_choice")
    value_of = _COLUMNS.get(sort.lstrip("-"), _COLUMNS["name"])[1]
    query = search_query(request).casefold()
    found = [one for one in report.stores if query in f"{one.name} {one.code}".casefold()]
    # Whichever way it is sorted, stores with nothing to show come last.
    rows = sorted(
        (one for one in found if value_of(one) is not None),
        key=value_of,
        reverse=sort.startswith("-"),
    )
    context = {
        "report": report,
        "regions": regions,
        "region": region,
        "concerns": report.needs_attention[:_CONCERNS_SHOWN],
        "more_concerns": report.needs_attention[_CONCERNS_SHOWN:_MAX_CONCERNS],
        "lanes": {
            name: sum(getattr(one, name) for one in report.stores)
            for name in ("lanes", "lanes_offline", "lanes_outdated")
        },
        "columns": [(name, f"-{name}", title) for name, (title, _) in _COLUMNS.items()],
        "sort": sort,
        "page": paginate(request, rows + [one for one in found if value_of(one) is None]),
        "closed": stores.exclude(closed_at=None).values_list("code", "name"),
    }
    return render(request, "freshlane/overview.html", context)
