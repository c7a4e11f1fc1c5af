from typing import Any

from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema
from rest_framework import mixins, serializers, viewsets
from rest_framework.decorators import action
from rest_framework.parsers import MultiPartParser
from rest_framework.permissions import IsAuthenticated
from rest_framework.request import Request
from rest_framework.response import Response

from freshlane_hub.api.access import AdministratorsWrite, ManagersWrite, user_of
from freshlane_hub.chain.models import Store
from freshlane_hub.chain.stores import add_store
from freshlane_hub.lanes.enrollment import invite_lane
from freshlane_hub.releases.trying import try_photo
from freshlane_protocol.answers import Answer


class StoreSerializer(serializers.ModelSerializer[Store]):
    region = serializers.CharField(max_length=120, required=False, help_text="Made if it is new.")
    model = serializers.CharField(source="release.model_id", read_only=True, allow_null=True)

    class Meta:
        model = Store
        fields = ["code", "name", "region", "recipe", "model", "revision", "trained_revision"]
        read_only_fields = ["revision", "trained_revision"]
        extra_kwargs = {"name": {"required": False}}

    def create(self, validated_data: dict[str, Any]) -> Store:
        return add_store(**validated_data)


class InvitationSerializer(serializers.Serializer[Any]):
    code = serializers.CharField(help_text="Works once, within a day.")


class PhotoSerializer(serializers.Serializer[Any]):
    image = serializers.FileField()


class StoreViewSet(mixins.CreateModelMixin, viewsets.ReadOnlyModelViewSet[Store]):
    queryset = Store.objects.none()
    serializer_class = StoreSerializer
    permission_classes = [AdministratorsWrite]
    lookup_field = "code"
    lookup_value_regex = r"[\w-]+"
    ordering = "code"

    def get_queryset(self) -> QuerySet[Store]:
        return user_of(self.request).visible_stores().select_related("region", "release")

    @extend_schema(request=None, responses={201: InvitationSerializer})
    @action(methods=["post"], detail=True, permission_classes=[ManagersWrite])
    def invitations(self, request: Request, code: str) -> Response:
        """Make a code with which one lane can enrol."""
        return Response({"code": invite_lane(store=self.get_object())}, 201)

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
        photo = PhotoSerializer(data=request.data)
        photo.is_valid(raise_exception=True)
        answer = try_photo(store=store, photo=photo.validated_data["image"].read())
        return Response(answer.as_json())
