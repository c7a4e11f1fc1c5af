"""Rollouts of a recipe."""

from typing import Any

from django.db.models import QuerySet
from django.utils import timezone
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from freshlane_hub.accounts.models import User
from freshlane_hub.api.access import actor_of
from freshlane_hub.api.fields import RecipeField, StoreField, stores_field, validated_data
from freshlane_hub.api.scoping import ScopedViewSet
from freshlane_hub.releases.models import Rollout
from freshlane_hub.releases.visibility import rollouts_for
from freshlane_hub.use_cases.rollouts import start_rollout, stop_rollout


class RolloutSerializer(serializers.ModelSerializer[Rollout]):
    stores = StoreField(read_only=True, many=True)

    class Meta:
        model = Rollout
        fields = ["id", "recipe", "stores", "former_recipes", "stage", "reason", "started_at"]


class NewRolloutSerializer(serializers.Serializer[Any]):
    recipe = RecipeField()
    stores = stores_field()


class RolloutViewSet(ScopedViewSet[Rollout]):
    """Rollouts, which change the recipe or encoder of several stores in stages."""

    queryset = Rollout.objects.none()
    serializer_class = RolloutSerializer

    def visible_to(self, user: User) -> QuerySet[Rollout]:
        return rollouts_for(user).prefetch_related("stores")

    @extend_schema(request=NewRolloutSerializer, responses={201: RolloutSerializer})
    def create(self, request: Request) -> Response:
        """Start a rollout. A few stores try it first, and it spreads unless they get worse."""
        rollout = start_rollout(
            **validated_data(NewRolloutSerializer, request),
            now=timezone.now(),
            by=actor_of(request),
        )
        return Response(RolloutSerializer(rollout).data, 201)

    @extend_schema(request=None, responses={204: None})
    @action(methods=["post"], detail=True)
    def halt(self, request: Request, pk: str) -> Response:
        """Halt a rollout that is on trial. Its stores go back to their former recipes."""
        stop_rollout(self.get_object(), by=actor_of(request))
        return Response(status=204)
