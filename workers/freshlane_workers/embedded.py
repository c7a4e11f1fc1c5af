"""The same tasks with no broker: one thread polls the job rows and keeps the schedule."""

import logging
import time

from django.db import close_old_connections

from freshlane_hub.chain.models import Store
from freshlane_hub.jobs.leases import due_jobs
from freshlane_workers.celery import SCHEDULE_SECONDS, app
from freshlane_workers.tasks import run_job

logger = logging.getLogger(__name__)

_POLL_SECONDS = 0.5


def run_due_jobs(store: Store | None = None) -> None:
    jobs = due_jobs().filter(store=store) if store else due_jobs()
    for job_id in list(jobs.values_list("pk", flat=True)):
        run_job.apply((job_id,), throw=True)


def work_forever() -> None:
    next_runs = dict.fromkeys(SCHEDULE_SECONDS, 0.0)
    while True:
        time.sleep(_POLL_SECONDS)
        try:
            run_due_jobs()
            for task, seconds in SCHEDULE_SECONDS.items():
                if time.monotonic() >= next_runs[task]:
                    next_runs[task] = time.monotonic() + seconds
                    app.tasks[task].apply(throw=True)
        except Exception:
            logger.exception("The embedded worker met an error, and carries on.")
            close_old_connections()
