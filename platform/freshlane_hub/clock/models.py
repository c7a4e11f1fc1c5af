from datetime import datetime, timedelta

from django.db import models

MAX_GAP = timedelta(minutes=10)
"""Readings further apart are a step: the clock jumped, or the hub was down. They look the same."""
SLEW_RATE = 3
"""The seconds by which trusted time may close on the wall clock in each second of running."""


class Clock(models.Model):
    """The hub's trusted time as of its last reading of the wall clock. There is one row."""

    read_at = models.DateTimeField(help_text="The last reading of the wall clock.")
    trusted_at = models.DateTimeField(help_text="The trusted time at that reading.")
    agreed_at = models.DateTimeField(help_text="The last reading at which the two were equal.")
    last_ids = models.JSONField(default=dict, help_text="Each model's highest id at `read_at`.")

    def has_stepped(self, wall: datetime) -> bool:
        return abs(wall - self.read_at) > MAX_GAP

    def trusted_time(self, wall: datetime) -> datetime:
        """Return the trusted time when the wall clock reads `wall`. A step adds nothing to it."""
        elapsed = timedelta() if self.has_stepped(wall) else max(wall - self.read_at, timedelta())
        expected, slew = self.trusted_at + elapsed, SLEW_RATE * elapsed
        return min(max(wall, expected - slew), expected + slew)


class UntrustedPeriod(models.Model):
    """The wall clock's readings from one step to the next, until trusted time agrees with it.

    If the wall clock proves to have been wrong, this says which timestamps to repair.
    """

    start = models.DateTimeField()
    end = models.DateTimeField(null=True, help_text="Null until the next step.")
    last_ids = models.JSONField(help_text="Each model's highest id at the reading before `start`.")
