"""Reads the store, the search and the page number from a request."""

from collections.abc import Sequence
from typing import Any

from django.core.paginator import Page, Paginator
from django.db.models import QuerySet
from django.http import Http404, HttpRequest
from django.shortcuts import get_object_or_404
from django_htmx.middleware import HtmxDetails

from freshlane_hub.accounts.models import User
from freshlane_hub.chain.models import Store


class SignedInRequest(HttpRequest):
    """A request after the sign-in and htmx middleware have run."""

    user: User
    htmx: HtmxDetails


def get_store_or_404(request: SignedInRequest, code: str) -> Store:
    """Return the store with this code. One that the user may not see is a 404 too."""
    if not code.isprintable():
        raise Http404
    stores = request.user.visible_stores().select_related("region", "release")
    return get_object_or_404(stores, code=code)


def selected_store(request: SignedInRequest) -> Store | None:
    """Return the store named by the `store` query parameter, if there is one."""
    code = request.GET.get("store")
    return get_store_or_404(request, code) if code else None


def stores_in_scope(request: SignedInRequest, store: Store | None) -> QuerySet[Store]:
    """Return the given store alone or, with none, every store that the user may see."""
    return Store.objects.filter(pk=store.pk) if store else request.user.visible_stores()


def store_choices(request: SignedInRequest) -> list[tuple[str, str]]:
    """Return the code and name of each open store that the user may see."""
    return list(
        request.user.visible_stores()
        .filter(closed_at=None)
        .order_by("name")
        .values_list("code", "name")
    )


def open_store_choices(request: SignedInRequest) -> dict[str, Any]:
    """Return `store` and `stores` for a form that changes one. A closed store is not offered."""
    store = selected_store(request)
    if store and store.closed_at:
        return {"closed": store}
    return {"store": store, "stores": store_choices(request)}


def search_query(request: SignedInRequest) -> str:
    """Return the `q` query parameter, without control characters or outer spaces."""
    return "".join(filter(str.isprintable, request.GET.get("q", ""))).strip()


def paginate(
    request: SignedInRequest, rows: Sequence[Any] | QuerySet[Any], size: int = 50, key: str = "page"
) -> Page[Any]:
    """Return the page of rows that a query parameter asks for, or the last if there are fewer."""
    return Paginator(rows, size).get_page(request.GET.get(key))
