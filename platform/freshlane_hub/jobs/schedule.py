"""Hourly upkeep of the job queue: retries, each store's daily job, and pruning."""

from datetime import datetime, timedelta

from django.db import transaction
from django.db.models import F

from freshlane_hub.chain.models import Store
from freshlane_hub.chain.stores import lock_store
from freshlane_hub.jobs.models import STILL_CANCELLED, Job, Kind, State
from freshlane_hub.jobs.requests import request_job

_DAY = timedelta(days=1)
_FAILED_JOB_LIFE = timedelta(days=30)
_DONE_JOB_LIFE = timedelta(days=2)
_AGEING_STAGGER = timedelta(seconds=3)


def retry_stale_stores() -> None:
    """Queue a retrain for each open store that is behind, unless someone cancelled its last."""
    behind = Store.objects.filter(revision__gt=F("trained_revision"), closed_at=None)
    for store_id in behind.values_list("pk", flat=True):
        with transaction.atomic():
            if not lock_store(store_id).jobs.filter(STILL_CANCELLED).exists():
                request_job(Kind.RETRAIN, store_id)


def request_daily_ageing(*, now: datetime) -> None:
    """Queue the daily upkeep of each store, open or closed, that has had none for a day."""
    # The upper bound keeps a job that a wrong clock dated far ahead from counting as recent.
    recent = Job.objects.filter(created_at__gt=now - _DAY, created_at__lt=now + _DAY)
    waiting = Store.objects.exclude(pk__in=recent.filter(kind=Kind.AGE).values("store"))
    for place, store_id in enumerate(waiting.values_list("pk", flat=True)):
        with transaction.atomic():
            request_job(Kind.AGE, lock_store(store_id).pk, wait=_AGEING_STAGGER * place)


def prune_jobs(*, now: datetime) -> None:
    """Delete old jobs. A cancelled retrain stays for as long as it holds off the hourly retry."""
    Job.objects.filter(finished_at__lt=now - _FAILED_JOB_LIFE).exclude(STILL_CANCELLED).delete()
    Job.objects.filter(state=State.DONE, finished_at__lt=now - _DONE_JOB_LIFE).delete()
