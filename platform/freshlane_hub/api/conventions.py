"""What all resources share: paging, a rate limit, and one form for errors."""

from typing import Any

from django.conf import settings
from django.core.exceptions import RequestDataTooBig, ValidationError
from django.db import IntegrityError
from django.http import HttpResponse
from django.utils.http import content_disposition_header
from limits import RateLimitItemPerMinute
from limits.storage import MemoryStorage
from limits.strategies import FixedWindowRateLimiter
from pydantic import ValidationError as MessageError
from rest_framework.exceptions import NotFound
from rest_framework.negotiation import DefaultContentNegotiation
from rest_framework.pagination import CursorPagination
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.throttling import BaseThrottle
from rest_framework.views import exception_handler

from freshlane_protocol.fields import explain_invalid
from freshlane_vision.errors import FreshlaneError


class Pages(CursorPagination):
    """By cursor, since counting millions of events is slow and offsets shift as more arrive."""

    page_size = 100
    page_size_query_param = "limit"
    max_page_size = 1000

    def get_ordering(self, request: object, queryset: object, view: Any) -> tuple[str, ...]:
        return (view.ordering,)

    def paginate_queryset(
        self, queryset: Any, request: Request, view: Any = None
    ) -> list[Any] | None:
        try:
            return super().paginate_queryset(queryset, request, view)
        except (ValueError, OverflowError, ValidationError) as error:
            raise NotFound("This cursor is not valid.") from error


class RateLimit(BaseThrottle):
    """For each lane, person or stranger, in each web process. DRF's own counts are not atomic."""

    _limiter = FixedWindowRateLimiter(MemoryStorage())

    def allow_request(self, request: Request, view: object) -> bool:
        caller = request.auth or request.user
        key = (type(caller).__name__, str(getattr(caller, "pk", None)))
        return self._limiter.hit(
            RateLimitItemPerMinute(settings.FRESHLANE_REQUESTS_PER_MINUTE), *key
        )

    def wait(self) -> float:
        return 60


def csv_download(content: bytes, name: str) -> HttpResponse:
    headers = {"Content-Disposition": content_disposition_header(True, name) or ""}
    return HttpResponse(content, content_type="text/csv; charset=utf-8", headers=headers)


class AlwaysJson(DefaultContentNegotiation):
    """Lets a client that accepts only images or bytes reach the endpoints that send them."""

    def get_accept_list(self, request: Request) -> list[str]:
        return ["*/*"]


def explain_error(error: Exception, context: dict[str, Any]) -> Response | None:
    match error:
        case FreshlaneError():
            return Response({"detail": str(error)}, 400)
        case ValidationError():
            return Response({"detail": " ".join(error.messages)}, 400)
        case MessageError():
            return Response({"detail": explain_invalid(error)}, 400)
        case IntegrityError():
            return Response({"detail": "Someone changed this at the same time. Try again."}, 409)
        case RequestDataTooBig():
            return Response({"detail": "The request is too large."}, 413)
    return exception_handler(error, context)
