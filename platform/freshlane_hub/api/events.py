"""Weighings, and the records that the hub rejected."""

from typing import get_args

from drf_spectacular.utils import extend_schema, extend_schema_view
from rest_framework import serializers

from freshlane_hub.api.fields import StoreField
from freshlane_hub.api.scoping import ByStoreViewSet, StoreFilter
from freshlane_hub.events.models import Event, RejectedRecord
from freshlane_protocol.records import Decision


class EventSerializer(serializers.ModelSerializer[Event]):
    store = StoreField(read_only=True)

    class Meta:
        model = Event
        fields = [
            "id",
            "uuid",
            "store",
            "lane",
            "revision",
            "reference",
            "occurred_at",
            "day",
            "received_at",
            "weight_g",
            "model",
            "decision",
            "candidates",
            "confidence",
            "asked",
            "item",
            "sold_name",
            "sold_group",
            "sold_code",
            "sold_article",
            "chosen_by",
            "operator",
            "quantity",
            "is_correction",
            "is_plausible",
            "is_void",
            "check_reason",
            "check_probability",
            "first_choice",
            "true_item",
            "is_right",
            "is_reviewed",
        ]


class EventFilter(StoreFilter):
    lane = serializers.UUIDField(required=False)
    reference = serializers.CharField(required=False)
    is_correction = serializers.BooleanField(required=False)
    is_right = serializers.BooleanField(required=False, help_text="False gives the mistakes.")
    decision = serializers.ChoiceField(get_args(Decision), required=False)


@extend_schema_view(list=extend_schema(parameters=[EventFilter]))
class EventViewSet(ByStoreViewSet[Event]):
    """Weighings, newest first."""

    queryset = Event.objects.all()
    serializer_class = EventSerializer
    filters = EventFilter


class RejectedRecordSerializer(serializers.ModelSerializer[RejectedRecord]):
    store = StoreField(read_only=True)

    class Meta:
        model = RejectedRecord
        fields = ["id", "store", "lane", "sequence", "reason", "body", "received_at"]


class RejectedRecordViewSet(ByStoreViewSet[RejectedRecord]):
    """What lanes sent that the hub could not use."""

    queryset = RejectedRecord.objects.all()
    serializer_class = RejectedRecordSerializer
