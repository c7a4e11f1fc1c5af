"""An item's page, and the form that teaches a new item."""

from django.core.exceptions import PermissionDenied
from django.db.models import Count, Q
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, render
from django.utils import timezone

from freshlane_hub.catalog.codes import variants_for
from freshlane_hub.catalog.items import visible_items
from freshlane_hub.catalog.pictures import approved_pictures
from freshlane_hub.learning.models import Prototype
from freshlane_hub.learning.pictures import pictures_of
from freshlane_hub.releases.progress import progress_of
from freshlane_vision.kinds.lexicon import lexicon
from freshlane_vision.learning.prototypes import decay
from freshlane_web.requests import (
    SignedInRequest,
    open_store_choices,
    paginate,
    selected_store,
    store_choices,
    stores_in_scope,
)

_PAGE_SIZE = 48
_MAX_STORES = 12


def item_page(request: SignedInRequest, pk: int) -> HttpResponse:
    """Show an item's photos, likely mislabels first, with the forms that change it."""
    visible, store = request.user.visible_stores(), selected_store(request)
    item = get_object_or_404(visible_items(visible).select_related("store").with_codes(), pk=pk)
    listing = store and store.listings.filter(item=item).first()
    prototypes = Prototype.objects.filter(item=item, store__in=stores_in_scope(request, store))
    page = paginate(request, prototypes.order_by("-mislabel_score").only("pk"), _PAGE_SIZE)
    shown = Prototype.objects.filter(pk__in=[one.pk for one in page]).select_related(
        "example", "store", "resembles"
    )
    now = timezone.now()
    by_store = (
        prototypes.values("store")
        .annotate(photos=Count("pk"), doubtful=Count("pk", filter=Q(mislabel_score__gt=0)))
        .order_by("-doubtful", "-photos")[:_MAX_STORES]
    )
    names = visible.in_bulk([row["store"] for row in by_store])
    variants = variants_for(item, store)
    is_for_the_chain = request.user.is_administrator and not (store or item.store_id)
    context = {
        "item": item,
        "store": store,
        "stores": store_choices(request),
        "listing": listing,
        "codes": [code.value for code in variants],
        "variants": variants,
        "may_edit": request.user.may_write and (bool(listing) or is_for_the_chain),
        "picture": approved_pictures(store).filter(item=item).defer("jpeg").first(),
        "typical_photo": store and pictures_of([item.pk], [store]).get(item.pk),
        "kinds": lexicon().kinds,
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
    """Show the form that adds an item to a store, with or without photos."""
    if not request.user.may_write:
        raise PermissionDenied
    return render(request, "freshlane/teach.html", open_store_choices(request))
