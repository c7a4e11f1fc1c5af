"""Stores: their settings, reports, pins, operators and lanes' invitations."""

from typing import Any

from django.db.models import QuerySet
from django.utils import timezone
from drf_spectacular.utils import extend_schema
from rest_framework import mixins, serializers
from rest_framework.decorators import action
from rest_framework.exceptions import PermissionDenied
from rest_framework.parsers import MultiPartParser
from rest_framework.permissions import IsAuthenticated
from rest_framework.request import Request
from rest_framework.response import Response

from freshlane_hub.accounts.models import User
from freshlane_hub.api.access import actor_of, user_of
from freshlane_hub.api.fields import RecipeField, StoreField, validated_data
from freshlane_hub.api.scoping import ScopedViewSet
from freshlane_hub.chain.models import Store
from freshlane_hub.chain.stores import DEFAULT_REGION
from freshlane_hub.figures.reports import StoreReport, report_on_store
from freshlane_hub.learning.operators import operators_in
from freshlane_hub.releases.trying import try_photo
from freshlane_hub.use_cases.lanes import issue_invitation
from freshlane_hub.use_cases.pinning import pin, unpin
from freshlane_hub.use_cases.stores import change_store, close_store, open_store, reopen_store
from freshlane_protocol.answers import Answer


class StoreSerializer(serializers.ModelSerializer[Store]):
    region = serializers.CharField(max_length=120, required=False, help_text="Made if it is new.")
    recipe = RecipeField(required=False)
    model = serializers.CharField(source="release.model_id", read_only=True, allow_null=True)
    copy_from = StoreField(
        write_only=True,
        required=False,
        allow_null=True,
        help_text="A store whose assortment it starts with.",
    )

    class Meta:
        model = Store
        read_only_fields = ["revision", "trained_revision", "pinned_at", "pinned_by", "closed_at"]
        fields = [
            *("code", "name", "region", "recipe", "model", "time_zone", "mode", "copy_from"),
            *("half_life_days", "sure_and_wrong_budget", "first_spot_check_share"),
            *read_only_fields,
        ]
        extra_kwargs = {"name": {"required": False}}

    def create(self, validated_data: dict[str, Any]) -> Store:
        request = self.context["request"]
        _require_region(request, validated_data.get("region", DEFAULT_REGION))
        return open_store(**validated_data, by=actor_of(request))


class StoreChangeSerializer(StoreSerializer):
    recipe = RecipeField(read_only=True, help_text="A rollout changes it.")
    copy_from = None  # type: ignore[assignment]

    class Meta(StoreSerializer.Meta):
        fields = [name for name in StoreSerializer.Meta.fields if name != "copy_from"]
        read_only_fields = ["code", *StoreSerializer.Meta.read_only_fields]

    def update(self, instance: Store, validated_data: dict[str, Any]) -> Store:
        request = self.context["request"]
        if (region := validated_data.get("region", instance.region.name)) != instance.region.name:
            _require_region(request, instance.region.name)
            _require_region(request, region)
        return change_store(instance, by=actor_of(request), **validated_data)


class InvitationSerializer(serializers.Serializer[Any]):
    code = serializers.CharField(help_text="Works once, within a day.")


class UnpinSerializer(serializers.Serializer[Any]):
    leave_out = serializers.BooleanField(
        default=False, help_text="Withdraw the photos that a rollback took away."
    )


class OperatorSerializer(serializers.Serializer[Any]):
    name = serializers.CharField()
    photos = serializers.IntegerField(help_text="Those that have not been withdrawn.")
    last_seen = serializers.DateTimeField()


class PhotoSerializer(serializers.Serializer[Any]):
    image = serializers.FileField()


class StoreViewSet(mixins.CreateModelMixin, mixins.UpdateModelMixin, ScopedViewSet[Store]):
    queryset = Store.objects.none()
    lookup_field = "code"
    lookup_value_regex = r"[\w-]+"
    ordering = "code"

    def visible_to(self, user: User) -> QuerySet[Store]:
        return user.visible_stores().select_related("region", "release")

    def get_serializer_class(self) -> type[StoreSerializer]:
        return StoreChangeSerializer if self.detail else StoreSerializer

    @extend_schema(responses=StoreReport)
    @action(detail=True)
    def report(self, request: Request, code: str) -> Response:
        """Its rates day by day, its weak spots, and whether it is ready to go live."""
        return Response(
            report_on_store(self.get_object(), now=timezone.now()).model_dump(mode="json")
        )

    @extend_schema(request=None, responses={204: None})
    @action(methods=["put", "delete"], detail=True)
    def closure(self, request: Request, code: str) -> Response:
        """PUT closes the store, which turns its lanes off and keeps its data. DELETE reopens it."""
        store = self.get_object()
        _require_region(request, store.region.name)
        (close_store if request.method == "PUT" else reopen_store)(store, by=actor_of(request))
        return Response(status=204)

    @extend_schema(request=None, responses={204: None})
    @action(methods=["put"], detail=True, url_path="pin", url_name="pin")
    def pinning(self, request: Request, code: str) -> Response:
        """Keep the store on its present model."""
        pin(self.get_object(), by=actor_of(request))
        return Response(status=204)

    @extend_schema(request=None, parameters=[UnpinSerializer], responses={204: None})
    @pinning.mapping.delete
    def unpinning(self, request: Request, code: str) -> Response:
        """Let new models reach the store again."""
        store, options = self.get_object(), UnpinSerializer(data=request.query_params.dict())
        options.is_valid(raise_exception=True)
        unpin(store, **options.validated_data, by=actor_of(request))
        return Response(status=204)

    @extend_schema(responses=OperatorSerializer(many=True))
    @action(detail=True, pagination_class=None)
    def operators(self, request: Request, code: str) -> Response:
        """The operators who have taught the store, and whose teaching can be undone."""
        return Response(OperatorSerializer(operators_in(self.get_object()), many=True).data)

    @extend_schema(request=None, responses={201: InvitationSerializer})
    @action(methods=["post"], detail=True)
    def invitations(self, request: Request, code: str) -> Response:
        """Make a code with which one lane can enrol."""
        return Response({"code": issue_invitation(self.get_object(), by=actor_of(request))}, 201)

    @extend_schema(request=PhotoSerializer, responses=Answer)
    @action(
        methods=["post"],
        detail=True,
        permission_classes=[IsAuthenticated],
        parser_classes=[MultiPartParser],
    )
    def recognitions(self, request: Request, code: str) -> Response:
        """Try the store's current model on a photo. Nothing is recorded or learned."""
        store = self.get_object()
        answer = try_photo(
            store=store, photo=validated_data(PhotoSerializer, request)["image"].read()
        )
        return Response(answer.as_json())


def _require_region(request: Request, name: str) -> None:
    if not user_of(request).manages_region(name):
        raise PermissionDenied(f"Only an administrator or the manager of {name} may do this.")
