"""Prometheus metrics. They are read from the database, so any web process gives the same ones."""

from collections.abc import Iterator

from django.db.models import F, Min, Sum
from django.http import HttpResponse
from django.utils import timezone
from drf_spectacular.utils import extend_schema
from prometheus_client import CONTENT_TYPE_LATEST, CollectorRegistry, generate_latest
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector
from rest_framework.request import Request
from rest_framework.views import APIView

from freshlane_hub.accounts.models import User
from freshlane_hub.api.access import user_of
from freshlane_hub.figures.models import StoreDay
from freshlane_hub.jobs.models import OPEN, STILL_FAILED, Job
from freshlane_hub.lanes.models import OFFLINE_AFTER, Lane
from freshlane_hub.learning.models import ReviewItem


class MetricsView(APIView):
    """Serves the metrics of the caller's stores. A viewer of every region is enough to scrape."""

    @extend_schema(exclude=True)
    def get(self, request: Request) -> HttpResponse:
        registry = CollectorRegistry()
        registry.register(_HubCollector(user_of(request)))
        return HttpResponse(generate_latest(registry), content_type=CONTENT_TYPE_LATEST)


class _HubCollector(Collector):
    """Reads the gauges for the stores that one user may see."""

    def __init__(self, user: User) -> None:
        self._user = user

    def collect(self) -> Iterator[GaugeMetricFamily]:
        now, stores = timezone.now(), self._user.visible_stores()
        open_stores = stores.filter(closed_at=None)
        jobs = Job.objects.exclude(store__in=self._user.hidden_stores())
        lanes = Lane.objects.filter(store__in=stores, revoked_at=None)
        oldest = jobs.filter(OPEN).aggregate(created=Min("created_at"), due=Min("due_at"))
        created, due = (
            max((now - (oldest[name] or now)).total_seconds(), 0) for name in ("created", "due")
        )
        today = StoreDay.objects.filter(store__in=stores, day=now.date())
        for name, meaning, value in (
            ("oldest_job_age_seconds", "Time since the oldest open job was queued.", created),
            ("oldest_job_overdue_seconds", "How long a job that is due has had no worker.", due),
            ("jobs_open", "Jobs that are queued or running.", jobs.filter(OPEN).count()),
            (
                "jobs_failed",
                "Jobs that failed in the last 30 days, with no success since.",
                jobs.filter(STILL_FAILED).count(),
            ),
            ("stores", "Stores that are open.", open_stores.count()),
            (
                "stores_behind",
                "Open stores with changes that their model lacks.",
                open_stores.filter(revision__gt=F("trained_revision")).count(),
            ),
            ("lanes", "Lanes that are enrolled and not revoked.", lanes.count()),
            (
                "lanes_online",
                "Lanes heard from in the last 10 minutes.",
                lanes.filter(seen_at__gte=now - OFFLINE_AFTER).count(),
            ),
            (
                "lane_backlog_events",
                "Weighings that lanes have yet to upload, as they last reported.",
                lanes.aggregate(n=Sum("pending_events", default=0))["n"],
            ),
            (
                "weighings_today",
                "Today's weighings that got an answer.",
                today.aggregate(n=Sum("weighings", default=0))["n"],
            ),
            (
                "review_queue",
                "Picks that wait for a manager, in open stores.",
                ReviewItem.objects.filter(store__in=open_stores).count(),
            ),
        ):
            yield GaugeMetricFamily(f"freshlane_{name}", meaning, value)
