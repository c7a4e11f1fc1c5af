"""Access control for the till API: refuses other machines and other sites' web pages."""

import secrets

from starlette.requests import Request
from starlette.responses import JSONResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Receive, Scope, Send

from freshlane_lane.hub_client import is_loopback
from freshlane_vision.imaging.photos import MAX_BYTES

_COOKIE = "freshlane_key"
_MAX_REQUEST_BYTES = 2 * MAX_BYTES + 1_000_000


class Guard:
    """ASGI middleware that refuses unauthorised and oversized requests.

    Without a key, any program on this machine may call. With one, every caller must send it.
    """

    def __init__(self, app: ASGIApp, key: str | None) -> None:
        self._app, self._key = app, key

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        reply = self._intercept(Request(scope)) if scope["type"] == "http" else None
        await (reply or self._app)(scope, receive, send)

    def _intercept(self, request: Request) -> Response | None:
        """Return a refusal or the sign-in redirect, or None to let the request through."""
        headers = request.headers
        own_origin = f"http://{headers.get('host')}"
        is_from_another_page = headers.get("origin", own_origin) != own_origin or (
            headers.get("sec-fetch-site") in ("cross-site", "same-site")
            and headers.get("sec-fetch-dest") != "document"
        )
        # A page can point its own name at 127.0.0.1, so the host is checked as well as the origin.
        if is_from_another_page or not (self._key or is_loopback(request.url.hostname or "")):
            return _refusal(403, "Only this machine's till may use the lane.")
        if self._key and self._is_key(request.query_params.get("key")):
            # The cashier's screen is opened once with the key, and keeps it out of the address bar.
            response = RedirectResponse("/")
            response.set_cookie(
                _COOKIE, self._key, max_age=400 * 24 * 3600, httponly=True, samesite="strict"
            )
            return response
        shown = (
            headers.get("authorization", "").removeprefix("Bearer "),
            request.cookies.get(_COOKIE),
        )
        if self._key and not any(map(self._is_key, shown)):
            return _refusal(401, "Send the lane's key as `Authorization: Bearer KEY`.")
        length = headers.get("content-length", "")
        if length.isdecimal() and float(length) > _MAX_REQUEST_BYTES:
            return _refusal(413, f"A photo may be at most {MAX_BYTES // 10**6} MB.")
        return None

    def _is_key(self, shown: str | None) -> bool:
        return secrets.compare_digest(
            (shown or "").encode(errors="replace"), (self._key or "").encode()
        )


def _refusal(status: int, detail: str) -> Response:
    return JSONResponse({"detail": detail}, status)
