"""Reviews and undos, and taking them back."""

from typing import Any, get_args

from django.db.models import QuerySet
from django.utils import timezone
from drf_spectacular.utils import extend_schema, extend_schema_field
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from freshlane_hub.accounts.models import User
from freshlane_hub.api.access import actor_of
from freshlane_hub.api.fields import (
    ExampleField,
    ItemField,
    StoreField,
    VisibleField,
    validated_data,
)
from freshlane_hub.api.scoping import ScopedViewSet
from freshlane_hub.chain.models import Store
from freshlane_hub.lanes.models import Lane
from freshlane_hub.learning.interventions import interventions_for
from freshlane_hub.learning.models import Intervention
from freshlane_hub.use_cases.interventions import revert
from freshlane_hub.use_cases.reviews import Verdict, review
from freshlane_hub.use_cases.undos import plan_undo, preview_undo, undo_learning

_MOST_REVIEWED = 500


@extend_schema_field({"type": "string", "format": "uuid"})
class LaneField(VisibleField[Lane]):
    kind = serializers.UUIDField()

    def visible_to(self, user: User) -> QuerySet[Lane]:
        return Lane.objects.filter(store__in=user.visible_stores())


class InterventionSerializer(serializers.ModelSerializer[Intervention]):
    stores = StoreField(read_only=True, many=True)

    class Meta:
        model = Intervention
        fields = [
            *("id", "kind", "summary", "by", "stores", "made_at", "reverted_at"),
            *("lane", "operator", "since", "until"),
        ]


class ReviewSerializer(serializers.Serializer[Any]):
    examples = serializers.ListField(child=ExampleField(), min_length=1, max_length=_MOST_REVIEWED)
    verdict = serializers.ChoiceField(get_args(Verdict))
    item = ItemField(default=None, allow_null=True, help_text="To relabel them as.")


class UndoSerializer(serializers.Serializer[Any]):
    store = StoreField()
    lane = LaneField(default=None, allow_null=True)
    operator = serializers.CharField(default="", allow_blank=True, max_length=254)
    since = serializers.DateTimeField(
        default=None, allow_null=True, help_text="With no offset, in the store's time."
    )
    until = serializers.DateTimeField(default=None, allow_null=True)


class UndoPreviewSerializer(serializers.Serializer[Any]):
    photos = serializers.IntegerField()
    weighings = serializers.IntegerField(help_text="Checked ones that would leave the rates.")
    summary = serializers.CharField()


class InterventionViewSet(ScopedViewSet[Intervention]):
    """Managers' changes to what stores learn from. Each can be reverted for 30 days."""

    queryset = Intervention.objects.none()
    serializer_class = InterventionSerializer

    def visible_to(self, user: User) -> QuerySet[Intervention]:
        return interventions_for(user).prefetch_related("stores")

    @extend_schema(request=ReviewSerializer, responses={201: InterventionSerializer})
    @action(methods=["post"], detail=False)
    def reviews(self, request: Request) -> Response:
        """Give a verdict on examples: those in the review queue, or any others.

        `lane-was-right` relabels each as its lane's first choice.
        """
        fields = validated_data(ReviewSerializer, request)
        return _created(review(**fields, by=actor_of(request)))

    @extend_schema(request=UndoSerializer, responses={201: InterventionSerializer})
    @action(methods=["post"], detail=False)
    def undos(self, request: Request) -> Response:
        """Withdraw all that a store learned from a lane, an operator or a period."""
        return _created(undo_learning(*_planned_undo(request), by=actor_of(request)))

    @extend_schema(request=UndoSerializer, responses=UndoPreviewSerializer)
    @action(methods=["post"], detail=False, url_path="undos/preview")
    def preview(self, request: Request) -> Response:
        """Count what such an undo would withdraw. Nothing is changed."""
        return Response(UndoPreviewSerializer(preview_undo(*_planned_undo(request))).data)

    @extend_schema(request=None, responses={204: None})
    @action(methods=["post"], detail=True)
    def revert(self, request: Request, pk: str) -> Response:
        """Take an intervention back."""
        revert(self.get_object(), by=actor_of(request))
        return Response(status=204)


def _planned_undo(request: Request) -> tuple[Store, Intervention]:
    # Read twice, since the store decides what its times mean.
    with timezone.override(validated_data(UndoSerializer, request)["store"].time_zone):
        fields = validated_data(UndoSerializer, request)
    return fields["store"], plan_undo(**fields)


def _created(intervention: Intervention) -> Response:
    return Response(InterventionSerializer(intervention).data, 201)
