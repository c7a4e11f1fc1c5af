"""Serializer fields that several resources share."""

from typing import Any

from django.db.models import Model, QuerySet
from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers
from rest_framework.exceptions import PermissionDenied
from rest_framework.request import Request

from freshlane_hub.accounts.models import User
from freshlane_hub.api.access import user_of
from freshlane_hub.catalog.items import visible_items
from freshlane_hub.catalog.models import Item
from freshlane_hub.chain.models import Store
from freshlane_hub.learning.models import Example
from freshlane_protocol.fields import PRINTABLE
from freshlane_vision.recipes.options import split_recipe

_MAX_STORES = 2000


class VisibleField[Row: Model](serializers.SlugRelatedField[Row]):
    """Refers to a row that the caller may see. Any other row is reported as not existing.

    `by` is the column that identifies the row, and `kind` validates the value before the query.
    """

    by = "pk"
    kind: serializers.Field[Any, Any, Any, Any] = serializers.IntegerField(
        min_value=1, max_value=2**62
    )

    def __init__(self, **options: Any) -> None:
        super().__init__(slug_field=self.by, **options)

    def visible_to(self, user: User) -> QuerySet[Row]:
        raise NotImplementedError

    def get_queryset(self) -> QuerySet[Row]:
        request = self.context.get("request")
        user = request.user if request else None
        return self.visible_to(user if isinstance(user, User) else User(pk=0))

    def to_internal_value(self, data: Any) -> Row:
        return super().to_internal_value(self.kind.run_validation(data))


@extend_schema_field(str)
class StoreField(VisibleField[Store]):
    """A store that the caller may see, by its code."""

    by = "code"
    kind = serializers.CharField()

    def visible_to(self, user: User) -> QuerySet[Store]:
        return user.visible_stores()


@extend_schema_field(int)
class ItemField(VisibleField[Item]):
    """An item that the caller may see, by its id."""

    def visible_to(self, user: User) -> QuerySet[Item]:
        return visible_items(user.visible_stores())


@extend_schema_field(int)
class ExampleField(VisibleField[Example]):
    """An example in one of the caller's stores, by its id."""

    def visible_to(self, user: User) -> QuerySet[Example]:
        return Example.objects.filter(store__in=user.visible_stores()).select_related("store")


class RecipeField(serializers.CharField):
    """A recipe's name, with any options."""

    def __init__(self, **options: Any) -> None:
        super().__init__(max_length=300, **options)

    def to_internal_value(self, data: Any) -> str:
        recipe = super().to_internal_value(data)
        # The encoder option names a file on the hub.
        if (
            "encoder" in split_recipe(recipe)[1]
            and not user_of(self.context["request"]).is_administrator
        ):
            raise serializers.ValidationError("Only an administrator may choose an encoder.")
        return recipe


def codes_field(**options: Any) -> serializers.ListField:
    code = serializers.RegexField(PRINTABLE, max_length=64)
    return serializers.ListField(child=code, max_length=100, required=False, **options)


def stores_field(**options: Any) -> serializers.ListField:
    return serializers.ListField(
        child=StoreField(), min_length=1, max_length=_MAX_STORES, **options
    )


def require_store_or_administrator(store: Store | None, request: Request) -> None:
    """Refuse a change for the whole chain, which gives no store, unless an administrator asks."""
    if store is None and not user_of(request).is_administrator:
        raise PermissionDenied("Only an administrator may change this for the whole chain.")


def validated_data(fields: type[serializers.Serializer[Any]], request: Request) -> dict[str, Any]:
    """Validate the query string of a GET or DELETE, or else the body, and return the values."""
    data = request.query_params.dict() if request.method in ("GET", "DELETE") else request.data
    serializer = fields(data=data, context={"request": request})
    serializer.is_valid(raise_exception=True)
    return dict(serializer.validated_data)
