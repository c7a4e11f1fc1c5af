"""Cursor paging, and a quick way to find a page among the rows of some of the stores."""

from dataclasses import dataclass
from typing import Any

from django.core.exceptions import ValidationError
from django.db import connection
from django.db.models import Model, OuterRef, Q, QuerySet, Subquery
from rest_framework.exceptions import NotFound
from rest_framework.pagination import CursorPagination
from rest_framework.request import Request

from freshlane_hub.chain.models import Store


@dataclass(frozen=True)
class StoreScope:
    """The rows of a list: those of these stores that meet the condition."""

    stores: QuerySet[Store]
    condition: Q


class Pages(CursorPagination):
    """Pages a list by cursor, since counting millions of rows is slow and offsets shift."""

    page_size = 100
    page_size_query_param = "limit"
    max_page_size = 1000

    def get_ordering(self, request: object, queryset: object, view: Any) -> tuple[str, ...]:
        return (view.ordering,)

    def paginate_queryset(
        self, queryset: Any, request: Request, view: Any = None
    ) -> list[Any] | None:
        try:
            model, scope = queryset.model, view.store_scope()
            if scope and view.ordering == "-pk" and _can_merge(model, scope):
                queryset = queryset.filter(pk__in=self._page_keys(model, scope, request))
            return super().paginate_queryset(queryset, request, view)
        except (ValueError, OverflowError, ValidationError) as error:
            raise NotFound("This cursor is not valid.") from error

    def _page_keys(self, model: type[Model], scope: StoreScope, request: Request) -> list[int]:
        """Return the keys that the page needs, by merging the first few of each store.

        That reads at most one page of the index for each store. Left to itself, PostgreSQL walks
        the whole table from the newest row, past those of all other stores.
        """
        offset, is_reversed, position = self.decode_cursor(request) or (0, False, None)
        # One more than the page, which tells whether another follows.
        count = offset + (self.get_page_size(request) or 0) + 1
        sign, beyond = ("", "pk__gt") if is_reversed else ("-", "pk__lt")
        rows = model._default_manager.filter(scope.condition, store=OuterRef("pk"))
        if position is not None:
            rows = rows.filter(**{beyond: position})
        first = rows.order_by(f"{sign}pk").values("pk")[:count]
        keys = scope.stores.annotate(key=_EachRow(first))
        return list(keys.order_by(f"{sign}key").values_list("key", flat=True)[:count])


class _EachRow(Subquery):
    """A subquery that gives the outer query one row for each of its own, as a lateral join does."""

    template = "unnest(ARRAY(%(subquery)s))"


def _can_merge(model: type[Model], scope: StoreScope) -> bool:
    """Return whether an index holds just the list's rows, by store and then newest first."""
    fields = ["store", f"-{model._meta.pk.name}"]
    return connection.vendor == "postgresql" and any(
        index.fields == fields and (index.condition or Q()) == scope.condition
        for index in model._meta.indexes
    )
