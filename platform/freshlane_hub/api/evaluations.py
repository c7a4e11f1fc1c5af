"""Evaluations and their reports."""

from typing import Any

from django.db.models import Q, QuerySet
from django.http import HttpResponse
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.exceptions import NotFound
from rest_framework.request import Request
from rest_framework.response import Response

from freshlane_hub.accounts.models import User
from freshlane_hub.api.access import actor_of, user_of
from freshlane_hub.api.conventions import csv_download
from freshlane_hub.api.fields import RecipeField, StoreField, stores_field, validated_data
from freshlane_hub.api.scoping import ScopedViewSet
from freshlane_hub.evaluations.models import Evaluation
from freshlane_hub.evaluations.visibility import evaluations_for
from freshlane_hub.use_cases.evaluations import cancel_evaluation, start_evaluation
from freshlane_vision.evaluation.plan import PROTOCOLS
from freshlane_vision.evaluation.report import Report
from freshlane_vision.reporting.pages import as_page
from freshlane_vision.reporting.tables import as_spreadsheet

_MAX_RECIPES = 8


class EvaluationSerializer(serializers.ModelSerializer[Evaluation]):
    stores = StoreField(read_only=True, many=True)

    class Meta:
        model = Evaluation
        fields = [
            "id",
            "by",
            "stores",
            "plan",
            "state",
            "tasks_done",
            "task_count",
            "error",
            "started_at",
        ]


class NewEvaluationSerializer(serializers.Serializer[Any]):
    stores = stores_field(
        required=False, help_text="By default, all of the caller's that are open."
    )
    recipes = serializers.ListField(child=RecipeField(), max_length=_MAX_RECIPES, default=list)
    protocols = serializers.ListField(child=serializers.ChoiceField(PROTOCOLS), default=list)


class EvaluationViewSet(ScopedViewSet[Evaluation]):
    """Evaluations, which measure the accuracy lost between stores on the hub's photos."""

    queryset = Evaluation.objects.none()
    serializer_class = EvaluationSerializer

    def visible_to(self, user: User) -> QuerySet[Evaluation]:
        return evaluations_for(user).prefetch_related("stores")

    @extend_schema(request=NewEvaluationSerializer, responses={201: EvaluationSerializer})
    def create(self, request: Request) -> Response:
        """Start an evaluation. It runs in the background."""
        fields, user = validated_data(NewEvaluationSerializer, request), user_of(request)
        chosen = [store.pk for store in fields.pop("stores", [])]
        stores = user.visible_stores().filter(Q(pk__in=chosen) if chosen else Q(closed_at=None))
        evaluation = start_evaluation(stores=stores, by=actor_of(request), **fields)
        return Response(EvaluationSerializer(evaluation).data, 201)

    @extend_schema(request=None, responses={204: None})
    @action(methods=["post"], detail=True)
    def cancel(self, request: Request, pk: str) -> Response:
        """Cancel a running evaluation."""
        cancel_evaluation(self.get_object(), by=actor_of(request))
        return Response(status=204)

    @extend_schema(responses=Report)
    @action(detail=True)
    def report(self, request: Request, pk: str) -> Response:
        """Get a finished evaluation's report."""
        return Response(self._report().model_dump(mode="json"))

    @extend_schema(responses={(200, "text/csv"): bytes})
    @action(detail=True)
    def spreadsheet(self, request: Request, pk: str) -> HttpResponse:
        """Download the report's figures as CSV."""
        return csv_download(as_spreadsheet(self._report()), f"evaluation-{pk}.csv")

    @extend_schema(responses={(200, "text/html"): str})
    @action(detail=True)
    def page(self, request: Request, pk: str) -> HttpResponse:
        """Get the report as one HTML file, which needs no network."""
        return HttpResponse(as_page(self._report()))

    def _report(self) -> Report:
        if report := self.get_object().report:
            return Report.model_validate(report)
        raise NotFound("This evaluation has not finished, so it has no report.")
