"""The worker that needs no broker: one thread polls the job rows and keeps the schedule."""

import logging
import time

from django.db import close_old_connections

from freshlane_hub.chain.models import Store
from freshlane_hub.jobs.leases import due_jobs
from freshlane_hub.jobs.models import Kind
from freshlane_workers.celery import SCHEDULE_SECONDS, app
from freshlane_workers.tasks import run_job

logger = logging.getLogger(__name__)

_POLL_SECONDS = 0.5


def run_due_jobs() -> None:
    """Give one turn to each job that is due."""
    for job_id in list(due_jobs().values_list("pk", flat=True)):
        run_job.apply((job_id,), throw=True)


def finish_due_jobs(store: Store) -> None:
    """Run a store's due jobs through all their slices, for a caller that waits for its model.

    The second look is left to the background.
    """
    jobs = due_jobs().filter(store=store).exclude(kind=Kind.SECOND_LOOK)
    for job_id in list(jobs.values_list("pk", flat=True)):
        while due_jobs().filter(pk=job_id).exists():
            run_job.apply((job_id,), throw=True)


def take_turn(next_runs: dict[str, float]) -> bool:
    """Run the job that has been due longest, then the scheduled tasks whose time has come.

    `next_runs` holds each task's next time on the monotonic clock. Return whether a job was due.
    """
    job_id = due_jobs().values_list("pk", flat=True).first()
    if job_id:
        run_job.apply((job_id,), throw=True)
    for task, seconds in SCHEDULE_SECONDS.items():
        if time.monotonic() >= next_runs[task]:
            next_runs[task] = time.monotonic() + seconds
            app.tasks[task].apply(throw=True)
    return job_id is not None


def work_forever() -> None:
    """Take turns until the process ends, resting while no job is due."""
    next_runs = dict.fromkeys(SCHEDULE_SECONDS, 0.0)
    while True:
        time.sleep(_POLL_SECONDS)
        try:
            while take_turn(next_runs):
                pass
        except Exception:
            logger.exception("The embedded worker met an error, and carries on.")
            close_old_connections()
