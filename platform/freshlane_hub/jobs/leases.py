"""Claims, renews and ends jobs under a lease, so that any number of workers can share a queue."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from django.db import transaction
from django.db.models import F, QuerySet
from django.utils import timezone

from freshlane_hub.chain.stores import lock_store
from freshlane_hub.evaluations.models import Evaluation
from freshlane_hub.jobs.models import OPEN, Job, JobProgress, Kind, State
from freshlane_hub.jobs.requests import request_evaluation, request_job, wake_on_commit

LEASE_LIFE = timedelta(seconds=60)
MAX_ATTEMPTS = 4
_FIRST_RETRY = timedelta(seconds=10)


class LeaseLostError(Exception):
    """The job was cancelled, or has passed to another worker."""


@dataclass(frozen=True)
class Lease:
    """A worker's hold on a running job. Once it is lost, no method changes the job.

    Every claim increments the job's `attempts`, which distinguishes this holder from a later one.
    """

    job: Job

    def renew(self) -> bool:
        """Extend the lease, and return whether it is still held."""
        return self._held().update(due_at=timezone.now() + LEASE_LIFE) > 0

    def report(self, progress: JobProgress) -> None:
        """Record the job's progress. Raise `LeaseLostError` if its worker should stop."""
        if not self._held().update(
            step=progress.what, step_done=progress.done, step_total=progress.total
        ):
            raise LeaseLostError

    @transaction.atomic
    def pause(self, wait: timedelta = timedelta()) -> None:
        """Put the job at the back of the queue. The turn that it had counts as no attempt."""
        self.job.due_at = timezone.now() + wait
        if self._held().update(
            state=State.QUEUED, due_at=self.job.due_at, attempts=F("attempts") - 1, error=""
        ):
            wake_on_commit(self.job)

    @transaction.atomic
    def finish(self) -> None:
        """Mark the job as done. Work that is left over gets a new job, at the back of the queue."""
        job = self.job
        store = lock_store(job.store_id) if job.store_id else None
        if not self._held().update(state=State.DONE, finished_at=timezone.now(), error="", step=""):
            return
        failed = Job.objects.filter(kind=job.kind, store=store, state=State.FAILED)
        failed.filter(is_superseded=False).update(is_superseded=True)
        if store and job.kind == Kind.RETRAIN and store.revision > store.trained_revision:
            request_job(Kind.RETRAIN, store.pk)
        if evaluation := self._running_evaluation().first():
            request_evaluation(evaluation.pk)

    @transaction.atomic
    def fail(self, error: str) -> None:
        """Queue the job for a later attempt, or after the last one mark it as failed."""
        now = timezone.now()
        if self.job.attempts >= MAX_ATTEMPTS:
            if self._held().update(state=State.FAILED, finished_at=now, error=error):
                self._running_evaluation().update(state="failed", error=error)
            return
        self.job.due_at = now + _FIRST_RETRY * 3 ** (self.job.attempts - 1)
        if self._held().update(state=State.QUEUED, due_at=self.job.due_at, error=error):
            wake_on_commit(self.job)

    def _running_evaluation(self) -> QuerySet[Evaluation]:
        return Evaluation.objects.filter(pk=self.job.evaluation_id or 0, state="running").only("pk")

    def _held(self) -> QuerySet[Job]:
        return Job.objects.filter(pk=self.job.pk, state=State.RUNNING, attempts=self.job.attempts)


def due_jobs() -> QuerySet[Job]:
    """Return the jobs whose wait is over or whose lease has run out, longest due first."""
    return Job.objects.filter(OPEN, due_at__lte=timezone.now()).order_by("due_at")


@transaction.atomic
def claim(job_id: int, *, due_by: datetime | None = None) -> Lease | None:
    """Take a job if it is due, and return its lease.

    `due_by` is the time that a broker's message was sent for. It keeps a second copy of the
    message from giving a sliced job its next turn ahead of other jobs.
    """
    due = due_jobs().filter(pk=job_id)
    if due_by:
        due = due.filter(due_at__lte=due_by)
    expires_at = timezone.now() + LEASE_LIFE
    if not due.update(state=State.RUNNING, due_at=expires_at, attempts=F("attempts") + 1):
        return None
    lease = Lease(Job.objects.select_related("store").get(pk=job_id))
    if lease.job.attempts > MAX_ATTEMPTS:
        lease.fail("Its worker stopped before it ended, perhaps for want of memory.")
        return None
    return lease


def cancel_jobs(jobs: QuerySet[Job]) -> int:
    """Cancel those of the jobs that are open, and return how many.

    The caller must hold their store's lock. A worker that is running one loses its lease, so it
    stops and publishes nothing.
    """
    return jobs.filter(OPEN).update(state=State.CANCELLED, finished_at=timezone.now())


def restart_open_jobs() -> None:
    """Make every open job due now. It revokes all leases, so only a sole worker may call it."""
    Job.objects.filter(OPEN).update(state=State.QUEUED, due_at=timezone.now(), attempts=0)
