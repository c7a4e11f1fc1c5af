"""The hub's trusted time, and the periods in which the wall clock disagreed with it."""

from datetime import datetime, timedelta

from django.db import models

MAX_GAP = timedelta(minutes=10)
"""The longest normal gap between readings. A longer one is a step: a clock jump, or downtime."""
SLEW_RATE = 3
"""The seconds by which trusted time may close on the wall clock in each second of running."""


class Clock(models.Model):
    """The hub's trusted time as of its last reading of the wall clock. There is one row."""

    read_at = models.DateTimeField(help_text="The last reading of the wall clock.")
    trusted_at = models.DateTimeField(help_text="The trusted time at that reading.")
    agreed_at = models.DateTimeField(help_text="The last reading at which the two were equal.")
    last_ids = models.JSONField(default=dict, help_text="Each model's highest id at `read_at`.")

    def has_stepped(self, wall: datetime) -> bool:
        """Return whether `wall` is more than `MAX_GAP` from the last reading."""
        return abs(wall - self.read_at) > MAX_GAP

    def trusted_time(self, wall: datetime) -> datetime:
        """Return the trusted time when the wall clock reads `wall`. A step adds nothing to it."""
        elapsed = timedelta() if self.has_stepped(wall) else max(wall - self.read_at, timedelta())
        expected, slew = self.trusted_at + elapsed, SLEW_RATE * elapsed
        return min(max(wall, expected - slew), expected + slew)


class UntrustedPeriod(models.Model):
    """A run of wall clock readings, from one step to the next, that is not yet trusted.

    It is kept until trusted time agrees with the wall clock. If the wall clock proves to have been
    wrong, it says which timestamps to repair.
    """

    start = models.DateTimeField()
    end = models.DateTimeField(null=True, help_text="Null until the next step.")
    last_ids = models.JSONField(help_text="Each model's highest id at the reading before `start`.")
