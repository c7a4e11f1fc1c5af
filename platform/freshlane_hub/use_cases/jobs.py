"""What a manager can do with a background job."""

from django.db import transaction

from freshlane_hub.audit.log import Actor, audit
from freshlane_hub.chain.models import Store
from freshlane_hub.chain.stores import lock_store
from freshlane_hub.errors import RefusedError
from freshlane_hub.jobs.leases import cancel_jobs
from freshlane_hub.jobs.models import Job, Kind, State
from freshlane_hub.jobs.requests import request_job


@transaction.atomic
def retry_job(job: Job, *, by: Actor) -> None:
    """Queue the work of a failed or cancelled job again, as a new job."""
    store = _lock_and_refresh(job)
    if job.state not in (State.FAILED, State.CANCELLED):
        raise RefusedError("Only a job that has failed or was cancelled can be tried again.")
    if job.is_superseded:
        raise RefusedError("A later job has already taken this one's place.")
    if store.closed_at and job.kind == Kind.RETRAIN:
        raise RefusedError(f"{store.name} is closed. It retrains when it is reopened.")
    request_job(job.kind, store.pk)
    audit(f"Asked for {store.name}'s {job.activity} to be tried again.", by=by, stores=[store])


@transaction.atomic
def cancel_job(job: Job, *, by: Actor) -> None:
    """Cancel a queued or running job. A retrain then waits for the store's next change."""
    store = _lock_and_refresh(job)
    # A retrain publishes its result a moment before its job is marked as done.
    is_retraining = job.kind == Kind.RETRAIN and job.state == State.RUNNING
    has_published = is_retraining and store.trained_revision >= store.revision
    if has_published or not cancel_jobs(store.jobs.filter(pk=job.pk)):
        raise RefusedError("This job has already ended.")
    audit(
        f"Cancelled {store.name}'s {job.activity}.",
        by=by,
        stores=[store],
        old={"state": job.state},
        new={"state": State.CANCELLED},
    )


def _lock_and_refresh(job: Job) -> Store:
    """Lock and return the job's store, and read the job again under that lock."""
    if job.store_id is None:
        raise RefusedError("This job belongs to an evaluation. Start or cancel that instead.")
    store = lock_store(job.store_id)
    job.refresh_from_db()
    return store
