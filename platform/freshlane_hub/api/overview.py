"""The figures of all the caller's stores."""

from typing import Any

from django.db.models import QuerySet
from django.http import HttpResponse
from django.utils import timezone
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from freshlane_hub.api.access import user_of
from freshlane_hub.api.conventions import csv_download
from freshlane_hub.api.fields import validated_data
from freshlane_hub.chain.models import Store
from freshlane_hub.figures.exporting import export_summaries
from freshlane_hub.figures.overview import summarize_stores
from freshlane_hub.figures.reports import Overview, overview_of


class RegionFilter(serializers.Serializer[Any]):
    region = serializers.IntegerField(
        required=False, min_value=1, max_value=2**62, help_text="A region's id."
    )


class OverviewView(APIView):
    @extend_schema(parameters=[RegionFilter], responses=Overview)
    def get(self, request: Request) -> Response:
        """Get the rates of the caller's open stores, and what needs attention."""
        return Response(overview_of(_stores(request), now=timezone.now()).model_dump(mode="json"))


class OverviewExportView(APIView):
    @extend_schema(parameters=[RegionFilter], responses={(200, "text/csv"): bytes})
    def get(self, request: Request) -> HttpResponse:
        """Download each store's figures for the last seven days, as CSV."""
        return csv_download(
            export_summaries(summarize_stores(_stores(request), now=timezone.now())), "stores.csv"
        )


def _stores(request: Request) -> QuerySet[Store]:
    return user_of(request).visible_stores().filter(**validated_data(RegionFilter, request))
