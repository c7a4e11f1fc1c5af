"""The matches that the item picker lists."""

from django.http import HttpResponse
from django.shortcuts import render

from freshlane_hub.catalog.items import visible_items
from freshlane_hub.catalog.search import certain_match, search_items
from freshlane_web.requests import SignedInRequest, search_query, selected_store, stores_in_scope

_MAX_OPTIONS = 30
_MAX_QUERY_LENGTH = 250


def item_matches(request: SignedInRequest) -> HttpResponse:
    """Render the best matches for `q`, by the names and codes of `store` or of all one's stores.

    `shared` leaves out stores' own items, and `without` leaves out the item with that id.
    """
    store = selected_store(request)
    stores = stores_in_scope(request, store)
    items = visible_items(stores.none() if "shared" in request.GET else stores)
    query = search_query(request)[:_MAX_QUERY_LENGTH]
    matches = [
        match
        for match in search_items(query, items=items, stores=stores)
        if str(match.item_id) != request.GET.get("without")
    ]
    listed = set(store.listings.values_list("item", flat=True)) if store else set()
    matches.sort(key=lambda match: (match.rank, match.item_id not in listed))
    shown = matches[:_MAX_OPTIONS]
    by_id = items.select_related("store").in_bulk([match.item_id for match in shown])
    context = {
        "options": [(by_id[match.item_id], match) for match in shown if match.item_id in by_id],
        "certain": certain_match(matches),
        "count": len(matches),
        "store": store,
        "listed": listed,
    }
    return render(request, "freshlane/parts/item_matches.html", context)
