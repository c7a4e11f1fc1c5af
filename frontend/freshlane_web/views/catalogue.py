"""The chain's catalogue, and a store's assortment."""

from django.db.models import Count, Exists, OuterRef, Q, prefetch_related_objects
from django.http import HttpResponse
from django.shortcuts import render

from freshlane_hub.catalog.codes import barcode_patterns, codes_in
from freshlane_hub.catalog.items import visible_items
from freshlane_hub.catalog.models import Code
from freshlane_hub.learning.pictures import pictures_of
from freshlane_vision.codes import code_key
from freshlane_vision.items import name_key
from freshlane_web.requests import (
    SignedInRequest,
    get_store_or_404,
    paginate,
    search_query,
)


def catalogue(request: SignedInRequest) -> HttpResponse:
    """List the shared items and the user's stores' own, with a search by name or code."""
    stores, query = request.user.visible_stores(), search_query(request)
    codes = Code.objects.filter(Q(store=None) | Q(store__in=stores), item=OuterRef("pk"))
    items = visible_items(stores).annotate(has_code=Exists(codes))
    if query:
        items = items.filter(
            Q(key__contains=name_key(query)) | Exists(codes.filter(key=code_key(query)))
        )
    if "uncoded" in request.GET:
        items = items.filter(has_code=False)
    page = paginate(request, items.select_related("store").with_codes())
    pictures = pictures_of([item.pk for item in page], stores)
    rows = [(item, pictures.get(item.pk)) for item in page]
    context = {"page": page, "rows": rows, "patterns": barcode_patterns()}
    return render(request, "freshlane/catalogue.html", context)


def assortment(request: SignedInRequest, code: str) -> HttpResponse:
    """List the items that one store sells, with its codes, seasons and photo counts."""
    store, query = get_store_or_404(request, code), search_query(request)
    codes = codes_in(store)
    listings = [
        one
        for one in store.listings.all()
        if (name_key(query) in one.key or code_key(query) in map(code_key, codes[one.item_id]))
        and not ("uncoded" in request.GET and codes[one.item_id])
    ]
    page = paginate(request, listings)
    prefetch_related_objects(list(page), "item")
    ids = [one.item_id for one in page]
    pictures = pictures_of(ids, [store])
    photos = dict(store.prototypes.filter(item__in=ids).values_list("item").annotate(Count("pk")))
    rows = [
        (one, pictures.get(one.item_id), codes[one.item_id], photos.get(one.item_id, 0))
        for one in page
    ]
    return render(
        request, "freshlane/assortment.html", {"store": store, "page": page, "rows": rows}
    )
