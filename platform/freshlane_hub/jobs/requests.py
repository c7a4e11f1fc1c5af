"""Queues jobs, and wakes the workers."""

from datetime import timedelta
from functools import partial

from django.conf import settings
from django.db import transaction
from django.db.models import F, Subquery
from django.utils import timezone
from django.utils.module_loading import import_string

from freshlane_hub.chain.models import PendingChange, Store
from freshlane_hub.jobs.models import OPEN, Job, Kind, State
from freshlane_vision.learning.policy import Change


def request_retrain(
    store_id: int, change: Change, *, wait: timedelta = timedelta(), former_recipe: str = ""
) -> None:
    """Record a change to what a store's model is trained on, and queue a retrain.

    Call it in the transaction that makes the change. A change of recipe gives `former_recipe`.
    """
    store = Store.objects.filter(pk=store_id)
    # The update locks the store, so a finishing job either sees the change or is seen as done.
    store.update(revision=F("revision") + 1)
    revision = Subquery(store.values("revision"))
    PendingChange.objects.bulk_create(
        [
            PendingChange(
                store_id=store_id, kind=change, revision=revision, former_recipe=former_recipe
            )
        ],
        update_conflicts=True,
        unique_fields=["store", "kind"],
        update_fields=["revision"],
    )
    request_job(Kind.RETRAIN, store_id, wait=wait)


def request_job(kind: str, store_id: int, *, wait: timedelta = timedelta()) -> None:
    """Queue a job for a store, unless one of its kind is open.

    The caller must hold the store's lock. A later request can bring a waiting job forward, but
    never delays it. A closed store gets no retrain.
    """
    due_at = timezone.now() + timedelta(seconds=settings.FRESHLANE_RETRAIN_DELAY) + wait
    job = Job.objects.filter(OPEN, kind=kind, store=store_id).first()
    if job is None:
        if kind == Kind.RETRAIN and not Store.objects.filter(pk=store_id, closed_at=None).exists():
            return
        cancelled = Job.objects.filter(kind=kind, store=store_id, state=State.CANCELLED)
        cancelled.filter(is_superseded=False).update(is_superseded=True)
        wake_on_commit(Job.objects.create(kind=kind, store_id=store_id, due_at=due_at))
    elif job.due_at > due_at and Job.objects.filter(pk=job.pk, attempts=0).update(due_at=due_at):
        job.due_at = due_at
        wake_on_commit(job)


def request_evaluation(evaluation_id: int) -> None:
    """Queue the next slice of an evaluation."""
    job = Job.objects.create(kind=Kind.EVALUATE, evaluation_id=evaluation_id, due_at=timezone.now())
    wake_on_commit(job)


def wake_on_commit(job: Job) -> None:
    """Tell the workers when a job is due, once the transaction has committed."""
    transaction.on_commit(partial(import_string(settings.FRESHLANE_WAKE_HOOK), job.pk, job.due_at))
