"""The Celery app. `celery -A freshlane_workers` finds it by this module's name."""

import os

from celery import Celery
from celery.signals import worker_process_init

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "freshlane.settings")
# Workers scale by their number. Threads within each would only fight over the same cores.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

SCHEDULE_SECONDS = {
    "freshlane_workers.tasks.sweep": 15,
    "freshlane_workers.tasks.rebuild_snapshot": 120,
    "freshlane_workers.tasks.watch": 900,
    "freshlane_workers.tasks.start_regular_jobs": 3600,
    "freshlane_workers.tasks.tidy": 3600,
    "freshlane_workers.tasks.tidy_storage": 3600,
}

app = Celery("freshlane", include=["freshlane_workers.tasks"])
app.config_from_object("django.conf:settings", namespace="CELERY")
app.conf.beat_scheduler = "freshlane_workers.scheduler:Scheduler"
app.conf.beat_schedule = {
    # A tick that no worker took in time is dropped, so an outage builds no backlog.
    task: {"task": task, "schedule": seconds, "options": {"expires": seconds}}
    for task, seconds in SCHEDULE_SECONDS.items()
}


@worker_process_init.connect
def _lower_priority(**signal: object) -> None:
    """Lower the worker's CPU priority, so that uploads come first where cores are shared."""
    os.nice(15)
