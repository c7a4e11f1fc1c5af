"""A new store's first sales, with the real encoder, real photos and the default spot checks."""

import random

import pytest

from freshlane_hub.lanes.enrollment import invite_lane
from freshlane_hub.learning.pictures import pictures_of
from freshlane_lane.checkout import LaneEnvironment
from freshlane_lane.enrolling import enroll
from freshlane_lane.folder import LaneFolder
from tests.support.cast import retrain
from tests.support.tills import RunningLane


@pytest.fixture
def till(live_server, new_store, tmp_path):
    enroll(
        folder := LaneFolder(tmp_path / "lane"),
        url=live_server.url,
        code=invite_lane(store=new_store),
    )
    running = RunningLane(folder)
    running.restart(environment=LaneEnvironment(rng=random.Random(0)))
    running.sync()
    yield running
    running.stop()


def sell(till, path, item, operator="a"):
    weighing = till.weigh(path.read_bytes())
    by = "auto" if weighing["decision"] == "sure" else "cashier"
    return till.settle(weighing, item=item, by=by, operator=operator).json()


def learn(till, store):
    till.sync()
    retrain(store)
    till.sync()


def test_items_that_cashiers_sold_rightly_are_recognised_better(till, new_store, produce):
    names = ("Satsumas", "Nectarine")

    def recognised():
        shown = [(name, path) for name in names for path in produce.paths("test", name, 15)]
        return sum(till.first_choice(path.read_bytes()) == name for name, path in shown) / len(
            shown
        )

    before = recognised()
    for name in names:
        for path in produce.paths("train", name, 6):
            sell(till, path, name)
    learn(till, new_store)

    assert new_store.prototypes.count() >= 6
    assert recognised() >= max(before, 0.9)


@pytest.mark.parametrize("item", ["Kiwi", "Dragon Fruit", None], ids=["listed", "new", "offered"])
def test_a_carton_sold_once_as_fruit_waits_for_review(till, new_store, produce, item):
    first, *others = produce.cartons(6)
    answer = till.weigh(first.read_bytes())
    item = item or answer["candidates"][0]["item"]
    assert answer["decision"] == "unknown"
    # The lane cannot read a name that its model lacks. The hub can.
    assert sell(till, first, item)["implausible"] == (item == "Kiwi")
    learn(till, new_store)

    assert list(new_store.review_items.values_list("reason", flat=True)) == ["implausible"]
    assert not pictures_of([new_store.listings.get(name=item).item_id], [new_store])
    for path in (first, *others):
        answer = till.weigh(path.read_bytes())
        assert answer["decision"] != "sure"
        assert answer["candidates"][0]["probability"] < 0.5


def test_a_second_cashier_teaches_a_name_that_its_photos_contradict(till, new_store, produce):
    first, second, *others = produce.cartons(6)
    sell(till, first, "Kiwi", operator="a")
    sell(till, second, "Kiwi", operator="b")
    learn(till, new_store)

    assert not new_store.review_items.exists()
    assert {till.first_choice(path.read_bytes()) for path in others} == {"Kiwi"}


def test_one_wrong_entry_does_not_take_over_another_item(till, new_store, produce):
    first, *others = produce.paths("test", "Kiwi", 6)
    till.settle(till.weigh(first.read_bytes()), item="Passion-Fruit")
    learn(till, new_store)

    assert new_store.review_items.count() == 1
    assert {till.first_choice(path.read_bytes()) for path in others} == {"Kiwi"}
