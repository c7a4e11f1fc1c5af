"""Names that mean nothing to the real encoder are left out of the name check."""

import numpy as np
import pytest

from freshlane_vision.items import Item
from freshlane_vision.learning.labels import Label, checked_against_names, review_reasons
from freshlane_vision.recipes import get_recipe
from tests.support.produce import vector_of

CRYPTIC = ["Art 4711", "4011", "SKU 88213", "PSSN FRT", "MISC PROD"]
READABLE = ["Dragon Fruit", "Coconut", "Lollo Rosso", "Kiwano", "Purjolök", "GRNY SMTH APL"]


def item(name):
    return Item(id=name, name=name)


@pytest.fixture(scope="module")
def carton(produce):
    return vector_of(produce.cartons(1)[0])


@pytest.fixture(scope="module")
def kiwi(produce):
    return vector_of(produce.paths("test", "Kiwi", 1)[0])


def contradictions(items, vector):
    """What the hub's name check finds when the photo is sold as each item in turn."""
    vectors = np.tile(vector, (len(items), 1))
    return get_recipe("fusion").contradictions(items, vectors, np.arange(len(items)))


def test_a_photo_contradicts_only_the_names_that_can_be_read(produce, carton, kiwi):
    items = [*map(item, CRYPTIC + READABLE), *produce.items]
    for vector, truth in ((carton, []), (kiwi, ["Kiwi"])):
        found = contradictions(items, vector)
        passed = [one.name for one, shown in zip(items, found, strict=True) if shown is None]
        assert passed == CRYPTIC + truth


@pytest.mark.parametrize(("name", "reasons"), [("Coconut", {1: "implausible"}), ("Art 4711", {})])
def test_one_correction_waits_for_review_only_if_it_contradicts_a_name(
    produce, kiwi, name, reasons
):
    recipe = get_recipe("fusion")
    correction = Label(
        id=1,
        event="sale",
        item=name,
        in_place_of=produce.named("Kiwi").id,
        vector=kiwi,
        trusted=True,
        by="cashier",
        annotator="a",
        at=0,
    )
    log = checked_against_names([correction], recipe, [item(name), *produce.items], ())
    assert review_reasons(log, recipe.similarity) == reasons


def test_a_lane_believes_a_cashier_but_not_a_shopper_about_an_unreadable_name(produce, kiwi):
    model = produce.model(items=[*map(item, CRYPTIC), *produce.items])

    assert not model.finds_plausible(kiwi, produce.named("Leek").id)
    for name in CRYPTIC:
        assert model.finds_plausible(kiwi, name)
        assert not model.finds_plausible(kiwi, name, by_shopper=True)


def test_an_unreadable_name_needs_two_photos_to_be_sure(produce):
    items = [item("Art 4711"), produce.named("Banana")]
    papayas = [vector_of(path) for path in produce.paths("train", "Papaya", 2)]

    def decision(count):
        examples = [("Art 4711", vector) for vector in papayas[:count]]
        answer = produce.model(examples, items, sure_above=1e-9).answer(papayas[0])
        assert answer.candidates[0].item.name == "Art 4711"
        return answer.decision

    assert [decision(1), decision(2)] == ["shortlist", "sure"]
