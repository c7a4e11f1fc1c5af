from django.core.paginator import Paginator
from django.db.models import Count, OuterRef, Q, Subquery
from django.http import HttpResponse
from django.shortcuts import render

from freshlane_hub.jobs.models import Job
from freshlane_hub.lanes.models import Lane
from freshlane_web.requests import SignedInRequest

_STORES_A_PAGE = 100


def store_list(request: SignedInRequest) -> HttpResponse:
    last_job = Job.objects.filter(store=OuterRef("pk")).order_by("-pk")
    lanes = Lane.objects.filter(store=OuterRef("pk"), revoked_at=None).values("store")
    current = Q(model=OuterRef("release__model"))
    stores = (
        request.user.visible_stores()
        .select_related("region", "release__model")
        .defer("release__model__manifest")
        .annotate(
            lane_count=Subquery(lanes.annotate(count=Count("pk")).values("count")),
            current_lane_count=Subquery(
                lanes.filter(current).annotate(count=Count("pk")).values("count")
            ),
            training_error=Subquery(last_job.values("error")[:1]),
        )
        .order_by("region__name", "name", "pk")
    )
    page = Paginator(stores, _STORES_A_PAGE).get_page(request.GET.get("page"))
    return render(request, "freshlane/stores.html", {"page": page})
