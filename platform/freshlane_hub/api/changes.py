"""Every change through the API is told once, in words: to the audit log, and to the dashboard."""

from collections.abc import Iterable

from django.contrib import messages
from rest_framework.authentication import SessionAuthentication
from rest_framework.request import Request

from freshlane_hub.api.access import user_of
from freshlane_hub.audit.log import record
from freshlane_hub.chain.models import Store


def tell(request: Request, text: str, *stores: Store | None, undo: int | None = None) -> None:
    """`undo` is the intervention that the dashboard offers to revert."""
    record(text, by=user_of(request).email, stores=stores)
    if isinstance(request.successful_authenticator, SessionAuthentication):
        messages.success(request._request, text, extra_tags=str(undo or ""))


def listed(changes: Iterable[tuple[str, object]]) -> str:
    """Such as "mode: silent; half life days: 20"."""

    def shown(value: object) -> str:
        return ", ".join(map(str, value)) if isinstance(value, list) else str(value)

    return "; ".join(
        f"{name.replace('_', ' ')}: {shown(value) or 'none'}" for name, value in changes
    )
