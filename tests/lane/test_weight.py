"""Counted sales teach piece weights, from the till to the next model. All weights are simulated."""

import numpy as np
import pytest
from django.utils import timezone

from freshlane_hub.use_cases.ageing import age_store
from tests.support.cast import import_folder, retrain
from tests.support.pictures import photo, saved, store_folder


def sell_counted(till, store, grams_by_item, look):
    for item, grams in grams_by_item.items():
        for pieces in (1, 2, 1, 3, 2, 1):
            weighing = till.weigh(photo(look, 30), weight_g=grams * pieces)
            assert till.settle(weighing, item=item, by="auto", quantity=pieces).is_success
    till.sync()
    store.refresh_from_db()
    age_store(store, now=timezone.now())
    retrain(store)
    till.sync()


def test_a_learned_weight_suggests_pieces_and_stops_an_impossible_sure(till, trained):
    def weighed(**fields):
        reply = till.weigh(photo("Lemon", 31), **fields)
        return reply["decision"], reply["candidates"][0]["item"], reply["pieces"]

    assert weighed(weight_g=240) == weighed(weight_g=30) == ("sure", "Lemon", None)
    sell_counted(till, trained, {"Lemon": 120}, "Lemon")

    assert sorted(trained.events.exclude(quantity=None).values_list("quantity"))[-1] == (3,)
    assert weighed(weight_g=240) == ("sure", "Lemon", 2)
    assert weighed(weight_g=30) == ("shortlist", "Lemon", None)
    assert weighed() == weighed(weight_g=0) == ("sure", "Lemon", None)


def test_weight_ranks_items_that_look_the_same(till, trained, tmp_path):
    import_folder(trained, store_folder(tmp_path / "a", {"Damson": "Plum"}))
    import_folder(trained, store_folder(tmp_path / "b", {"Aubergine": "Plum"}, first_seed=10))
    retrain(trained)
    till.sync()
    sell_counted(till, trained, {"Damson": 20, "Aubergine": 900}, "Plum")

    replies = [till.weigh(photo("Plum", 31), weight_g=grams) for grams in (40, 900)]
    assert [(one["decision"], one["candidates"][0]["item"]) for one in replies] == [
        ("shortlist", "Damson"),
        ("shortlist", "Aubergine"),
    ]


@pytest.mark.parametrize("quantity", [0, -1, 0.532, "some"])
def test_a_quantity_that_is_no_count_is_refused_by_name(till, quantity):
    reply = till.settle(till.weigh(photo("Lemon")), item="Lemon", quantity=quantity)
    assert (reply.status_code, reply.json()["detail"].split(":")[0]) == (422, "quantity")


def test_a_scale_with_a_weight_on_it_is_never_empty_and_teaches_nothing_unseen(till):
    bare = saved(np.full((120, 160, 3), 190, np.uint8))
    replies = [till.weigh(bare, id="1", weight_g=grams) for grams in (0, 30)]

    assert [one["decision"] for one in replies] == ["empty", "unknown"]
    assert till.http.get("/v1/recognitions/1").json()["picture"] is None
