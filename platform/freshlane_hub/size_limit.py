"""Limits the size of a whole request. Django's own limit does not count uploaded files."""

from collections.abc import Callable

from django.http import HttpRequest, HttpResponse, JsonResponse

from freshlane_vision.imaging.photos import MAX_BYTES

MAX_REQUEST_BYTES = MAX_BYTES + 1_000_000

View = Callable[[HttpRequest], HttpResponse]


def refuse_large_requests(get_response: View) -> View:
    """Return middleware that answers 413 to a request whose Content-Length is too large."""

    def middleware(request: HttpRequest) -> HttpResponse:
        length = request.headers.get("Content-Length", "")
        if length.isdecimal() and float(length) > MAX_REQUEST_BYTES:
            detail = f"The request is larger than {MAX_BYTES // 10**6} MB."
            return JsonResponse({"detail": detail}, status=413)
        return get_response(request)

    return middleware
