"""Examples, the prototypes among them, and the review queue."""

from typing import Any

from django.http import FileResponse, Http404
from drf_spectacular.utils import extend_schema, extend_schema_view
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from freshlane_hub.api.access import actor_of
from freshlane_hub.api.fields import (
    ItemField,
    StoreField,
    validated_data,
)
from freshlane_hub.api.scoping import ByStoreViewSet, StoreFilter
from freshlane_hub.learning.models import Example, Prototype, ReviewItem
from freshlane_hub.use_cases.teaching import prepare_photo, teach_photo
from freshlane_vision.items import Item


class ExampleSerializer(serializers.ModelSerializer[Example]):
    store = StoreField(read_only=True)

    class Meta:
        model = Example
        fields = [
            "id",
            "store",
            "item",
            "event",
            "lane",
            "operator",
            "trust",
            "is_correction",
            "in_place_of",
            "is_plausible",
            "seen_at",
            "withdrawn_at",
        ]


class LabelledPhotoSerializer(serializers.Serializer[Any]):
    store = StoreField()
    item = serializers.CharField(help_text="The item's name. It joins the assortment.")
    group = serializers.CharField(default="", allow_blank=True)
    image = serializers.FileField()


class ExampleViewSet(ByStoreViewSet[Example]):
    """The log of labelled examples, newest first."""

    queryset = Example.objects.all()
    serializer_class = ExampleSerializer
    parser_classes = [MultiPartParser]

    @extend_schema(request=LabelledPhotoSerializer, responses={201: ExampleSerializer})
    def create(self, request: Request) -> Response:
        """Teach a store from one photo. A retrain follows."""
        fields = validated_data(LabelledPhotoSerializer, request)
        item = Item(id="", name=fields["item"], group=fields["group"])
        photo = prepare_photo(fields["image"].read(), item, vectors={})
        example = teach_photo(store=fields["store"], photo=photo, by=actor_of(request))
        return Response(ExampleSerializer(example).data, 201)

    @extend_schema(responses={(200, "image/jpeg"): bytes})
    @action(detail=True)
    def crop(self, request: Request, pk: str) -> FileResponse:
        """Get the example's photo, cropped to the produce."""
        try:
            file = self.get_object().crop.open("rb")
        except (ValueError, FileNotFoundError) as error:
            raise Http404("The hub has no photo of this example.") from error
        headers = {"Cache-Control": "private, max-age=3600"}
        return FileResponse(file, content_type="image/jpeg", headers=headers)


class PrototypeSerializer(serializers.ModelSerializer[Prototype]):
    store = StoreField(read_only=True)
    example = ExampleSerializer(read_only=True)

    class Meta:
        model = Prototype
        fields = ["store", "example", "uses", "counted_at", "oddness", "resembles"]
        extra_kwargs = {"oddness": {"source": "mislabel_score"}}


class PrototypeFilter(StoreFilter):
    item = ItemField(required=False)


@extend_schema_view(list=extend_schema(parameters=[PrototypeFilter]))
class PrototypeViewSet(ByStoreViewSet[Prototype]):
    """The examples that each store's current model was trained on."""

    queryset = Prototype.objects.select_related("example__store")
    serializer_class = PrototypeSerializer
    filters = PrototypeFilter


class ReviewItemSerializer(serializers.ModelSerializer[ReviewItem]):
    store = StoreField(read_only=True)
    example = ExampleSerializer(read_only=True)

    class Meta:
        model = ReviewItem
        fields = ["store", "example", "reason"]


class ReviewItemViewSet(ByStoreViewSet[ReviewItem]):
    """The review queue: examples that are not learned from until a manager has looked.

    A closed store's are listed only when the `store` filter names it.
    """

    queryset = ReviewItem.objects.select_related("example__store")
    serializer_class = ReviewItemSerializer

    def filter_queryset(self, queryset: Any) -> Any:
        if not self.detail and "store" not in validated_data(self.filters, self.request):
            queryset = queryset.filter(store__closed_at=None)
        return super().filter_queryset(queryset)
