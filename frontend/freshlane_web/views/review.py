"""The pages on which managers give verdicts on photos."""

from django.db.models import Prefetch, QuerySet
from django.http import HttpResponse
from django.shortcuts import render
from django.utils import timezone

from freshlane_hub.chain.models import Store
from freshlane_hub.events.models import Event
from freshlane_hub.figures.mistakes import commonest_causes, recent_mistakes
from freshlane_hub.learning.models import Example, ReviewItem, Trust
from freshlane_web.requests import (
    SignedInRequest,
    get_store_or_404,
    paginate,
    selected_store,
    store_choices,
    stores_in_scope,
)

_PAGE_SIZE = 48


def review_queue(request: SignedInRequest, *, shoppers_only: bool = False) -> HttpResponse:
    """List the photos that wait for a verdict, newest first."""
    store = selected_store(request)
    queued = ReviewItem.objects.filter(store__in=_open_stores(request, store))
    if shoppers_only:
        queued = queued.filter(example__trust=Trust.SHOPPER)
    page = paginate(request, queued.order_by("-pk").only("pk"), _PAGE_SIZE)
    related = ("store", "example__item", "example__event__first_choice", "example__lane")
    shown = (
        ReviewItem.objects.filter(pk__in=[one.pk for one in page])
        .select_related(*related)
        .order_by("-pk")
    )
    context = {"store": store, "page": page, "queued": shown, "shoppers_only": shoppers_only}
    return render(request, "freshlane/review.html", context | {"stores": store_choices(request)})


def recent_corrections(request: SignedInRequest) -> HttpResponse:
    """List the latest weighings whose item was not the lane's first choice."""
    store = selected_store(request)
    corrections = Event.objects.filter(store__in=_open_stores(request, store), is_correction=True)
    newest = list(corrections.order_by("-pk").values_list("pk", flat=True)[:_PAGE_SIZE])
    context = {"store": store, "weighings": _with_labels(newest), "stores": store_choices(request)}
    return render(request, "freshlane/corrections.html", context)


def mistakes(request: SignedInRequest, code: str, *, sure_only: bool = False) -> HttpResponse:
    """List the weighings behind a store's rate of wrong first choices, or of sure and wrong."""
    store, now = get_store_or_404(request, code), timezone.now()
    wrong = recent_mistakes(store, now=now, sure_only=sure_only)
    page = paginate(request, wrong.values_list("pk", flat=True), _PAGE_SIZE)
    context = {
        "store": store,
        "sure_only": sure_only,
        "page": page,
        "weighings": _with_labels(list(page)),
        "causes": commonest_causes(wrong),
    }
    return render(request, "freshlane/mistakes.html", context)


def _with_labels(ids: list[int]) -> QuerySet[Event]:
    """Return these events, newest first, each with its live example in `labels`."""
    labels = Example.objects.filter(withdrawn_at=None).select_related("prototype", "review_item")
    return (
        Event.objects.filter(pk__in=ids)
        .select_related("store", "lane", "item", "true_item", "first_choice")
        .prefetch_related(Prefetch("examples", labels, to_attr="labels"))
        .order_by("-pk")
    )


def _open_stores(request: SignedInRequest, store: Store | None) -> QuerySet[Store]:
    """Return the stores whose picks are shown. A closed store's come back if it reopens."""
    return stores_in_scope(request, store).filter(closed_at=None)
