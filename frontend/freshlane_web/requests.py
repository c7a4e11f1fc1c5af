"""What pages read from a request. Another region's store reads as one that does not exist."""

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
    """What a view gets once the middleware has run."""

    user: User
    htmx: HtmxDetails


def get_store_or_404(request: SignedInRequest, code: str) -> Store:
    if not code.isprintable():
        raise Http404
    stores = request.user.visible_stores().select_related("region", "release")
    return get_object_or_404(stores, code=code)


def selected_store(request: SignedInRequest) -> Store | None:
    code = request.GET.get("store")
    return get_store_or_404(request, code) if code else None


def stores_in_scope(request: SignedInRequest, store: Store | None) -> QuerySet[Store]:
    return Store.objects.filter(pk=store.pk) if store else request.user.visible_stores()


def store_choices(request: SignedInRequest) -> list[tuple[str, str]]:
    return list(
        request.user.visible_stores()
        .filter(closed_at=None)
        .order_by("name")
        .values_list("code", "name")
    )


def search_query(request: SignedInRequest) -> str:
    return "".join(filter(str.isprintable, request.GET.get("q", ""))).strip()


def paginate(
    request: SignedInRequest, rows: Sequence[Any] | QuerySet[Any], size: int = 50
) -> Page[Any]:
    return Paginator(rows, size).get_page(request.GET.get("page"))
