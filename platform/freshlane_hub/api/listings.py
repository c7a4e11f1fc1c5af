"""The listings that make up each store's assortment."""

from typing import Any

from drf_spectacular.utils import extend_schema, extend_schema_field
from rest_framework import mixins, serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from freshlane_hub.api.access import actor_of
from freshlane_hub.api.fields import (
    StoreField,
    codes_field,
)
from freshlane_hub.api.scoping import ByStoreViewSet
from freshlane_hub.api.variants import VariantSerializer
from freshlane_hub.catalog.codes import variants_of
from freshlane_hub.catalog.models import Code, Listing
from freshlane_hub.releases.progress import Progress, progress_of
from freshlane_hub.use_cases.assortments import change_listing, sell_item, stop_selling
from freshlane_hub.use_cases.merging import keep_apart


class ListingSerializer(serializers.ModelSerializer[Listing]):
    store = StoreField()
    codes = codes_field(help_text="If set, these replace the item's codes in this store.")
    variants = serializers.SerializerMethodField()
    # Read once for a whole page, whose rows share one serializer.
    _codes: dict[tuple[int, int], list[Code]] | None = None

    class Meta:
        model = Listing
        read_only_fields = ["item", "in_season"]
        fields = [
            "id",
            "store",
            "name",
            "group",
            "description",
            "codes",
            "variants",
            "first_month",
            "last_month",
            *read_only_fields,
        ]
        validators: list[Any] = []

    def to_representation(self, instance: Listing) -> dict[str, Any]:
        codes = [code.value for code in self._codes_of(instance)]
        return super().to_representation(instance) | {"codes": codes}

    @extend_schema_field(VariantSerializer(many=True))
    def get_variants(self, listing: Listing) -> Any:
        return VariantSerializer(self._codes_of(listing), many=True).data

    def _codes_of(self, listing: Listing) -> list[Code]:
        if self._codes is None:
            page = getattr(self.parent, "instance", None) or [listing]
            self._codes = variants_of(Listing.objects.filter(pk__in=[one.pk for one in page]))
        return self._codes.get((listing.store_id, listing.item_id), [])

    def create(self, validated_data: dict[str, Any]) -> Listing:
        return sell_item(**validated_data, by=actor_of(self.context["request"]))


class ListingChangeSerializer(ListingSerializer):
    store = StoreField(read_only=True)

    class Meta(ListingSerializer.Meta):
        extra_kwargs = {"name": {"required": False}}

    def update(self, instance: Listing, validated_data: dict[str, Any]) -> Listing:
        return change_listing(instance, by=actor_of(self.context["request"]), **validated_data)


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
        stop_selling(instance, by=actor_of(self.request))

    @extend_schema(responses=Progress)
    @action(detail=True)
    def progress(self, request: Request, pk: str) -> Response:
        """Get whether the store has been taught this item well enough."""
        return Response(progress_of(self.get_object()).model_dump())

    @extend_schema(request=None)
    @action(methods=["post"], detail=True)
    def separation(self, request: Request, pk: str) -> Response:
        """Make the item the store's own, so that it shares no photos with the chain either way."""
        listing = self.get_object()
        keep_apart(listing, by=actor_of(request))
        return Response(self.get_serializer(listing).data)
