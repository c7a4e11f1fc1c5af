"""The catalogue's items."""

from typing import Any

from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema
from rest_framework import mixins, serializers
from rest_framework.decorators import action
from rest_framework.exceptions import PermissionDenied
from rest_framework.permissions import BasePermission
from rest_framework.request import Request
from rest_framework.response import Response

from freshlane_hub.accounts.models import User
from freshlane_hub.api.access import AdministratorsWrite, ManagersWrite, actor_of, user_of
from freshlane_hub.api.fields import (
    ItemField,
    StoreField,
    codes_field,
    require_store_or_administrator,
    validated_data,
)
from freshlane_hub.api.scoping import ScopedViewSet
from freshlane_hub.api.variants import VariantSerializer
from freshlane_hub.catalog.items import visible_items
from freshlane_hub.catalog.models import Item
from freshlane_hub.use_cases.catalogue import add_item, change_item
from freshlane_hub.use_cases.merging import merge_items


class ItemSerializer(serializers.ModelSerializer[Item]):
    store = StoreField(read_only=True, allow_null=True, help_text="Null for a shared item.")
    codes = codes_field(source="code_values", help_text="PLUs or GTINs, as text.")
    variants = VariantSerializer(source="default_variants", many=True, read_only=True)

    class Meta:
        model = Item
        fields = ["id", "name", "group", "description", "kind", "codes", "variants", "store"]

    def create(self, validated_data: dict[str, Any]) -> Item:
        return add_item(**self._changes(validated_data))

    def update(self, instance: Item, validated_data: dict[str, Any]) -> Item:
        require_store_or_administrator(instance.store, self.context["request"])
        return change_item(instance, **self._changes(validated_data))

    def _changes(self, validated_data: dict[str, Any]) -> dict[str, Any]:
        codes = validated_data.pop("code_values", None)
        return validated_data | {"codes": codes, "by": actor_of(self.context["request"])}


class MergeSerializer(serializers.Serializer[Any]):
    into = ItemField()


class ItemViewSet(mixins.CreateModelMixin, mixins.UpdateModelMixin, ScopedViewSet[Item]):
    """The shared items, and the caller's stores' own. Administrators alone edit shared ones."""

    queryset = Item.objects.none()
    serializer_class = ItemSerializer
    ordering = "pk"

    def get_permissions(self) -> list[BasePermission]:
        return [ManagersWrite() if self.detail else AdministratorsWrite()]

    def visible_to(self, user: User) -> QuerySet[Item]:
        items = visible_items(user.visible_stores()).select_related("store")
        return items if self.detail else items.with_codes()

    @extend_schema(request=MergeSerializer)
    @action(methods=["post"], detail=True)
    def merge(self, request: Request, pk: str) -> Response:
        """Merge this item into another. A manager may merge only a store's own item."""
        source, target = self.get_object(), validated_data(MergeSerializer, request)["into"]
        if source.store is None and not user_of(request).is_administrator:
            raise PermissionDenied("Only an administrator may merge a shared item.")
        merge_items(source=source, target=target, by=actor_of(request))
        return Response(ItemSerializer(target).data)
