"""Keeps the trusted clock, by which everything that depends on age is decided."""

import logging
from datetime import datetime, timedelta

from django.db import transaction
from django.utils import timezone

from freshlane_hub.clock.models import Clock, UntrustedPeriod
from freshlane_hub.jobs.leases import LEASE_LIFE
from freshlane_hub.jobs.models import OPEN, Job
from freshlane_hub.use_cases.timestamp_repair import highest_ids, repair_timestamps

logger = logging.getLogger(__name__)

# Every job asks for the time, and need not queue for the clock's row to get it.
_SAVE_EVERY = timedelta(seconds=10)


def trusted_now() -> datetime:
    """Return the time by which to delete, compact or decay. It is never after the wall clock.

    If the wall clock has just come back from a jump, what was stamped meanwhile is repaired first.
    That locks stores, so call this before taking any store's lock.
    """
    clock, wall = Clock.objects.first(), timezone.now()
    if clock is None or abs(wall - clock.read_at) >= _SAVE_EVERY:
        clock = _tick()
        wall = clock.read_at
    return min(wall, clock.trusted_time(wall))


@transaction.atomic
def _tick() -> Clock:
    """Read the wall clock, and move the trusted time towards it."""
    first_reading = dict.fromkeys(("read_at", "trusted_at", "agreed_at"), timezone.now())
    clock, _ = Clock.objects.select_for_update().get_or_create(pk=1, defaults=first_reading)
    wall = timezone.now()
    if clock.has_stepped(wall):
        _handle_step(clock, wall)
    clock.trusted_at, clock.read_at = clock.trusted_time(wall), wall
    clock.last_ids = highest_ids()
    if clock.trusted_at == wall:
        clock.agreed_at = wall
        UntrustedPeriod.objects.all().delete()
    clock.save()
    return clock


def _handle_step(clock: Clock, wall: datetime) -> None:
    UntrustedPeriod.objects.filter(end=None).update(end=clock.read_at)
    repair_timestamps(agreed_at=clock.agreed_at, now=wall)
    UntrustedPeriod.objects.create(start=wall, last_ids=clock.last_ids)
    if wall < clock.read_at:
        logger.warning("The clock went back from %s to %s.", clock.read_at, wall)
        # Whichever reading is right, work must go on. A running job gets time to renew its lease.
        Job.objects.filter(OPEN, due_at__gt=wall + LEASE_LIFE).update(due_at=wall + LEASE_LIFE)
