"""The Celery tasks. Each is harmless to deliver twice, and the sweep makes up for a lost one."""

import logging
from datetime import datetime

from django.conf import settings
from django.utils import timezone
from kombu.exceptions import OperationalError

from freshlane_hub.jobs.leases import claim, due_jobs, prune_jobs, retry_stale_stores
from freshlane_hub.learning.retention import prune_crops
from freshlane_hub.learning.snapshots import refresh_snapshot
from freshlane_hub.releases.parts import prune_parts
from freshlane_workers.celery import app
from freshlane_workers.running import run_leased

logger = logging.getLogger(__name__)


def wake(job_id: int, due_at: datetime) -> None:
    """The hub's wake-up hook. With no broker there is nothing to do: that worker polls."""
    if not settings.CELERY_BROKER_URL:
        return
    try:
        run_job.apply_async((job_id,), eta=due_at, retry=False)
    except OperationalError as error:
        logger.warning(
            "The broker cannot be reached, so job %d awaits the sweep: %s", job_id, error
        )


@app.task
def run_job(job_id: int) -> None:
    if lease := claim(job_id):
        run_leased(lease)


@app.task
def sweep() -> None:
    for job in due_jobs():
        wake(job.pk, job.due_at)


@app.task
def pool_knowledge() -> None:
    refresh_snapshot(now=timezone.now())


@app.task
def tidy() -> None:
    now = timezone.now()
    retry_stale_stores()
    prune_jobs(now=now)
    prune_crops(now=now)
    prune_parts(now=now)
