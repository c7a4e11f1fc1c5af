"""Users, their sign-in links, and the caller's API token."""

from typing import Any

from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema, extend_schema_field
from rest_framework import mixins, serializers
from rest_framework.decorators import action
from rest_framework.permissions import IsAuthenticated
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from freshlane_hub.accounts.links import mail_link
from freshlane_hub.accounts.models import User
from freshlane_hub.api.access import actor_of, user_of
from freshlane_hub.api.fields import StoreField, VisibleField, validated_data
from freshlane_hub.api.scoping import ScopedViewSet
from freshlane_hub.chain.models import Region
from freshlane_hub.use_cases.people import (
    invite_person,
    issue_link,
    replace_token,
    revoke_token,
    save_user,
)


@extend_schema_field(int)
class RegionField(VisibleField[Region]):
    def visible_to(self, user: User) -> QuerySet[Region]:
        return user.visible_regions()


class UserSerializer(serializers.ModelSerializer[User]):
    regions = RegionField(many=True, required=False)
    stores = StoreField(many=True, required=False)

    class Meta:
        model = User
        fields = ["id", "email", "role", "regions", "stores", "is_active", "last_login"]
        read_only_fields = ["last_login"]

    def update(self, instance: User, validated_data: dict[str, Any]) -> User:
        request = self.context["request"]
        return save_user(instance, manager=user_of(request), by=actor_of(request), **validated_data)


class LinkSerializer(serializers.Serializer[Any]):
    link = serializers.URLField(help_text="Signs the user in once, within a day.")
    mailed = serializers.BooleanField()


class InvitedUserSerializer(UserSerializer, LinkSerializer):
    class Meta(UserSerializer.Meta):
        fields = [*UserSerializer.Meta.fields, "link", "mailed"]


class UserViewSet(mixins.UpdateModelMixin, ScopedViewSet[User]):
    """The users whom the caller manages. To remove someone, set `is_active` to false."""

    queryset = User.objects.none()
    serializer_class = UserSerializer
    ordering = "email"

    def visible_to(self, user: User) -> QuerySet[User]:
        return user.manageable_users().prefetch_related("regions", "stores")

    @extend_schema(responses={201: InvitedUserSerializer})
    def create(self, request: Request) -> Response:
        """Invite a user. The reply holds their sign-in link, which is also mailed if possible."""
        user, link = invite_person(
            **validated_data(UserSerializer, request),
            manager=user_of(request),
            hub_address=request.build_absolute_uri("/"),
            by=actor_of(request),
        )
        return Response({**UserSerializer(user).data, **_mail(user, link)}, 201)

    @extend_schema(request=None, responses={201: LinkSerializer})
    @action(methods=["post"], detail=True)
    def links(self, request: Request, pk: str) -> Response:
        """Make a new sign-in link for a user, such as one who has lost their password."""
        user = self.get_object()
        link = issue_link(user, hub_address=request.build_absolute_uri("/"), by=actor_of(request))
        return Response(_mail(user, link), 201)


class TokenSerializer(serializers.Serializer[Any]):
    token = serializers.CharField()


class TokenView(APIView):
    permission_classes = [IsAuthenticated]

    @extend_schema(request=None, responses={201: TokenSerializer})
    def post(self, request: Request) -> Response:
        """Replace the caller's API token. The token has the same permissions as the caller."""
        token = replace_token(email=user_of(request).email, by=actor_of(request))
        return Response({"token": token}, 201)

    @extend_schema(responses={204: None})
    def delete(self, request: Request) -> Response:
        """Revoke the caller's API token."""
        revoke_token(user_of(request), by=actor_of(request))
        return Response(status=204)


def _mail(user: User, link: str) -> dict[str, object]:
    """Try to mail a sign-in link, and return the fields of `LinkSerializer`."""
    return {"link": link, "mailed": mail_link(user, link)}
