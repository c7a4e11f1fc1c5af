"""What all resources share: a rate limit, downloads, and one form for errors."""

from typing import Any

from django.conf import settings
from django.core.exceptions import RequestDataTooBig, TooManyFilesSent, ValidationError
from django.db import IntegrityError
from django.http import HttpResponse
from django.utils.http import content_disposition_header
from limits import RateLimitItemPerMinute
from limits.storage import MemoryStorage
from limits.strategies import FixedWindowRateLimiter
from pydantic import ValidationError as MessageError
from rest_framework.negotiation import DefaultContentNegotiation
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.throttling import BaseThrottle
from rest_framework.views import exception_handler

from freshlane_protocol.fields import explain_invalid
from freshlane_vision.errors import FreshlaneError


class RateLimit(BaseThrottle):
    """Limits the requests of each lane, each person, and all anonymous callers, in each process.

    DRF's own throttles do not count atomically.
    """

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
    """Return a CSV file as an attachment with this name."""
    headers = {"Content-Disposition": content_disposition_header(True, name) or ""}
    return HttpResponse(content, content_type="text/csv; charset=utf-8", headers=headers)


class AlwaysJson(DefaultContentNegotiation):
    """Lets a client that accepts only images or bytes reach the endpoints that send them."""

    def get_accept_list(self, request: Request) -> list[str]:
        return ["*/*"]


def explain_error(error: Exception, context: dict[str, Any]) -> Response | None:
    """Turn an error into a response whose `detail` explains it. None leaves it a server error."""
    match error:
        case FreshlaneError():
            return Response({"detail": str(error)}, 400)
        case ValidationError():
            return Response({"detail": " ".join(error.messages)}, 400)
        case MessageError():
            return Response({"detail": explain_invalid(error)}, 400)
        case IntegrityError():
            return Response({"detail": "Someone changed this at the same time. Try again."}, 409)
        case TooManyFilesSent():
            most = settings.DATA_UPLOAD_MAX_NUMBER_FILES
            return Response(
                {"detail": f"A request may have at most {most:,} files."},
                400,
            )
        case RequestDataTooBig():
            return Response({"detail": "The request is too large."}, 413)
    return exception_handler(error, context)
