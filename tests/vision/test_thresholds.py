import pytest

from freshlane_vision.answers import Answer
from freshlane_vision.learning.spot_checks import spot_check_probability, spot_check_share
from freshlane_vision.learning.thresholds import CheckedAnswer, tune_threshold

DEFAULT = 0.94


def checks(count, confidence, *, right=True, probability=1):
    return [CheckedAnswer(confidence, right, probability)] * count


def test_a_new_store_keeps_the_cautious_bar():
    assert tune_threshold(DEFAULT, [], weighings=0) == DEFAULT
    assert tune_threshold(DEFAULT, checks(15, 0.91), weighings=1000) == DEFAULT


def test_the_bar_falls_as_far_as_checks_have_shown_safe():
    history = checks(150, 0.91) + checks(30, 0.89) + checks(20, 0.89, right=False)
    assert tune_threshold(DEFAULT, history, weighings=1000) == 0.9


def test_unchecked_sales_earn_nothing():
    assert tune_threshold(DEFAULT, [], weighings=100_000) == DEFAULT


def test_overrides_beyond_the_budget_raise_the_bar():
    overrides = checks(11, 0.96, right=False, probability=None)
    assert 0.96 < tune_threshold(DEFAULT, overrides + checks(500, 0.91), weighings=1000) < 0.961
    assert tune_threshold(DEFAULT, overrides, weighings=2000) == DEFAULT
    assert tune_threshold(DEFAULT, overrides[:1], weighings=1) == DEFAULT


def test_an_error_found_by_a_rare_check_stands_for_many():
    assert (
        tune_threshold(DEFAULT, checks(5, 0.96, right=False, probability=0.1), weighings=2000)
        > 0.96
    )


def test_a_lone_error_does_not_cost_a_store_the_bar_it_has_earned():
    earned, error = checks(150, 0.91), checks(1, 0.99, right=False, probability=0.05)
    assert tune_threshold(DEFAULT, earned + error, weighings=1000) == 0.9
    assert tune_threshold(DEFAULT, earned + error * 2, weighings=1000) == DEFAULT
    assert tune_threshold(DEFAULT, earned + error * 3, weighings=1000) > 0.99


def test_no_record_takes_the_bar_below_the_floor():
    flawless = [one for percent in range(50, 94) for one in checks(50, percent / 100)]
    assert tune_threshold(DEFAULT, flawless, weighings=5000) == 0.76
    assert tune_threshold(0.91, flawless, weighings=5000) == 0.75


@pytest.mark.parametrize(
    ("share", "confidence", "probability"),
    [(0.02, 0.999, 0.02), (0.02, 0.9, 0.1), (0.125, 0.9, 0.25), (0.5, 0.9, 0.5), (0, 0.9, 0)],
)
def test_a_less_confident_sure_is_checked_more_often(share, confidence, probability):
    assert spot_check_probability(Answer("sure", [], confidence), share) == pytest.approx(
        probability
    )
    assert spot_check_probability(Answer("shortlist", [], confidence), share) == 0


def test_a_store_may_set_its_own_budget():
    errors = checks(5, 0.96, right=False)
    assert tune_threshold(DEFAULT, errors, weighings=1000) == DEFAULT
    assert tune_threshold(DEFAULT, errors, weighings=1000, budget=0.002) > 0.96


def test_spot_checks_taper_to_a_floor():
    assert [spot_check_share(count) for count in (0, 15, 30, 1000)] == [0.5, 0.25, 0.125, 0.02]
    assert spot_check_share(1000, first=0) == 0
