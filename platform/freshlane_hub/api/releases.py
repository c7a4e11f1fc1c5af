from rest_framework import serializers

from freshlane_hub.api.scoping import ByStoreViewSet, StoreField
from freshlane_hub.releases.models import Release, TrainedModel


class TrainedModelSerializer(serializers.ModelSerializer[TrainedModel]):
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
        ]


class TrainedModelViewSet(ByStoreViewSet[TrainedModel]):
    queryset = TrainedModel.objects.defer("manifest")
    serializer_class = TrainedModelSerializer
    lookup_value_regex = "[0-9a-f]+"
    ordering = "-trained_at"


class ReleaseSerializer(serializers.ModelSerializer[Release]):
    store = StoreField(read_only=True)

    class Meta:
        model = Release
        fields = ["id", "store", "number", "model", "released_at"]


class ReleaseViewSet(ByStoreViewSet[Release]):
    """Newest first. A store's lanes run its highest number."""

    queryset = Release.objects.all()
    serializer_class = ReleaseSerializer
