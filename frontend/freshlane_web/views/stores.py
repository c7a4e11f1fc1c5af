"""A store's summary and settings, and the forms that open a store or change many."""

from django.core.exceptions import PermissionDenied
from django.db.models import Q
from django.http import HttpResponse
from django.shortcuts import render
from django.utils import timezone

from freshlane_hub.chain.models import TIME_ZONES, Mode, Store
from freshlane_hub.figures.reports import report_on_store
from freshlane_hub.learning.interventions import interventions_for
from freshlane_hub.learning.models import UNDO_WINDOW, InterventionKind
from freshlane_hub.learning.operators import operators_in
from freshlane_vision.recipes import RECIPES
from freshlane_web.requests import SignedInRequest, get_store_or_404, paginate, store_choices

_FORM_CHOICES = {
    "zones": sorted(TIME_ZONES),
    "modes": Mode.choices,
    "recipes": list(RECIPES),
    "months": range(1, 13),
}
_INTERVENTIONS_PAGE_SIZE = 10


def store_summary(request: SignedInRequest, code: str) -> HttpResponse:
    """Show a store's rates, lanes and weak spots."""
    store = get_store_or_404(request, code)
    report = report_on_store(store, now=timezone.now())
    lanes = store.lanes.filter(revoked_at=None)
    context = {"store": store, "report": report, "lanes": lanes, "modes": Mode.choices}
    return render(request, "freshlane/store.html", context)


def store_settings(request: SignedInRequest, code: str) -> HttpResponse:
    """Show a store's settings, its undo form, and what can still be taken back."""
    store = get_store_or_404(request, code)
    recent = interventions_for(request.user).filter(
        stores=store, made_at__gt=timezone.now() - UNDO_WINDOW
    )
    is_review = Q(kind=InterventionKind.REVIEW)
    context = _FORM_CHOICES | {
        "store": store,
        "lanes": store.lanes.all(),
        "operators": operators_in(store),
        "undos": paginate(request, recent.exclude(is_review), _INTERVENTIONS_PAGE_SIZE, "undos"),
        "verdicts": paginate(
            request, recent.filter(is_review), _INTERVENTIONS_PAGE_SIZE, "verdicts"
        ),
        "may_close": request.user.manages_region(store.region.name),
    }
    return render(request, "freshlane/store_settings.html", context)


def open_store(request: SignedInRequest) -> HttpResponse:
    """Show the form that opens a store."""
    if not request.user.is_senior:
        raise PermissionDenied
    regions = request.user.visible_regions()
    context = _FORM_CHOICES | {
        "regions": regions,
        "stores": store_choices(request),
        "store": Store(mode=Mode.SILENT),
    }
    return render(request, "freshlane/open_store.html", context)


def change_many(request: SignedInRequest) -> HttpResponse:
    """Show the form that applies one change to many stores."""
    if not request.user.may_write:
        raise PermissionDenied
    stores = request.user.visible_stores().filter(closed_at=None)
    context = _FORM_CHOICES | {
        "stores": stores.order_by("region__name", "name").values_list(
            "code", "name", "region__name", named=True
        ),
    }
    return render(request, "freshlane/change_many.html", context)
