"""Authentication and permissions: who is calling, and what they may do."""

from typing import Any

from django.contrib import messages
from drf_spectacular.extensions import OpenApiAuthenticationExtension
from rest_framework.authentication import SessionAuthentication, TokenAuthentication
from rest_framework.exceptions import AuthenticationFailed, NotAuthenticated
from rest_framework.permissions import SAFE_METHODS, BasePermission
from rest_framework.request import Request

from freshlane_hub.accounts.models import User
from freshlane_hub.accounts.people import user_with_token
from freshlane_hub.audit.log import Actor
from freshlane_hub.audit.models import MAX_REQUEST_ID_LENGTH
from freshlane_hub.lanes.enrollment import lane_with_token
from freshlane_hub.lanes.models import Lane


class UserToken(TokenAuthentication):
    """Authenticates a person by their API token."""

    keyword = "Bearer"

    def authenticate_credentials(self, key: str) -> tuple[User, None]:
        if user := user_with_token(key):
            return user, None
        raise AuthenticationFailed("This token is not valid.")


class LaneToken(TokenAuthentication):
    """Authenticates a lane by its token. The lane becomes `request.auth`."""

    keyword = "Bearer"

    def authenticate_credentials(self, key: str) -> tuple[None, Lane]:
        if lane := lane_with_token(key):
            return None, lane
        raise AuthenticationFailed("This lane is unknown to the hub, or has been revoked.")


def user_of(request: Request) -> User:
    """Return the person who is calling, or raise `NotAuthenticated`."""
    if isinstance(request.user, User):
        return request.user
    raise NotAuthenticated


def actor_of(request: Request) -> Actor:
    """Return the caller as a use case's actor. One in a browser gets a message for each change."""

    def show_on_dashboard(text: str, undo: int | None) -> None:
        messages.success(request._request, text, extra_tags=str(undo or ""))

    user = user_of(request)
    is_in_browser = isinstance(request.successful_authenticator, SessionAuthentication)
    return Actor(
        user.email,
        user.is_administrator,
        notify=show_on_dashboard if is_in_browser else None,
        request_id=request.headers.get("X-Request-ID", "")[:MAX_REQUEST_ID_LENGTH],
    )


def lane_of(request: Request) -> Lane:
    """Return the lane that is calling, or raise `NotAuthenticated`."""
    if isinstance(request.auth, Lane):
        return request.auth
    raise NotAuthenticated


class IsLane(BasePermission):
    def has_permission(self, request: Request, view: object) -> bool:
        return isinstance(request.auth, Lane)


class ManagersWrite(BasePermission):
    """Lets any user read, and all but viewers write."""

    def has_permission(self, request: Request, view: object) -> bool:
        user = user_of(request)
        return request.method in SAFE_METHODS or user.may_write


class AdministratorsWrite(BasePermission):
    """Lets any user read, and only administrators write."""

    def has_permission(self, request: Request, view: object) -> bool:
        user = user_of(request)
        return request.method in SAFE_METHODS or user.is_administrator


class UserTokenScheme(OpenApiAuthenticationExtension):
    """Describes the bearer token in the OpenAPI document."""

    target_class: Any = UserToken
    name = "userToken"
    priority = 1

    def get_security_definition(self, auto_schema: object) -> dict[str, str]:
        return {"type": "http", "scheme": "bearer"}


class LaneTokenScheme(UserTokenScheme):
    target_class = LaneToken
    name = "laneToken"
