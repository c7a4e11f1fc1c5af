"""Keeps web pages away from the till API, which trusts whatever runs on this machine."""

from starlette.requests import Request
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from freshlane_lane.hub_client import is_loopback


class LocalOnly:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        app = self._app
        if scope["type"] == "http" and _is_foreign(Request(scope)):
            app = JSONResponse({"detail": "Only this machine's till may use the lane."}, 403)
        await app(scope, receive, send)


def _is_foreign(request: Request) -> bool:
    # A page can point its own name at 127.0.0.1, so the host is checked as well as the origin.
    own_origin = f"http://{request.url.netloc}"
    return (
        not is_loopback(request.url.hostname or "")
        or request.headers.get("origin", own_origin) != own_origin
    )
