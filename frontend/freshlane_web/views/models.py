"""The history of a store's models, and the chain's jobs and rollouts."""

from collections import defaultdict

from django.db.models import Count, OuterRef, Subquery
from django.http import HttpResponse
from django.shortcuts import render

from freshlane_hub.jobs.models import OPEN, STILL_CANCELLED, STILL_FAILED, Job
from freshlane_hub.releases.models import Release
from freshlane_hub.releases.visibility import rollouts_for
from freshlane_web.requests import SignedInRequest, get_store_or_404, paginate

_PAGE_SIZE = 25


def store_models(request: SignedInRequest, code: str) -> HttpResponse:
    """List a store's jobs, its held-back models and its releases."""
    store = get_store_or_404(request, code)
    releases = store.releases.select_related("model").defer("model__manifest").order_by("-number")
    firsts = Release.objects.filter(model=OuterRef("model")).order_by("number").values("number")
    page = paginate(request, releases.annotate(first_number=Subquery(firsts[:1])), _PAGE_SIZE)
    lanes = defaultdict(list)
    for lane in store.lanes.filter(revoked_at=None):
        lanes[lane.model].append(lane.name)
    context = {
        "store": store,
        "page": page,
        "rows": [(release, lanes.pop(release.model_id, [])) for release in page],
        "other_lanes": [name for names in lanes.values() for name in names],
        "held_back": store.trained_models.exclude(action="release").order_by("-trained_at")[:5],
        "jobs": store.jobs.filter(OPEN | STILL_FAILED | STILL_CANCELLED)
        .select_related("store")
        .order_by("-pk")[:5],
    }
    return render(request, "freshlane/store_models.html", context)


def chain_models(request: SignedInRequest) -> HttpResponse:
    """List the jobs, rollouts and present models of all the user's stores."""
    stores = request.user.visible_stores()
    jobs = Job.objects.filter(store__in=stores).select_related("store")
    context = {
        # Running jobs come first, then long ones between two slices.
        "running": jobs.filter(OPEN).order_by("-state", "-step_total", "due_at")[:_PAGE_SIZE],
        "waiting": jobs.filter(OPEN).count(),
        "stopped": jobs.filter(STILL_FAILED | STILL_CANCELLED).order_by("-pk")[:_PAGE_SIZE],
        "rollouts": rollouts_for(request.user).annotate(store_count=Count("stores"))[:10],
        "page": paginate(
            request,
            stores.filter(closed_at=None)
            .select_related("release__model")
            .defer("release__model__manifest")
            .order_by("name"),
        ),
    }
    return render(request, "freshlane/models.html", context)
