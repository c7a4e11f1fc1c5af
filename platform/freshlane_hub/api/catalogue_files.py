"""Importing and exporting the catalogue as a spreadsheet."""

from typing import Any

from django.http import HttpResponse
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from freshlane_hub.api.access import actor_of
from freshlane_hub.api.conventions import csv_download
from freshlane_hub.api.fields import StoreField, require_store_or_administrator, validated_data
from freshlane_hub.api.scoping import StoreFilter
from freshlane_hub.catalog.exporting import export_catalogue
from freshlane_hub.catalog.importing.results import ImportOptions, ImportResult
from freshlane_hub.use_cases.importing import import_file


class ImportSerializer(serializers.Serializer[Any]):
    file = serializers.FileField(help_text="CSV or xlsx.", allow_empty_file=True)
    store = StoreField(
        default=None, allow_null=True, help_text="Without one, no assortment is filled."
    )
    dry_run = serializers.BooleanField(default=False)
    columns = serializers.JSONField(
        default=dict, help_text="Each field's heading or column letter."
    )
    kinds = serializers.JSONField(default=dict, help_text="Each line's kind, by its name.")
    keep = serializers.JSONField(
        default=list, help_text="The places of the rows that win conflicts."
    )
    skip_conflicts = serializers.BooleanField(default=False)
    delist_missing = serializers.BooleanField(default=False, help_text="What the file lacks.")
    delist_most = serializers.BooleanField(default=False, help_text="Even if that is over half.")


class ImportView(APIView):
    parser_classes = [MultiPartParser]

    @extend_schema(request=ImportSerializer, responses={200: ImportResult, 422: ImportResult})
    def post(self, request: Request) -> Response:
        """Import codes and names: all of them or, if anything stops it, none."""
        fields = validated_data(ImportSerializer, request)
        require_store_or_administrator(fields["store"], request)
        result = import_file(
            fields["file"].read(),
            file_name=fields["file"].name,
            store=fields["store"],
            by=actor_of(request),
            options=ImportOptions.model_validate(fields),
            dry_run=fields["dry_run"],
        )
        return Response(result.model_dump(), 422 if result.is_stopped else 200)


class ExportView(APIView):
    @extend_schema(parameters=[StoreFilter], responses={(200, "text/csv"): bytes})
    def get(self, request: Request) -> HttpResponse:
        """Download a store's assortment, or the shared catalogue, as CSV."""
        store = validated_data(StoreFilter, request).get("store")
        return csv_download(export_catalogue(store), f"{store or 'catalogue'}.csv")
