"""Runs one job while holding its lease."""

import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from django.db import DatabaseError, connection
from django.utils import timezone

from freshlane_hub.jobs.leases import LEASE_LIFE, Lease
from freshlane_hub.jobs.models import Kind
from freshlane_hub.learning.vectors import OutOfTimeError
from freshlane_hub.use_cases.ageing import age_store
from freshlane_hub.use_cases.retention import prune_events, prune_examples
from freshlane_vision.errors import FreshlaneError
from freshlane_workers.evaluating import evaluate
from freshlane_workers.retraining import retrain

logger = logging.getLogger(__name__)


def run_leased(lease: Lease) -> None:
    job = lease.job
    try:
        with _kept_alive(lease), suppress(OutOfTimeError):
            _work_on(lease)
    except Exception as error:
        logger.exception("Job %d (%s, store %s) failed.", job.pk, job.kind, job.store)
        lease.fail(str(error) if isinstance(error, FreshlaneError) else repr(error))
    else:
        lease.finish()


def _work_on(lease: Lease) -> None:
    store, now = lease.job.store, timezone.now()
    if store is None:
        evaluate(lease)
    elif lease.job.kind == Kind.RETRAIN:
        retrain(lease, store)
    else:
        prune_examples(store, now=now)
        prune_events(store, now=now)
        age_store(store, now=now)


@contextmanager
def _kept_alive(lease: Lease) -> Iterator[None]:
    """A short lease frees a dead worker's job soon; renewing it lets a live one take its time."""
    finished = threading.Event()

    def renew() -> None:
        while not finished.wait(LEASE_LIFE.total_seconds() / 4):
            try:
                lease.renew()
            except DatabaseError as error:
                logger.warning("The lease of job %d was not renewed: %s", lease.job.pk, error)
            finally:
                connection.close()

    threading.Thread(target=renew, name="lease", daemon=True).start()
    try:
        yield
    finally:
        finished.set()
