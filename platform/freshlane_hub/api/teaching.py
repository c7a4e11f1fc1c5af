"""Teaching a store an item from its name and photos."""

from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from freshlane_hub.api.access import actor_of
from freshlane_hub.api.fields import StoreField, codes_field, validated_data
from freshlane_hub.api.listings import ListingSerializer
from freshlane_hub.use_cases.teaching import prepare_photo, teach_item
from freshlane_vision.errors import PhotoError
from freshlane_vision.items import Item


class TeachingSerializer(serializers.Serializer[Any]):
    store = StoreField()
    name = serializers.CharField()
    group = serializers.CharField(default="", allow_blank=True)
    description = serializers.CharField(default="", allow_blank=True, max_length=200)
    codes = codes_field()
    images = serializers.ListField(child=serializers.FileField(), default=list)


class TeachingView(APIView):
    parser_classes = [MultiPartParser]

    @extend_schema(request=TeachingSerializer, responses={201: ListingSerializer})
    def post(self, request: Request) -> Response:
        """Teach a store an item from its name and up to 100 photos: all of them, or none."""
        fields = validated_data(TeachingSerializer, request)
        store, item = fields["store"], Item(id="", name=fields["name"], group=fields["group"])
        photos = []
        for image in fields["images"]:
            try:
                photos.append(prepare_photo(image.read(), item, vectors={}))
            except PhotoError as error:
                raise PhotoError(f"{image.name} cannot be read: {error}.") from error
        listing = teach_item(
            store=store,
            item=item,
            photos=photos,
            codes=fields.get("codes", ()),
            description=fields["description"] or None,
            by=actor_of(request),
        )
        return Response(ListingSerializer(listing).data, 201)
