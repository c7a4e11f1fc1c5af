"""Runs one turn of a job while holding its lease."""

import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from django.db import DatabaseError, connection

from freshlane_hub.jobs.leases import LEASE_LIFE, Lease, LeaseLostError
from freshlane_hub.jobs.models import Kind
from freshlane_hub.jobs.slices import OutOfTimeError, TimeSlice
from freshlane_hub.use_cases.ageing import age_store
from freshlane_hub.use_cases.orphan_files import find_orphan_crops
from freshlane_hub.use_cases.retention import prune_events, prune_examples
from freshlane_hub.use_cases.second_look import request_second_look
from freshlane_hub.use_cases.trusted_time import trusted_now
from freshlane_vision.errors import FreshlaneError
from freshlane_workers.evaluating import evaluate
from freshlane_workers.preparing import prepare_retrain, refresh_events
from freshlane_workers.retraining import retrain
from freshlane_workers.second_look import prepare_second_look

logger = logging.getLogger(__name__)


def run_leased(lease: Lease) -> None:
    """Work on a job until it ends, fails, is cancelled or has used up its time slice."""
    job = lease.job
    try:
        with _kept_alive(lease):
            _work_on(lease)
    except OutOfTimeError as pause:
        lease.pause(pause.resume_after)
    except LeaseLostError:
        logger.info("Job %d was cancelled, or has passed to another worker.", job.pk)
    except Exception as error:
        logger.exception("Job %d (%s, store %s) failed.", job.pk, job.kind, job.store)
        lease.fail(str(error) if isinstance(error, FreshlaneError) else repr(error))
    else:
        lease.finish()


def _work_on(lease: Lease) -> None:
    store, now = lease.job.store, trusted_now()
    if store is None:
        evaluate(lease)
    elif lease.job.kind == Kind.RETRAIN:
        prepare_retrain(lease, store)
        retrain(lease, store)
    elif lease.job.kind == Kind.SECOND_LOOK:
        prepare_second_look(lease, store)
    else:
        refresh_events(store, TimeSlice())
        prune_examples(store, now=now)
        prune_events(store, now=now)
        age_store(store, now=now)
        find_orphan_crops(store, now=now)
        request_second_look(store.pk, now=now)


@contextmanager
def _kept_alive(lease: Lease) -> Iterator[None]:
    """Renew the lease from a thread. It is short, so that a dead worker's job is soon free."""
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
