"""Liveness and readiness. Neither asks Redis: without it the hub still takes every upload."""

import threading

from django.contrib.auth.decorators import login_not_required
from django.db import DatabaseError
from django.http import HttpRequest, JsonResponse

from freshlane_hub.chain.models import Store

starting = threading.Event()
"""Set while `up` already serves, but its own lane is not ready."""


@login_not_required
def livez(request: HttpRequest) -> JsonResponse:
    return JsonResponse({"status": "alive"})


@login_not_required
def healthz(request: HttpRequest) -> JsonResponse:
    try:
        Store.objects.exists()
    except DatabaseError:
        return JsonResponse({"status": "no database"}, status=503)
    if starting.is_set():
        return JsonResponse({"status": "starting"}, status=503)
    return JsonResponse({"status": "ok"})
