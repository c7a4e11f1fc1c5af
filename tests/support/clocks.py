"""Simulated wall clocks for the hub and its lanes, which tests can set wrong."""

from datetime import UTC, datetime, timedelta

from freshlane_workers import tasks


class WallClock:
    def __init__(self):
        self.error = timedelta()
        self.elapsed = timedelta()
        """Simulated time that has truly passed."""

    def __call__(self):
        return self.true_time() + self.error

    def true_time(self):
        return datetime.now(UTC) + self.elapsed

    def run_hub(self, minutes):
        """Let time pass while the hub's sweep runs."""
        for _ in range(minutes // 5):
            self.elapsed += timedelta(minutes=5)
            tasks.sweep()


def simulate_hub_clock(monkeypatch):
    clock = WallClock()
    monkeypatch.setattr("django.utils.timezone.now", clock)
    monkeypatch.setattr("freshlane_vision.training.datetime", _Reading(clock))
    return clock


class _Reading:
    """Stands in for `datetime` where a model is given its time of training."""

    def __init__(self, clock):
        self.now = lambda zone: clock()
