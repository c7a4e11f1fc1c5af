from typing import Any

from django.db import transaction
from django.utils import timezone
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from freshlane_hub.api.changes import tell
from freshlane_hub.api.fields import ItemField, stores_field, validated_data
from freshlane_hub.catalog.assortments import delist_item, list_known_item
from freshlane_hub.catalog.seasons import set_season
from freshlane_hub.chain.models import Mode, Store
from freshlane_hub.chain.stores import change_store

_NEEDS = {
    "mode": ["mode"],
    "sell": ["item"],
    "stop-selling": ["item"],
    "season": ["item", "first_month", "last_month"],
}


class BulkChangeSerializer(serializers.Serializer[Any]):
    stores = stores_field()
    change = serializers.ChoiceField(list(_NEEDS))
    mode = serializers.ChoiceField(Mode.choices, required=False)
    item = ItemField(required=False, allow_null=True)
    first_month = serializers.IntegerField(min_value=1, max_value=12, required=False)
    last_month = serializers.IntegerField(min_value=1, max_value=12, required=False)

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        if missing := [name for name in _NEEDS[attrs["change"]] if not attrs.get(name)]:
            raise serializers.ValidationError(dict.fromkeys(missing, "This change needs it."))
        return attrs


class BulkChangeView(APIView):
    @extend_schema(request=BulkChangeSerializer, responses={204: None})
    def post(self, request: Request) -> Response:
        """Apply a mode, an item or a season to many stores: to all of them, or to none."""
        fields = validated_data(BulkChangeSerializer, request)
        stores, item = sorted(set(fields["stores"]), key=lambda store: store.pk), fields.get("item")
        with transaction.atomic():
            for store in stores:
                _apply(store, fields)
        months = f"{fields.get('first_month')} to {fields.get('last_month')}"
        text = {
            "mode": f"Set the mode to {fields.get('mode')}.",
            "sell": f"Added {item} to the assortment.",
            "stop-selling": f"Took {item} out of the assortment.",
            "season": f"Set the season of {item} to months {months}.",
        }[fields["change"]]
        tell(request, text, *stores)
        return Response(status=204)


def _apply(store: Store, fields: dict[str, Any]) -> None:
    if fields["change"] == "mode":
        change_store(store, mode=fields["mode"])
    elif fields["change"] == "sell":
        list_known_item(store=store, item=fields["item"])
    elif listing := store.listings.filter(item=fields["item"]).first():
        if fields["change"] == "stop-selling":
            delist_item(listing)
        else:
            months = {name: fields[name] for name in ("first_month", "last_month")}
            set_season(listing, **months, now=timezone.now())
