"""How a real lane's sales are dated when its clock, or the hub's, is simulated to be wrong."""

from datetime import timedelta

import pytest

from freshlane_lane import journal
from freshlane_lane.checkout import LaneEnvironment
from freshlane_workers import tasks
from tests.support.clocks import simulate_hub_clock
from tests.support.pictures import photo

DAY, RIGHT = timedelta(days=1), timedelta()


class Shop:
    """A lane with a clock of its own, which remembers when each sale truly was."""

    def __init__(self, till, store, hub_clock):
        self.hub_clock, self.lane_error = hub_clock, RIGHT
        self._till, self._store, self._true_times = till, store, {}
        till.restart(environment=LaneEnvironment(clock=self._lane_time))

    def _lane_time(self):
        return self.hub_clock.true_time() + self.lane_error

    def sell(self):
        """Weigh something, then let half an hour pass with no contact."""
        self._true_times[self._till.weigh(photo("Lime"))["id"]] = self.hub_clock.true_time()
        self.hub_clock.run_hub(minutes=30)

    def sync(self):
        tasks.sweep()
        assert self._till.sync()["pending_events"] == 0

    def minutes_out(self):
        dated = dict(self._store.events.values_list("reference", "occurred_at"))
        minute = timedelta(minutes=1)
        return [round((dated[sale] - time) / minute) for sale, time in self._true_times.items()]


@pytest.fixture
def shop(new_lane, trained, monkeypatch):
    # A lane enrolled long ago, so that a sale moved by 60 days would still lie within its life.
    trained.lanes.update(enrolled_at=trained.created_at - 400 * DAY)
    return Shop(new_lane, trained, simulate_hub_clock(monkeypatch))


@pytest.mark.parametrize("lane_error", [RIGHT, -4000 * DAY], ids=["right till", "wrong till"])
@pytest.mark.parametrize("jump", [365 * DAY, -365 * DAY], ids=["ahead", "behind"])
def test_a_jump_of_the_hubs_clock_moves_no_sale(jump, lane_error, shop):
    shop.lane_error = lane_error
    shop.sync()
    for hub_error in (jump, jump, RIGHT):
        shop.sell()
        shop.hub_clock.error = hub_error
        shop.sync()

    assert shop.minutes_out() == [0, 0, 0]


@pytest.mark.parametrize("jump", [60 * DAY, -60 * DAY], ids=["ahead", "behind"])
def test_a_jump_of_the_lanes_clock_moves_no_sale_of_a_backlog(jump, shop, monkeypatch):
    monkeypatch.setattr(journal, "MAX_ENTRIES", 1)
    shop.sync()
    for lane_error in (jump, RIGHT):
        shop.sell()
        shop.sell()
        shop.lane_error = lane_error
        shop.sell()
        shop.sync()

    assert shop.minutes_out() == [0] * 6


@pytest.mark.parametrize("jump", [365 * DAY, -365 * DAY], ids=["ahead", "behind"])
def test_a_waiting_sale_keeps_its_date_when_both_clocks_jump(jump, shop):
    shop.sync()
    shop.sell()
    for error in (jump, RIGHT):
        shop.hub_clock.error = shop.lane_error = error
        shop.sync()
        assert shop.minutes_out() == [0]


@pytest.mark.parametrize("error", [-4000 * DAY, 900 * DAY, timedelta(minutes=20)], ids=str)
def test_a_till_whose_clock_is_always_wrong_is_put_right(error, shop):
    shop.lane_error = error
    for _ in range(2):
        shop.sell()
        shop.sync()

    assert shop.minutes_out() == [0, 0]


def test_real_downtime_of_the_hub_is_not_taken_for_a_jump(shop):
    shop.lane_error = -2 * DAY
    shop.sync()
    shop.hub_clock.elapsed += 3 * DAY
    shop.sell()
    shop.sync()

    assert shop.minutes_out() == [0]


@pytest.mark.parametrize("jump", [60 * DAY, -60 * DAY], ids=["ahead", "behind"])
def test_a_sale_stamped_in_a_jump_that_the_hub_never_saw_is_dated_at_its_arrival(jump, shop):
    shop.sync()
    shop.lane_error = jump
    shop.sell()
    shop.lane_error = RIGHT
    shop.sync()

    assert shop.minutes_out() == [30]
