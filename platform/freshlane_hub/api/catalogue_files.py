"""Importing and exporting the catalogue as a spreadsheet."""

from typing import Any

from django.http import HttpResponse
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.exceptions import PermissionDenied
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from freshlane_hub.api.access import actor_of, user_of
from freshlane_hub.api.conventions import csv_download
from freshlane_hub.api.fields import StoreField, validated_data
from freshlane_hub.api.scoping import StoreFilter
from freshlane_hub.catalog.exporting import export_catalogue
from freshlane_hub.catalog.importing.changes import ImportResult
from freshlane_hub.use_cases.catalogue import import_file


class ImportSerializer(serializers.Serializer[Any]):
    file = serializers.FileField(help_text="CSV or xlsx.")
    store = StoreField(
        default=None, allow_null=True, help_text="Without one, no assortment is filled."
    )
    dry_run = serializers.BooleanField(default=False)


class ImportView(APIView):
    parser_classes = [MultiPartParser]

    @extend_schema(request=ImportSerializer, responses={200: ImportResult, 422: ImportResult})
    def post(self, request: Request) -> Response:
        """Import codes and names: all of them or, if a row stops it, none."""
        fields, user = validated_data(ImportSerializer, request), user_of(request)
        file, store = fields["file"], fields["store"]
        if store is None and not user.is_administrator:
            raise PermissionDenied("Only an administrator may import into the shared catalogue.")
        result = import_file(
            file.read(),
            file_name=file.name,
            store=store,
            by=actor_of(request),
            dry_run=fields["dry_run"],
        )
        return Response(result.model_dump(), 422 if result.problems else 200)


class ExportView(APIView):
    @extend_schema(parameters=[StoreFilter], responses={(200, "text/csv"): bytes})
    def get(self, request: Request) -> HttpResponse:
        """Download a store's assortment, or the shared catalogue, as CSV."""
        store = validated_data(StoreFilter, request).get("store")
        return csv_download(export_catalogue(store), f"{store or 'catalogue'}.csv")
