"""Teaching a store an item from its name and photos."""

from collections.abc import Sequence
from typing import Any

from django.utils.text import get_text_list
from drf_spectacular.utils import extend_schema
from pydantic import BaseModel
from rest_framework import serializers
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from freshlane_hub.api.access import actor_of
from freshlane_hub.api.fields import StoreField, codes_field, validated_data
from freshlane_hub.api.listings import ListingSerializer
from freshlane_hub.catalog.items import namesakes_of
from freshlane_hub.catalog.models import Named
from freshlane_hub.use_cases.teaching import prepare_photo, teach_item
from freshlane_vision.errors import PhotoError
from freshlane_vision.items import Item

MAX_PHOTOS = 100


class TeachingSerializer(serializers.Serializer[Any]):
    store = StoreField()
    name = serializers.CharField()
    group = serializers.CharField(default="", allow_blank=True)
    description = serializers.CharField(default="", allow_blank=True, max_length=200)
    codes = codes_field()
    images = serializers.ListField(
        child=serializers.FileField(),
        default=list,
        max_length=MAX_PHOTOS,
        error_messages={"max_length": "Give at most {max_length} photos at a time."},
    )
    is_new = serializers.BooleanField(
        default=False, help_text="It is not the item of the same name in another group."
    )


class PossibleAnswer(BaseModel):
    """A way to answer a question: send the request again with these fields."""

    label: str
    fields: dict[str, str | bool]


class Question(BaseModel):
    """Why nothing was changed, and the answers that would let it go ahead."""

    detail: str
    answers: list[PossibleAnswer]


class TeachingView(APIView):
    parser_classes = [MultiPartParser]

    @extend_schema(request=TeachingSerializer, responses={201: ListingSerializer, 409: Question})
    def post(self, request: Request) -> Response:
        """Teach a store an item from its name and up to 100 photos: all of them, or none."""
        fields = validated_data(TeachingSerializer, request)
        store, item = fields["store"], Item(id="", name=fields["name"], group=fields["group"])
        if not fields["is_new"] and (namesakes := namesakes_of(item.name, item.group, store)):
            return Response(_which_of(namesakes, item).model_dump(), 409)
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


def _which_of(namesakes: Sequence[Named], item: Item) -> Question:
    names = get_text_list([str(one) for one in namesakes], "and")
    known = [
        PossibleAnswer(label=f"It is {one}", fields={"name": one.name, "group": one.group})
        for one in namesakes
    ]
    return Question(
        detail=f"The catalogue already has {names}. Is {item} the same, or another item?",
        answers=[*known, PossibleAnswer(label="It is another item", fields={"is_new": True})],
    )
