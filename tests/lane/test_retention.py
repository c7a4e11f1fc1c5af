"""What a lane's journal deletes, and when. The passing of time is simulated."""

import time
from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

import pytest

from freshlane_lane import journal
from freshlane_lane.checkout import LaneEnvironment
from tests.support.pictures import photo


@pytest.fixture
def run_for(till, monkeypatch):
    def run_for(**period):
        later = journal.time.monotonic() - time.monotonic() + timedelta(**period).total_seconds()
        monkeypatch.setattr(
            journal, "time", SimpleNamespace(monotonic=lambda: time.monotonic() + later)
        )
        till.lane.journal.tidy()

    return run_for


def kept(till, reference):
    """Return whether the lane has the weighing, and whether it has its photo."""
    return tuple(
        till.http.get(f"/v1/{path}/{reference}").is_success for path in ("recognitions", "crops")
    )


def test_an_unused_photo_goes_after_a_day_and_its_weighing_after_thirty(till, run_for):
    till.weigh(photo("Lime"), id="old")
    till.sync()

    run_for(hours=23)
    assert kept(till, "old") == (True, True)
    run_for(days=28)
    assert kept(till, "old") == (True, False)
    run_for(days=2)
    assert kept(till, "old") == (False, False)


def test_an_old_weighing_is_kept_until_the_hub_has_it(till, run_for):
    till.weigh(photo("Lime"), id="old")
    run_for(days=31)
    assert kept(till, "old") == (True, False)

    till.sync()
    run_for(hours=2)
    assert kept(till, "old") == (False, False)


def test_ages_carry_on_across_a_restart(till, run_for):
    till.weigh(photo("Lime"), id="old")
    run_for(days=20)
    till.weigh(photo("Lime"), id="newer")
    till.restart()
    till.sync()

    run_for(days=11)
    assert (kept(till, "old"), kept(till, "newer")) == ((False, False), (True, False))


@pytest.mark.parametrize("days", [60, -60])
def test_starting_with_a_wrong_clock_deletes_nothing_then_or_later(days, till, monkeypatch):
    till.weigh(photo("Lime"), id="before")
    till.sync()

    jump, wall_clock = timedelta(days=days), time.time
    with monkeypatch.context() as patch:
        patch.setattr(time, "time", lambda: wall_clock() + jump.total_seconds())
        till.restart(environment=LaneEnvironment(clock=lambda: datetime.now(UTC) + jump))
        till.weigh(photo("Lime"), id="during")
        till.sync()
    till.restart()
    till.sync()

    assert kept(till, "before") == kept(till, "during") == (True, True)
