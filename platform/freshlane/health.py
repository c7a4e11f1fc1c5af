"""Liveness and readiness probes. Neither checks Redis, since the hub takes uploads without it."""

import threading

from django.contrib.auth.decorators import login_not_required
from django.db import DatabaseError
from django.http import HttpRequest, JsonResponse

from freshlane_hub.chain.models import Store

starting = threading.Event()
"""Set while `up` already serves, but its own lane is not ready."""


@login_not_required
def livez(request: HttpRequest) -> JsonResponse:
    """Answer 200 while the process is serving."""
    return JsonResponse({"status": "alive"})


@login_not_required
def healthz(request: HttpRequest) -> JsonResponse:
    """Answer 200 once the database responds and start-up has finished, or else 503."""
    try:
        Store.objects.exists()
    except DatabaseError:
        return JsonResponse({"status": "no database"}, status=503)
    if starting.is_set():
        return JsonResponse({"status": "starting"}, status=503)
    return JsonResponse({"status": "ok"})
