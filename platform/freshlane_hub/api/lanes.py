from rest_framework import mixins, serializers

from freshlane_hub.api.scoping import ByStoreViewSet, StoreField
from freshlane_hub.lanes.enrollment import revoke_lane
from freshlane_hub.lanes.models import Lane


class LaneSerializer(serializers.ModelSerializer[Lane]):
    store = StoreField(read_only=True)

    class Meta:
        model = Lane
        fields = [
            "id",
            "store",
            "name",
            "model",
            "pending_events",
            "watermark",
            "seen_at",
            "enrolled_at",
            "revoked_at",
        ]


class LaneViewSet(mixins.DestroyModelMixin, ByStoreViewSet[Lane]):
    """Deleting a lane revokes its token. Its events stay."""

    queryset = Lane.objects.all()
    serializer_class = LaneSerializer
    lookup_value_regex = "[0-9a-f-]+"
    ordering = "enrolled_at"

    def perform_destroy(self, instance: Lane) -> None:
        revoke_lane(instance)
