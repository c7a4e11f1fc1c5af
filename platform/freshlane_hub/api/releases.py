"""Trained models, and their releases to stores."""

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from freshlane_hub.api.access import actor_of
from freshlane_hub.api.fields import (
    StoreField,
)
from freshlane_hub.api.scoping import ByStoreViewSet
from freshlane_hub.releases.models import Release, TrainedModel
from freshlane_hub.use_cases.pinning import roll_back


class TrainedModelSerializer(serializers.ModelSerializer[TrainedModel]):
    is_held_back = serializers.BooleanField(read_only=True)
    store = StoreField(read_only=True)

    class Meta:
        model = TrainedModel
        fields = [
            "id",
            "store",
            "store_revision",
            "snapshot",
            "format",
            "recipe",
            "descriptor",
            "sure_above",
            "item_count",
            "prototype_count",
            "key_id",
            "trained_at",
            "changes",
            "verdict",
            "is_held_back",
        ]


class TrainedModelViewSet(ByStoreViewSet[TrainedModel]):
    """The models trained for each store, whether released or held back, newest first."""

    queryset = TrainedModel.objects.defer("manifest")
    serializer_class = TrainedModelSerializer
    lookup_value_regex = "[0-9a-f]+"
    ordering = "-trained_at"


class ReleaseSerializer(serializers.ModelSerializer[Release]):
    store = StoreField(read_only=True)

    class Meta:
        model = Release
        fields = ["id", "store", "number", "model", "released_at", "rolled_back_by", "note"]


class ReleaseViewSet(ByStoreViewSet[Release]):
    """Each store's releases, newest first. Its lanes run the one with the highest number."""

    queryset = Release.objects.all()
    serializer_class = ReleaseSerializer

    @extend_schema(request=None, responses={201: ReleaseSerializer})
    @action(methods=["post"], detail=True)
    def rollback(self, request: Request, pk: str) -> Response:
        """Release this release's model again, and pin the store to it."""
        release = roll_back(to=self.get_object(), by=actor_of(request))
        return Response(ReleaseSerializer(release).data, 201)
