"""Runs one job while holding its lease."""

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from django.db import DatabaseError, connection

from freshlane_hub.jobs.leases import LEASE_LIFE, Lease
from freshlane_hub.jobs.models import Kind
from freshlane_vision.errors import FreshlaneError
from freshlane_workers.retraining import retrain

logger = logging.getLogger(__name__)

_WORK: dict[str, Callable[[Lease], None]] = {Kind.RETRAIN: retrain}


def run_leased(lease: Lease) -> None:
    job = lease.job
    try:
        with _kept_alive(lease):
            _WORK[job.kind](lease)
    except Exception as error:
        logger.exception("The %s of store %s failed.", job.kind, job.store)
        lease.fail(str(error) if isinstance(error, FreshlaneError) else repr(error))
    else:
        lease.finish()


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
