"""The chain's catalogue, a store's assortment, and importing a file into them."""

from typing import Any

from django.core.exceptions import PermissionDenied
from django.db.models import Count, Exists, OuterRef, Q, prefetch_related_objects
from django.http import HttpResponse
from django.shortcuts import render

from freshlane_hub.catalog.assortments import codes_in
from freshlane_hub.catalog.items import visible_items
from freshlane_hub.catalog.models import Code
from freshlane_hub.learning.pictures import pictures_of
from freshlane_hub.use_cases.catalogue import preview_file
from freshlane_vision.errors import FreshlaneError
from freshlane_vision.items import code_key, name_key
from freshlane_web.requests import (
    SignedInRequest,
    get_store_or_404,
    paginate,
    search_query,
    selected_store,
    store_choices,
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
    return render(request, "freshlane/catalogue.html", {"page": page, "rows": rows})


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


def import_file(request: SignedInRequest) -> HttpResponse:
    """Show the import form or, for a POST, a preview. The import itself goes through the API."""
    user = request.user
    if not user.may_write:
        raise PermissionDenied
    if request.method != "POST":
        context = {"store": selected_store(request), "stores": store_choices(request)}
        return render(request, "freshlane/import.html", context)
    code, preview = request.POST.get("store"), dict[str, Any]()
    if not (code or user.is_administrator):
        raise PermissionDenied
    if file := request.FILES.get("file"):
        store = get_store_or_404(request, code) if code else None
        try:
            preview["result"] = preview_file(file.read(), store=store, share=user.is_administrator)
        except FreshlaneError as error:
            preview["error"] = error
    return render(request, "freshlane/parts/import_preview.html", preview)
