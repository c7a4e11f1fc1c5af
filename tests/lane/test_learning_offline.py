import pytest

from freshlane_hub.catalog.assortments import list_item
from tests.support.cast import retrain
from tests.support.pictures import photo

PLUM = photo("Plum")


@pytest.fixture
def corrected(till, trained):
    """A weighing of an item with no photos, which the cashier put right."""
    list_item(store=trained, name="Plum", share=True)
    retrain(trained)
    till.sync()
    weighing = till.weigh(PLUM)
    assert till.settle(weighing, item="Plum").json()["correction"]
    return weighing


def test_a_correction_acts_at_the_next_weighing_and_after_a_restart(till, corrected):
    assert till.first_choice(PLUM) == "Plum"
    till.restart()
    assert till.first_choice(PLUM) == "Plum"
    assert till.first_choice(photo("Lime", 9)) == "Lime"


def test_a_void_takes_it_back(till, corrected):
    till.settle(corrected, void=True)
    assert till.weigh(PLUM)["candidates"] == corrected["candidates"]


def test_a_void_takes_it_back_after_the_hub_has_learned_it(till, corrected, trained):
    till.sync()
    retrain(trained)
    till.sync()
    till.settle(corrected, void=True)
    till.sync()
    retrain(trained)
    till.sync()

    assert till.weigh(PLUM)["candidates"] == corrected["candidates"]


def test_it_is_not_counted_twice_once_the_hubs_model_has_it(till, corrected, trained):
    till.sync()
    retrain(trained)
    till.sync()

    from_the_model_alone = till.lane.checkout.model.recognizer.recognize(PLUM).as_json()
    for offer, alone in zip(
        till.weigh(PLUM)["candidates"], from_the_model_alone["candidates"], strict=True
    ):
        assert offer.items() >= alone.items()


def test_an_implausible_pick_stops_sure_but_does_not_rank_first(till, trained):
    lime = photo("Lime", 9)
    weighing = till.weigh(lime)
    assert weighing["decision"] == "sure"

    till.settle(weighing, item="Tomato", operator="1")
    again = till.weigh(lime)
    assert (again["decision"], again["candidates"][0]["item"]) == ("shortlist", "Lime")

    till.settle(again, item="Tomato", operator="2")
    assert till.first_choice(lime) == "Tomato"
    till.sync()
    checks = trained.events.exclude(chosen_by="").order_by("pk")
    assert list(checks.values_list("check_reason", "check_probability")) == [
        ("override", None),
        ("shortlist", 1),
    ]


def test_a_shoppers_pick_does_not_act_on_the_lane(till):
    lime = photo("Lime", 9)
    till.settle(till.weigh(lime), item="Tomato", by="shopper")
    assert till.weigh(lime)["decision"] == "sure"


def test_naming_an_item_that_the_model_lacks_stops_sure(till):
    tomato = photo("Tomato", 9)
    weighing = till.weigh(tomato)
    till.settle(weighing, item="Persimmon")

    assert (weighing["decision"], till.weigh(tomato)["decision"]) == ("sure", "shortlist")


def test_a_void_retracts_a_correction_that_came_back_in_the_model(till, trained):
    lime = photo("Lime", 9)
    weighing = till.weigh(lime)
    till.settle(weighing, item="Tomato")
    till.sync()
    retrain(trained)
    till.sync()
    assert till.weigh(lime)["decision"] == "shortlist"

    till.settle(weighing, void=True)
    assert till.weigh(lime)["decision"] == "sure"


def test_a_new_item_is_recognised_at_once_with_no_hub_and_is_not_doubled_later(till, trained):
    till.settle(till.weigh(PLUM), item="Damson", code="4434")
    till.restart()
    again = till.weigh(PLUM)
    assert (again["candidates"][0]["item"], again["candidates"][0]["codes"]) == ("Damson", ["4434"])

    assert not till.settle(again, code="4434").json()["correction"]
    till.sync()
    retrain(trained)
    till.sync()
    listed = {one["item"]: one["codes"] for one in till.http.get("/v1/items").json()}
    assert (len(listed), listed["Damson"], trained.listings.count()) == (4, ["4434"], 4)
