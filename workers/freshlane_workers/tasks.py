"""The Celery tasks. Each is harmless to deliver twice, and the sweep makes up for a lost one."""

import logging
from datetime import datetime

from django.conf import settings
from django.core.management import call_command
from django.utils import timezone
from kombu.exceptions import OperationalError

from freshlane_hub.accounts.throttling import prune_attempts
from freshlane_hub.catalog.seasons import turn_seasons
from freshlane_hub.figures.drift import flag_drift
from freshlane_hub.jobs.leases import claim, due_jobs
from freshlane_hub.jobs.schedule import prune_jobs, request_daily_ageing, retry_stale_stores
from freshlane_hub.learning.snapshots import refresh_snapshot
from freshlane_hub.releases.parts import prune_parts
from freshlane_hub.releases.relaying import relay_corrections, stores_kept_waiting
from freshlane_hub.use_cases.evaluations import start_weekly_evaluations
from freshlane_hub.use_cases.rollouts import advance_rollouts
from freshlane_workers.celery import app
from freshlane_workers.running import run_leased

logger = logging.getLogger(__name__)


def wake(job_id: int, due_at: datetime) -> None:
    """The hub's wake-up hook. With no broker there is nothing to do: that worker polls."""
    if not settings.CELERY_BROKER_URL:
        return
    try:
        run_job.apply_async((job_id, due_at), eta=due_at, retry=False)
    except OperationalError as error:
        logger.warning(
            "The broker cannot be reached, so job %d awaits the sweep: %s", job_id, error
        )


@app.task
def run_job(job_id: int, due_at: datetime | None = None) -> None:
    if lease := claim(job_id, due_by=due_at):
        run_leased(lease)
        for store_id in stores_kept_waiting(now=timezone.now()):
            try:
                relay_corrections(store_id, now=timezone.now())
            except Exception:
                # Its retrain will carry them, and must not hold up the other stores' meanwhile.
                logger.exception("The corrections of store %d were not passed on.", store_id)


@app.task
def sweep() -> None:
    for job in due_jobs():
        wake(job.pk, job.due_at)


@app.task
def pool_knowledge() -> None:
    refresh_snapshot(now=timezone.now())


@app.task
def watch() -> None:
    now = timezone.now()
    turn_seasons(now=now)
    advance_rollouts(now=now)
    flag_drift(now=now)


@app.task
def start_regular_jobs() -> None:
    now = timezone.now()
    retry_stale_stores()
    request_daily_ageing(now=now)
    start_weekly_evaluations(now=now)


@app.task
def tidy() -> None:
    now = timezone.now()
    prune_jobs(now=now)
    prune_parts(now=now)
    prune_attempts(now=now)
    call_command("clearsessions")
