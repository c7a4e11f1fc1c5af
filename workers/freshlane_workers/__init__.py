"""Background work: the Celery app, its schedule, and the jobs."""
