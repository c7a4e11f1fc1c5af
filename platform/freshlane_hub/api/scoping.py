"""Keeps each resource to the stores that the caller may see."""

from typing import Any

from django.db.models import Model, Q, QuerySet
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.viewsets import ReadOnlyModelViewSet

from freshlane_hub.accounts.models import User
from freshlane_hub.api.access import user_of
from freshlane_hub.api.fields import StoreField, validated_data
from freshlane_hub.api.paging import StoreScope


class StoreFilter(serializers.Serializer[Any]):
    """A list's query parameters. Each one that is given filters by the column of its name."""

    store = StoreField(required=False, help_text="A store's code.")


class ScopedViewSet[Row: Model](ReadOnlyModelViewSet[Row]):
    # A docstring here or in ByStoreViewSet would describe, in OpenAPI, each resource that has none.
    ordering = "-pk"
    lookup_value_regex = "[0-9]{1,18}"

    def visible_to(self, user: User) -> QuerySet[Row]:
        """Return the rows that this user may see."""
        raise NotImplementedError

    def store_scope(self) -> StoreScope | None:
        """Return the stores and filters that make up the list, if it is of only some stores."""
        return None

    def get_queryset(self) -> QuerySet[Row]:
        if getattr(self, "swagger_fake_view", False):
            return super().get_queryset().none()
        return self.visible_to(user_of(self.request))


class ByStoreViewSet[Row: Model](ScopedViewSet[Row]):
    queryset: QuerySet[Row]
    filters: type[StoreFilter] = StoreFilter

    def visible_to(self, user: User) -> QuerySet[Row]:
        return self.queryset.select_related("store").filter(store__in=user.visible_stores())

    def store_scope(self) -> StoreScope | None:
        user, filters = user_of(self.request), validated_data(self.filters, self.request)
        if store := filters.pop("store", None):
            return StoreScope(user.visible_stores().filter(pk=store.pk), Q(**filters))
        return None if user.is_administrator else StoreScope(user.visible_stores(), Q(**filters))

    def filter_queryset(self, queryset: Any) -> Any:
        return (
            queryset
            if self.detail
            else queryset.filter(**validated_data(self.filters, self.request))
        )

    @extend_schema(parameters=[StoreFilter])
    def list(self, request: Request, *args: Any, **kwargs: Any) -> Response:
        return super().list(request, *args, **kwargs)
