"""Keeps each resource to the stores that the caller may see."""

from typing import Any, TypeVar

from django.db.models import Model, QuerySet
from drf_spectacular.utils import extend_schema, extend_schema_field
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.viewsets import ReadOnlyModelViewSet

from freshlane_hub.api.access import user_of
from freshlane_hub.chain.models import Store

Row = TypeVar("Row", bound=Model)


@extend_schema_field(str)
class StoreField(serializers.SlugRelatedField[Store]):
    """A store by its code. Someone else's store reads as one that does not exist."""

    def __init__(self, **options: Any) -> None:
        super().__init__(slug_field="code", **options)

    def get_queryset(self) -> QuerySet[Store]:
        if "request" not in self.context:
            return Store.objects.none()
        return user_of(self.context["request"]).visible_stores()

    def to_internal_value(self, data: Any) -> Store:
        return super().to_internal_value(serializers.CharField().run_validation(data))


class StoreFilter(serializers.Serializer[Any]):
    """Each field that is given filters the list by the column of the same name."""

    store = StoreField(required=False, help_text="A store's code.")


class ByStoreViewSet(ReadOnlyModelViewSet[Row]):
    ordering = "-pk"
    lookup_value_regex = "[0-9]{1,18}"
    filters: type[StoreFilter] = StoreFilter

    def get_queryset(self) -> QuerySet[Row]:
        rows = super().get_queryset().select_related("store")
        if getattr(self, "swagger_fake_view", False):
            return rows.none()
        return rows.filter(store__in=user_of(self.request).visible_stores())

    def filter_queryset(self, queryset: Any) -> Any:
        given = self.filters(
            data=self.request.query_params.dict(), context={"request": self.request}
        )
        given.is_valid(raise_exception=True)
        return queryset.filter(**given.validated_data)

    @extend_schema(parameters=[StoreFilter])
    def list(self, request: Request, *args: Any, **kwargs: Any) -> Response:
        return super().list(request, *args, **kwargs)
