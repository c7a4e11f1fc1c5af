"""Dates a lane's weighings when its clock and the hub's disagree.

A till's clock may be years out, and either clock may have jumped since the two last spoke.
"""

from dataclasses import dataclass
from datetime import datetime, timedelta

from django.utils import timezone

from freshlane_hub.clock.models import Clock
from freshlane_hub.lanes.models import Lane

_TOLERANCE = timedelta(minutes=2)
_ZERO = timedelta()


@dataclass(frozen=True)
class LaneClock:
    """How a lane's clock relates to the true time, at one upload."""

    earliest: datetime | None
    """No weighing that the hub lacks is older than this. None if that is not known."""
    sent_at: datetime
    """The time of the upload by the lane's clock."""
    received_at: datetime
    """The true time of the upload."""
    former_offset: timedelta | None = None
    """The lane's offset when it last had nothing to send."""
    latest: datetime | None = None
    """No weighing is later than this. By default it is `received_at`."""

    @property
    def offset(self) -> timedelta:
        """How far ahead the lane's clock is. Up to two minutes counts as right."""
        offset = self.sent_at - self.received_at
        return offset if abs(offset) > _TOLERANCE else _ZERO

    def true_time(self, stamped: datetime) -> datetime:
        """Return when a weighing that the lane dated `stamped` happened.

        The lane's clock had either its present offset or its former one. The first that gives a
        possible time is taken, starting with no offset if the clock was right at either moment.
        If none does, the weighing is dated at its arrival.
        """
        known = [one for one in (self.offset, self.former_offset) if one is not None]
        latest = self.latest or self.received_at
        for offset in [_ZERO, *known] if _ZERO in known else [*known, _ZERO]:
            # Durations are compared, since a huge offset could overflow a datetime.
            age = latest - stamped + offset
            max_age = latest - self.earliest + _TOLERANCE if self.earliest else timedelta.max
            if -_TOLERANCE < age < max_age:
                return latest - max(age, _ZERO)
        return self.received_at


def compare_clocks(lane: Lane, sent_at: datetime) -> LaneClock:
    """Work out the true time of an upload, and from it the lane's offset.

    If the two clocks have moved apart since the lane last had nothing to send, one has jumped.
    The other is the one that is nearer the hub's trusted time, and is believed.
    """
    now, earliest = timezone.now(), lane.synced_at or lane.enrolled_at
    jump = sent_at - now - (lane.clock_offset or _ZERO)
    if min(abs(jump), abs(sent_at - now)) > _TOLERANCE:
        trusted = _trusted_time(now)
        # Trusted time lags after downtime, and the lane's last contact may then be more recent.
        hub_error = now - max(trusted, lane.synced_at or trusted)
        if abs(hub_error + jump) < abs(hub_error):
            now += jump
    if earliest <= now + _TOLERANCE:
        return LaneClock(earliest, sent_at, now, lane.clock_offset)
    # Both clocks went back, as when they share a machine. Earlier sales must keep their dates.
    return LaneClock(None, sent_at, now, lane.clock_offset, latest=max(now, _trusted_time(now)))


def _trusted_time(wall: datetime) -> datetime:
    clock = Clock.objects.first()
    return clock.trusted_time(wall) if clock else wall
