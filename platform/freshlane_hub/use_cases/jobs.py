"""What a manager can do with a background job."""

from django.db import transaction

from freshlane_hub.audit.log import Actor, audit
from freshlane_hub.chain.stores import lock_store
from freshlane_hub.errors import RefusedError
from freshlane_hub.jobs.models import Job, State
from freshlane_hub.jobs.requests import request_job


@transaction.atomic
def retry_job(job: Job, *, by: Actor) -> None:
    """Queue a failed job again now, without waiting for the hourly retry."""
    if job.store is None or job.state != State.FAILED:
        raise RefusedError("Only a job that has failed can be tried again.")
    request_job(job.kind, lock_store(job.store.pk).pk)
    audit(f"Asked for {job.store.name}'s failed job to be tried again.", by=by, stores=[job.store])
