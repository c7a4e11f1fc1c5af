import itertools

import numpy as np
import pytest

from freshlane_vision.learning.gate import Comparison
from freshlane_vision.learning.labels import Label
from freshlane_vision.learning.mislabels import mislabel_scores
from freshlane_vision.learning.split import MAX_HELD_OUT, ChainExample, split_log, top_up
from freshlane_vision.recipes.interface import SimilarityThresholds

LOOKS = np.eye(4, dtype=np.float32)
_ids = itertools.count()


def label(item, *, by="cashier", who="a", look=0, trusted=True, **facts):
    number = next(_ids)
    return Label(f"event {number}", item, LOOKS[look], trusted, who, 0, id=number, by=by, **facts)


def split(*log):
    return split_log(log, SimilarityThresholds(similar=0.9, same=0.95), half_life=1e6, now=0)


def to_review(*log):
    found = split(*log).to_review
    return [found.get(one.id) for one in log]


def test_an_implausible_label_waits_for_review():
    odd = label("carrot", trusted=False, in_place_of="avocado")
    found = split(odd)
    assert (found.to_review, found.prototypes) == ({odd.id: "implausible"}, [])


def test_a_new_look_that_cashiers_confirm_needs_no_manager():
    picks = [label("kiwi", who=who, trusted=False, in_place_of="potato") for who in "ab"]
    assert to_review(*picks) == [None, None]


def test_shoppers_cannot_confirm_each_other_but_a_cashier_can_confirm_them():
    picks = [label("carrot", by="shopper", who=who, trusted=False) for who in "abc"]
    assert to_review(*picks) == ["implausible"] * 3
    assert to_review(picks[0], label("carrot", who="z")) == [None, None]


def test_a_managers_label_outranks_a_cashiers():
    slip = label("gala", in_place_of="fuji")
    assert to_review(label("fuji", by="manager"), slip) == [None, "outvoted"]
    assert to_review(label("fuji", by="manager", look=1), slip) == [None, None]


def test_a_cashier_who_tells_look_alikes_apart_does_not_outvote_themselves():
    assert to_review(label("fuji"), label("gala", in_place_of="fuji")) == [None, None]


def test_an_outvoted_correction_does_not_reach_the_lanes():
    assert split(label("fuji", who="b"), label("gala", in_place_of="fuji")).corrections == []


def test_a_capped_share_of_confirmations_and_no_correction_is_held_out():
    corrections = [label("gala", look=1, in_place_of="pear") for _ in range(100)]
    confirmations = [label("fuji") for _ in range(4000)]

    assert split(*corrections, *confirmations[:150]).held_out == []
    assert 20 < len(split(*corrections, *confirmations[:400]).held_out) < 60
    found = split(*confirmations, *corrections)
    assert [one.item for one in found.held_out] == ["fuji"] * MAX_HELD_OUT
    assert not {one.id for one in found.held_out} & {one.id for one, _ in found.prototypes}


def test_a_stores_own_photos_take_the_place_of_the_chains():
    chain = [ChainExample(n, item, LOOKS[0]) for item in "abc" for n in range(30)]
    taken = [one.item for one in top_up("b" * 20 + "c" * 60, chain)]
    assert [taken.count(item) for item in "abc"] == [30, 20, 10]


@pytest.mark.parametrize(
    ("weighings", "lost", "won", "is_worse"),
    [
        (200, 20, 2, True),
        (200, 5, 0, False),
        (200, 20, 15, False),
        (10, 10, 0, False),
        (1000, 9, 0, False),
    ],
)
def test_only_a_large_and_significant_loss_is_worse(weighings, lost, won, is_worse):
    assert Comparison(weighings, lost, won).is_worse == is_worse


def test_a_mislabelled_example_is_the_oddest():
    examples = [("a", LOOKS[0]), ("a", LOOKS[0]), ("a", LOOKS[1]), ("b", LOOKS[1]), ("b", LOOKS[1])]
    found = mislabel_scores(examples, examples)
    assert [mislabel_score > 0 for mislabel_score, _ in found] == [False, False, True, False, False]
    assert found[2] == (pytest.approx(1), "b")
