from typing import Any

from rest_framework import mixins, serializers

from freshlane_hub.api.access import user_of
from freshlane_hub.api.items import codes_field
from freshlane_hub.api.scoping import ByStoreViewSet, StoreField
from freshlane_hub.catalog.assortments import codes_in, delist_item, list_item, revise_listing
from freshlane_hub.catalog.models import Listing


class ListingSerializer(serializers.ModelSerializer[Listing]):
    store = StoreField()
    codes = codes_field(help_text="Given, they take the place of the item's codes in this store.")

    class Meta:
        model = Listing
        fields = ["id", "store", "item", "name", "group", "description", "codes"]
        read_only_fields = ["item"]
        validators: list[Any] = []

    def to_representation(self, instance: Listing) -> dict[str, Any]:
        by_store = self.context.setdefault("codes", {})
        if instance.store_id not in by_store:
            by_store[instance.store_id] = codes_in(instance.store)
        codes = by_store[instance.store_id][instance.item_id]
        return super().to_representation(instance) | {"codes": codes}

    def create(self, validated_data: dict[str, Any]) -> Listing:
        return list_item(**validated_data, share=user_of(self.context["request"]).is_administrator)


class ListingChangeSerializer(ListingSerializer):
    store = StoreField(read_only=True)

    class Meta(ListingSerializer.Meta):
        read_only_fields = ["item", "name", "group"]

    def update(self, instance: Listing, validated_data: dict[str, Any]) -> Listing:
        return revise_listing(instance, **validated_data)


class ListingViewSet(
    mixins.CreateModelMixin,
    mixins.UpdateModelMixin,
    mixins.DestroyModelMixin,
    ByStoreViewSet[Listing],
):
    """The stores' assortments. Creating a listing matches or adds its item."""

    queryset = Listing.objects.all()
    ordering = "pk"

    def get_serializer_class(self) -> type[ListingSerializer]:
        return ListingChangeSerializer if self.detail else ListingSerializer

    def perform_destroy(self, instance: Listing) -> None:
        delist_item(instance)
