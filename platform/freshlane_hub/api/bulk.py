"""One change to many stores."""

from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from freshlane_hub.api.access import actor_of
from freshlane_hub.api.fields import ItemField, stores_field, validated_data
from freshlane_hub.chain.models import Mode
from freshlane_hub.use_cases.bulk_changes import change_many

_REQUIRED_FIELDS = {
    "mode": ["mode"],
    "sell": ["item"],
    "stop-selling": ["item"],
    "season": ["item", "first_month", "last_month"],
}


class BulkChangeSerializer(serializers.Serializer[Any]):
    stores = stores_field()
    change = serializers.ChoiceField(list(_REQUIRED_FIELDS))
    mode = serializers.ChoiceField(Mode.choices, required=False)
    item = ItemField(required=False, allow_null=True)
    first_month = serializers.IntegerField(min_value=1, max_value=12, required=False)
    last_month = serializers.IntegerField(min_value=1, max_value=12, required=False)

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        if missing := [name for name in _REQUIRED_FIELDS[attrs["change"]] if not attrs.get(name)]:
            raise serializers.ValidationError(dict.fromkeys(missing, "This change needs it."))
        return attrs


class BulkChangeView(APIView):
    @extend_schema(request=BulkChangeSerializer, responses={204: None})
    def post(self, request: Request) -> Response:
        """Apply a mode, an item or a season to many stores: to all of them, or to none."""
        change_many(**validated_data(BulkChangeSerializer, request), by=actor_of(request))
        return Response(status=204)
