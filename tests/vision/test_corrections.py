import numpy as np
import pytest

from freshlane_vision.arrays import unit
from freshlane_vision.learning.corrections import Correction, Overlay, is_plausible
from freshlane_vision.recipes.interface import Prediction, SimilarityThresholds

ITEMS = {"avocado": 0, "lime": 1, "carrot": 2}
LOGITS = np.array([10, 7, -5, 0], np.float32)
PHOTO, SIMILAR, UNRELATED = unit([[1, 0], [1, 0.2], [1, 1]])


def overlay(corrections):
    return Overlay(
        SimilarityThresholds(similar=0.9, same=0.95), ITEMS, corrections, lambda correction: LOGITS
    )


def correction(item, *, trusted=False, annotator="a", at=0, vector=PHOTO):
    return Correction("", item, vector, trusted, annotator, at)


def outcome(*corrections, photo=SIMILAR):
    logits, taught = overlay(corrections).apply(photo, LOGITS)
    return [*ITEMS][logits.argmax()], [[*ITEMS, "none"][index] for index in taught]


def test_a_look_alike_is_plausible_and_a_carrot_for_an_avocado_is_not():
    prediction = Prediction(LOGITS, 0.99)
    assert [is_plausible(prediction, item) for item in (1, 2)] == [True, False]
    assert is_plausible(Prediction(np.array([3, 0, -9, 9], np.float32), 0), 2)


def test_a_plausible_correction_ranks_first_for_similar_photos_only():
    assert outcome(correction("lime", trusted=True)) == ("lime", ["lime"])
    assert outcome(correction("lime", trusted=True), photo=UNRELATED) == ("avocado", [])


@pytest.mark.parametrize(
    ("second", "first_choice"),
    [
        (correction("carrot", at=5), "avocado"),
        (correction("carrot", annotator="b", vector=UNRELATED), "avocado"),
        (correction("carrot", annotator="b"), "carrot"),
        (correction("carrot", at=3600), "carrot"),
    ],
    ids=["said twice", "another look", "another cashier", "another occasion"],
)
def test_an_implausible_one_needs_independent_confirmation(second, first_choice):
    assert outcome(correction("carrot"), second) == (first_choice, ["carrot"])


def test_a_later_correction_overrules_an_earlier():
    assert (
        outcome(correction("lime", trusted=True), correction("avocado", trusted=True))[0]
        == "avocado"
    )


def test_repeating_a_correction_adds_nothing():
    once, thrice = (overlay([correction("lime", trusted=True)] * n) for n in (1, 3))
    assert np.allclose(once.apply(PHOTO, LOGITS)[0], thrice.apply(PHOTO, LOGITS)[0])


def test_a_correction_about_an_item_that_the_model_lacks_only_objects():
    assert outcome(correction("fig", trusted=True)) == ("avocado", ["none"])


def test_a_correction_objects_to_fewer_photos_once_the_head_has_learned_it():
    less_similar = unit([1, 0.4])
    photos = (SIMILAR, less_similar, UNRELATED)
    fresh, learned = (overlay([correction(item, trusted=True)]) for item in ("lime", "avocado"))

    assert [fresh.conflicts_with(one, ITEMS["carrot"]) for one in photos] == [True, True, False]
    assert [learned.conflicts_with(one, ITEMS["carrot"]) for one in photos] == [True, False, False]
    assert not fresh.conflicts_with(PHOTO, ITEMS["lime"])
    assert learned.apply(less_similar, LOGITS)[1] == [ITEMS["avocado"]]


def test_a_shopper_gets_no_benefit_of_the_doubt():
    unfamiliar = Prediction(np.array([3, 0, -9, 9], np.float32), 0)
    assert not is_plausible(unfamiliar, 2, strictly=True)
    assert is_plausible(Prediction(np.array([3, 2, -9, 0], np.float32), 0), 1, strictly=True)
