"""When a weighing really happened. A till's clock may be years out, and may since have been set."""

from dataclasses import dataclass
from datetime import datetime, timedelta

_TOLERANCE = timedelta(minutes=2)


@dataclass(frozen=True)
class LaneClock:
    enrolled_at: datetime
    sent_at: datetime | None
    """By the lane's clock."""
    received_at: datetime

    def true_time(self, told: datetime) -> datetime:
        """The first reading that falls within the lane's life, or else the time it arrived."""
        ages = [self.received_at - told]
        if self.sent_at and abs(self.sent_at - self.received_at) > _TOLERANCE:
            ages.insert(0, self.sent_at - told)
        for age in ages:
            if -_TOLERANCE < age < self.received_at - self.enrolled_at + _TOLERANCE:
                return self.received_at - max(age, timedelta())
        return self.received_at
