from typing import Any

from django.db.models import F, Prefetch, Q, QuerySet
from rest_framework import mixins, serializers, viewsets

from freshlane_hub.api.access import AdministratorsWrite, user_of
from freshlane_hub.api.scoping import StoreField
from freshlane_hub.catalog.items import save_item
from freshlane_hub.catalog.models import Code, Item
from freshlane_protocol.fields import PRINTABLE


def codes_field(**options: Any) -> serializers.ListField:
    code = serializers.RegexField(PRINTABLE, max_length=64)
    return serializers.ListField(child=code, max_length=100, required=False, **options)


class ItemSerializer(serializers.ModelSerializer[Item]):
    store = StoreField(read_only=True, allow_null=True, help_text="Set if it is one store's own.")
    codes = codes_field(source="code_values", help_text="PLUs or GTINs, as text.")

    class Meta:
        model = Item
        fields = ["id", "name", "group", "description", "codes", "store"]

    def create(self, validated_data: dict[str, Any]) -> Item:
        return self.update(Item(), validated_data)

    def update(self, instance: Item, validated_data: dict[str, Any]) -> Item:
        return save_item(
            instance,
            name=validated_data.get("name", instance.name),
            group=validated_data.get("group", instance.group),
            description=validated_data.get("description", instance.description),
            codes=validated_data.get("code_values"),
        )


class ItemViewSet(
    mixins.CreateModelMixin, mixins.UpdateModelMixin, viewsets.ReadOnlyModelViewSet[Item]
):
    queryset = Item.objects.none()
    serializer_class = ItemSerializer
    permission_classes = [AdministratorsWrite]
    ordering = "pk"

    def get_queryset(self) -> QuerySet[Item]:
        stores = user_of(self.request).visible_stores()
        items = Item.objects.filter(Q(store=None) | Q(store__in=stores)).select_related("store")
        codes = Code.objects.filter(Q(store=None) | Q(store=F("item__store")))
        return items.prefetch_related(Prefetch("codes", codes)) if self.action == "list" else items
