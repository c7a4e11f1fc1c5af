"""The pictures that managers approve for items."""

from typing import Any

from django.http import Http404, HttpResponse
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from freshlane_hub.api.access import actor_of
from freshlane_hub.api.fields import (
    ExampleField,
    ItemField,
    StoreField,
    require_store_or_administrator,
    validated_data,
)
from freshlane_hub.catalog.pictures import approved_pictures
from freshlane_hub.learning.vectors import read_crop
from freshlane_hub.use_cases.pictures import PicturesResult, change_picture, import_pictures
from freshlane_vision.errors import PhotoError


class ScopeSerializer(serializers.Serializer[Any]):
    store = StoreField(default=None, allow_null=True, help_text="Without one, it is the chain's.")


class WhoseSerializer(ScopeSerializer):
    item = ItemField()


class PictureSerializer(WhoseSerializer):
    image = serializers.FileField(required=False)
    example = ExampleField(required=False, help_text="A photo from a scale, in place of `image`.")

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        if ("image" in attrs) == ("example" in attrs):
            raise serializers.ValidationError("Give either `image` or `example`.")
        if "example" in attrs and attrs["example"].store != attrs["store"]:
            raise serializers.ValidationError("A photo from a scale is for its own store only.")
        return attrs


class PictureView(APIView):
    parser_classes = [MultiPartParser]

    @extend_schema(parameters=[WhoseSerializer], responses={(200, "image/jpeg"): bytes})
    def get(self, request: Request) -> HttpResponse:
        """Get an item's approved picture: the store's own, or else the chain's."""
        fields = validated_data(WhoseSerializer, request)
        if picture := approved_pictures(fields["store"]).filter(item=fields["item"]).first():
            return HttpResponse(picture.jpeg, content_type="image/jpeg")
        raise Http404

    @extend_schema(request=PictureSerializer, responses={204: None})
    def post(self, request: Request) -> Response:
        """Approve an item's picture, which shoppers may then be shown."""
        fields = validated_data(PictureSerializer, request)
        require_store_or_administrator(fields["store"], request)
        try:
            photo = fields["image"].read() if "image" in fields else read_crop(fields["example"])
            change_picture(
                item=fields["item"], store=fields["store"], photo=photo, by=actor_of(request)
            )
        except PhotoError as error:
            raise PhotoError(f"The picture cannot be read: {error}.") from error
        return Response(status=204)

    @extend_schema(parameters=[WhoseSerializer], responses={204: None})
    def delete(self, request: Request) -> Response:
        """Remove an item's approved picture."""
        fields = validated_data(WhoseSerializer, request)
        require_store_or_administrator(fields["store"], request)
        change_picture(**fields, photo=None, by=actor_of(request))
        return Response(status=204)


class FolderSerializer(ScopeSerializer):
    images = serializers.ListField(child=serializers.FileField(allow_empty_file=True), min_length=1)


class FolderView(APIView):
    parser_classes = [MultiPartParser]

    @extend_schema(request=FolderSerializer, responses=PicturesResult)
    def post(self, request: Request) -> Response:
        """Approve up to 1,000 pictures, each named by a code or article number, as 4011.jpg is."""
        fields = validated_data(FolderSerializer, request)
        require_store_or_administrator(fields["store"], request)
        files = [(image.name, image.read) for image in fields["images"]]
        return Response(
            import_pictures(files, store=fields["store"], by=actor_of(request)).model_dump()
        )
