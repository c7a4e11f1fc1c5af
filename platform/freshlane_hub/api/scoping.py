"""Keeps each resource to the stores that the caller may see."""

from typing import Any

from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.viewsets import ReadOnlyModelViewSet

from freshlane_hub.accounts.models import User
from freshlane_hub.api.access import user_of
from freshlane_hub.api.fields import Row, StoreField, validated_data


class StoreFilter(serializers.Serializer[Any]):
    """Each field that is given filters the list by the column of the same name."""

    store = StoreField(required=False, help_text="A store's code.")


class ScopedViewSet(ReadOnlyModelViewSet[Row]):
    ordering = "-pk"
    lookup_value_regex = "[0-9]{1,18}"

    def visible_to(self, user: User) -> QuerySet[Row]:
        raise NotImplementedError

    def get_queryset(self) -> QuerySet[Row]:
        if getattr(self, "swagger_fake_view", False):
            return super().get_queryset().none()
        return self.visible_to(user_of(self.request))


class ByStoreViewSet(ScopedViewSet[Row]):
    queryset: QuerySet[Row]
    filters: type[StoreFilter] = StoreFilter

    def visible_to(self, user: User) -> QuerySet[Row]:
        return self.queryset.select_related("store").filter(store__in=user.visible_stores())

    def filter_queryset(self, queryset: Any) -> Any:
        return (
            queryset
            if self.detail
            else queryset.filter(**validated_data(self.filters, self.request))
        )

    @extend_schema(parameters=[StoreFilter])
    def list(self, request: Request, *args: Any, **kwargs: Any) -> Response:
        return super().list(request, *args, **kwargs)
