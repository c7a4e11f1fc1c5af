"""The Celery tasks. Each is harmless to deliver twice, and the sweep makes up for a lost one.

Whatever cannot be undone goes by `trusted_now`. Schedules and the calendar go by the wall clock.
"""

import logging
from datetime import datetime

from django.conf import settings
from django.contrib.sessions.models import Session
from django.utils import timezone
from kombu.exceptions import OperationalError

from freshlane_hub.accounts.throttling import prune_attempts
from freshlane_hub.catalog.seasons import update_seasons
from freshlane_hub.figures.drift import flag_drift
from freshlane_hub.jobs.leases import claim, due_jobs
from freshlane_hub.jobs.schedule import prune_jobs, request_daily_ageing, retry_stale_stores
from freshlane_hub.learning.snapshots import refresh_snapshot
from freshlane_hub.releases.parts import prune_parts
from freshlane_hub.storage.claims import renew_claim
from freshlane_hub.use_cases.evaluations import start_weekly_evaluations
from freshlane_hub.use_cases.orphan_files import delete_orphans, find_orphan_parts
from freshlane_hub.use_cases.relaying import relay_corrections, stores_kept_waiting
from freshlane_hub.use_cases.rollouts import advance_rollouts
from freshlane_hub.use_cases.trusted_time import trusted_now
from freshlane_workers.celery import app
from freshlane_workers.running import run_leased

logger = logging.getLogger(__name__)


def wake(job_id: int, due_at: datetime) -> None:
    """Tell a worker when a job is due. With no broker it does nothing, since that worker polls."""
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
    """Run the job, if it is due and no other worker holds it.

    Then pass on the corrections of any store whose retrain is still stuck in the queue.
    """
    if lease := claim(job_id, due_by=due_at):
        run_leased(lease)
        for store_id in stores_kept_waiting():
            try:
                relay_corrections(store_id, now=trusted_now())
            except Exception:
                # Its retrain will carry them, and the other stores must not wait for that.
                logger.exception("The corrections of store %d were not passed on.", store_id)


@app.task
def sweep() -> None:
    """Wake a worker for every job that is due."""
    trusted_now()  # The trusted clock advances only while it is read regularly.
    for job in due_jobs():
        wake(job.pk, job.due_at)


@app.task
def rebuild_snapshot() -> None:
    """Rebuild the chain's snapshot if it is due."""
    refresh_snapshot(now=trusted_now())


@app.task
def watch() -> None:
    """Turn the seasons, advance rollouts and look for lanes that have drifted."""
    now = timezone.now()
    update_seasons(now=now)
    advance_rollouts(now=trusted_now())
    flag_drift(now=now)


@app.task
def start_regular_jobs() -> None:
    """Queue retries, each store's daily ageing and each region's weekly evaluation."""
    now = timezone.now()
    retry_stale_stores()
    request_daily_ageing(now=now)
    start_weekly_evaluations(now=now)


@app.task
def tidy() -> None:
    """Delete old jobs, unused model parts, sign-in attempts and expired sessions."""
    now = trusted_now()
    prune_jobs(now=now)
    prune_parts(now=now)
    prune_attempts(now=now)
    Session.objects.filter(expire_date__lt=now).delete()


@app.task
def tidy_storage() -> None:
    """Renew the claim on the file storage, look for orphan parts, and delete old orphans."""
    now = trusted_now()
    renew_claim()
    find_orphan_parts(now=now)
    delete_orphans(now=now)
