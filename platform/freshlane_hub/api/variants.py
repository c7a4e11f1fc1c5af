"""An item's variants, and the patterns of the chain's in-store barcodes."""

from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from freshlane_hub.api.access import AdministratorsWrite, actor_of
from freshlane_hub.api.fields import (
    ItemField,
    StoreField,
    require_store_or_administrator,
    validated_data,
)
from freshlane_hub.catalog.codes import barcode_patterns
from freshlane_hub.catalog.models import VARIANT_FIELDS, Code
from freshlane_hub.use_cases.catalogue import change_variant, set_barcode_patterns
from freshlane_protocol.fields import PRINTABLE

_MAX_PATTERNS = 20


class VariantSerializer(serializers.ModelSerializer[Code]):
    code = serializers.CharField(source="value", read_only=True)

    class Meta:
        model = Code
        fields = ["code", *VARIANT_FIELDS]
        extra_kwargs = {"price": {"coerce_to_string": False}}
        validators: list[Any] = []


class VariantChangeSerializer(VariantSerializer):
    item = ItemField()
    store = StoreField(default=None, allow_null=True, help_text="Without one, it is the chain's.")
    code = serializers.RegexField(PRINTABLE)

    class Meta(VariantSerializer.Meta):
        fields = ["item", "store", *VariantSerializer.Meta.fields]


class VariantView(APIView):
    @extend_schema(request=VariantChangeSerializer, responses=VariantSerializer)
    def post(self, request: Request) -> Response:
        """Change the label, organic flag, unit, price, tare or article number of one code."""
        fields = validated_data(VariantChangeSerializer, request)
        require_store_or_administrator(fields["store"], request)
        return Response(VariantSerializer(change_variant(**fields, by=actor_of(request))).data)


class PatternsSerializer(serializers.Serializer[Any]):
    patterns = serializers.ListField(
        child=serializers.CharField(max_length=64),
        max_length=_MAX_PATTERNS,
        help_text="Such as 2XIIIIIWWWWWC.",
    )


class PatternsView(APIView):
    permission_classes = [AdministratorsWrite]

    @extend_schema(responses=PatternsSerializer)
    def get(self, request: Request) -> Response:
        """Get the patterns of the barcodes that the chain's scales print."""
        return Response({"patterns": barcode_patterns()})

    @extend_schema(request=PatternsSerializer, responses=PatternsSerializer)
    def put(self, request: Request) -> Response:
        """Replace them. I is the item's code, W weight, P price, X any digit, C the check digit."""
        patterns = validated_data(PatternsSerializer, request)["patterns"]
        return Response({"patterns": set_barcode_patterns(patterns, by=actor_of(request))})
