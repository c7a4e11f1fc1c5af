"""Lanes, as managers see and change them."""

from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import mixins, serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from freshlane_hub.api.access import actor_of
from freshlane_hub.api.fields import (
    StoreField,
)
from freshlane_hub.api.scoping import ByStoreViewSet
from freshlane_hub.lanes.models import Lane
from freshlane_hub.use_cases.lanes import change_lane, request_token_rotation, revoke_lane


class LaneSerializer(serializers.ModelSerializer[Lane]):
    store = StoreField(read_only=True)

    class Meta:
        model = Lane
        read_only_fields = [
            *("id", "store", "model", "version", "pending_events", "latency_ms", "watermark"),
            *("problem", "needs_upgrade", "drift", "seen_at", "enrolled_at", "revoked_at"),
        ]
        fields = ["name", "mode", *read_only_fields]

    def update(self, instance: Lane, validated_data: dict[str, Any]) -> Lane:
        return change_lane(instance, by=actor_of(self.context["request"]), **validated_data)


class LaneViewSet(mixins.UpdateModelMixin, mixins.DestroyModelMixin, ByStoreViewSet[Lane]):
    """The stores' lanes. Deleting one revokes its token, and keeps its events."""

    queryset = Lane.objects.all()
    serializer_class = LaneSerializer
    lookup_value_regex = "[0-9a-f-]+"
    ordering = "enrolled_at"

    def perform_destroy(self, instance: Lane) -> None:
        revoke_lane(instance, by=actor_of(self.request))

    @extend_schema(request=None, responses={204: None})
    @action(methods=["post"], detail=True)
    def rotation(self, request: Request, pk: str) -> Response:
        """Have the lane change its token at its next contact. It does so monthly by itself."""
        request_token_rotation(self.get_object(), by=actor_of(request))
        return Response(status=204)
