"""Celery beat's scheduler, made to carry on when the clock is set back."""

from typing import Any

from celery.beat import PersistentScheduler


class Scheduler(PersistentScheduler):
    """Celery's own would wait until the clock reached each task's last run again."""

    _heap: list[Any] | None

    def tick(self, *args: Any, **options: Any) -> float:
        now = self.app.now()
        for entry in self.schedule.values():
            if entry.last_run_at and entry.last_run_at > now:
                entry.last_run_at = now
                self._heap = None  # It holds the times that were worked out from the last runs.
        return float(super().tick(*args, **options))
