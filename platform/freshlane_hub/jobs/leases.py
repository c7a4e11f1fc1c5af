"""Taking, holding and ending a job, so that any number of workers may try at once."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from django.db import transaction
from django.db.models import F, QuerySet
from django.utils import timezone

from freshlane_hub.chain.models import Store
from freshlane_hub.chain.stores import lock_store
from freshlane_hub.evaluations.models import Evaluation
from freshlane_hub.jobs.models import OPEN, Job, Kind, State
from freshlane_hub.jobs.requests import request_evaluation, request_job, wake_on_commit

LEASE_LIFE = timedelta(seconds=60)
MAX_ATTEMPTS = 4
_FIRST_RETRY = timedelta(seconds=10)
_FAILED_JOB_LIFE = timedelta(days=30)
_DONE_JOB_LIFE = timedelta(days=2)
_AGEING_STAGGER = timedelta(seconds=3)


@dataclass(frozen=True)
class Lease:
    """Every claim counts an attempt, so the count tells this holder from any later one."""

    job: Job

    def renew(self) -> bool:
        return self._held().update(due_at=timezone.now() + LEASE_LIFE) > 0

    @transaction.atomic
    def finish(self) -> None:
        """Work that is left over gets a new job, at the back of the queue."""
        store = lock_store(self.job.store_id) if self.job.store_id else None
        if not self._held().update(state=State.DONE, finished_at=timezone.now(), error=""):
            return
        if store and store.revision > store.trained_revision:
            request_job(Kind.RETRAIN, store.pk)
        if evaluation := self._running_evaluation().first():
            request_evaluation(evaluation.pk)

    @transaction.atomic
    def fail(self, error: str) -> None:
        """Try again later, or set the job aside so that other stores go on."""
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
    """Those whose wait is over, and those whose worker has gone quiet."""
    return Job.objects.filter(OPEN, due_at__lte=timezone.now()).order_by("due_at")


@transaction.atomic
def claim(job_id: int) -> Lease | None:
    due_at = timezone.now() + LEASE_LIFE
    due = due_jobs().filter(pk=job_id)
    if not due.update(state=State.RUNNING, due_at=due_at, attempts=F("attempts") + 1):
        return None
    lease = Lease(Job.objects.select_related("store").get(pk=job_id))
    if lease.job.attempts > MAX_ATTEMPTS:
        lease.fail("Its worker stopped before it ended, perhaps for want of memory.")
        return None
    return lease


def restart_open_jobs() -> None:
    """For a sole worker that has just started: no one else can be holding a lease."""
    Job.objects.filter(OPEN).update(state=State.QUEUED, due_at=timezone.now(), attempts=0)


def retry_stale_stores() -> None:
    """Gives a store whose job was set aside another chance."""
    behind = Store.objects.filter(revision__gt=F("trained_revision"))
    for store_id in behind.values_list("pk", flat=True):
        with transaction.atomic():
            request_job(Kind.RETRAIN, lock_store(store_id).pk)


def request_daily_ageing(*, now: datetime) -> None:
    """A store that has had its turn in the last day is passed over, so this may run hourly."""
    aged = Job.objects.filter(kind=Kind.AGE, created_at__gt=now - timedelta(days=1)).values("store")
    for place, store_id in enumerate(
        Store.objects.exclude(pk__in=aged).values_list("pk", flat=True)
    ):
        with transaction.atomic():
            request_job(Kind.AGE, lock_store(store_id).pk, wait=_AGEING_STAGGER * place)


def prune_jobs(*, now: datetime) -> None:
    Job.objects.filter(finished_at__lt=now - _FAILED_JOB_LIFE).delete()
    Job.objects.filter(state=State.DONE, finished_at__lt=now - _DONE_JOB_LIFE).delete()
