from django.core.exceptions import PermissionDenied
from django.db.models import Count, Q
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, render
from django.utils import timezone

from freshlane_hub.catalog.assortments import codes_in
from freshlane_hub.catalog.items import items_seen_from
from freshlane_hub.learning.models import Prototype
from freshlane_hub.releases.progress import progress_of
from freshlane_vision.learning.prototypes import decay
from freshlane_web.requests import (
    SignedInRequest,
    chosen_store,
    chosen_stores,
    page_of,
    store_options,
)

_SHOWN = 48
_MOST_STORES = 12


def item_page(request: SignedInRequest, pk: int) -> HttpResponse:
    visible, store = request.user.visible_stores(), chosen_store(request)
    item = get_object_or_404(items_seen_from(visible).select_related("store").with_codes(), pk=pk)
    listing = store and store.listings.filter(item=item).first()
    prototypes = Prototype.objects.filter(item=item, store__in=chosen_stores(request, store))
    page = page_of(request, prototypes.order_by("-mislabel_score").only("pk"), _SHOWN)
    shown = Prototype.objects.filter(pk__in=[one.pk for one in page]).select_related(
        "example", "store", "resembles"
    )
    now = timezone.now()
    counts = {"photos": Count("pk"), "odd": Count("pk", filter=Q(mislabel_score__gt=0))}
    by_store = (
        prototypes.values("store").annotate(**counts).order_by("-odd", "-photos")[:_MOST_STORES]
    )
    names = visible.in_bulk([row["store"] for row in by_store])
    context = {
        "item": item,
        "store": store,
        "stores": store_options(request),
        "listing": listing,
        "codes": codes_in(store)[item.pk] if store else [],
        "progress": listing and progress_of(listing),
        "page": page,
        "prototypes": [
            (one, one.uses * decay((now - one.counted_at).total_seconds(), one.store.half_life))
            for one in shown.order_by("-mislabel_score")
        ],
        "by_store": [(names[row["store"]], row) for row in by_store],
        "months": range(1, 13),
    }
    return render(request, "freshlane/item.html", context)


def teach(request: SignedInRequest) -> HttpResponse:
    if not request.user.may_write:
        raise PermissionDenied
    return render(
        request,
        "freshlane/teach.html",
        {"store": chosen_store(request), "stores": store_options(request)},
    )
