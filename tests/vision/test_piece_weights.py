"""Piece weights, and what they make of a reading of the scale. All weights are simulated."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from freshlane_vision.learning.piece_weights import PieceWeight, PieceWeights, fit_piece_weights
from freshlane_vision.learning.sales import RecentSale

LIME, MELON, UNWEIGHED = range(3)
WEIGHTS = PieceWeights([PieceWeight(70, 0.1, 3), PieceWeight(1400, 0.16, 1), None])


def baskets(grams, deviation, count, seed=0):
    """Yields the weight and the number of pieces of each."""
    rng = np.random.default_rng(seed)
    for pieces in rng.integers(1, 7, count).tolist():
        yield float(np.sum(grams * np.exp(rng.normal(0, deviation, pieces)))), pieces


def sold(baskets, **facts):
    return [RecentSale(item="a", by="cashier", weight_g=g, quantity=n, **facts) for g, n in baskets]


def fitted(sales):
    return fit_piece_weights(["a"], sales)[0]


def test_a_piece_weight_is_learned_in_spite_of_miscounts():
    miscounted = [(grams, 1) for grams, _ in baskets(120, 0.12, 8, seed=1)]
    weight = fitted(sold([*baskets(120, 0.12, 60), *miscounted]))
    assert weight.grams == pytest.approx(120, rel=0.05)
    assert weight.deviation == pytest.approx(0.14, abs=0.04)


@pytest.mark.parametrize(
    "sales",
    [
        sold([(100, 1)] * 4),
        sold([(100, None), (None, 1), (0, 1), (-40, 1)] * 9),
        sold([(100, 1)] * 9, is_plausible=False),
    ],
    ids=["too few", "not both weighed and counted", "not that item"],
)
def test_some_sales_teach_no_piece_weight(sales):
    assert fitted(sales) is None


def test_it_follows_a_change_of_size():
    assert fitted(sold([(100, 1)] * 2000 + [(160, 1)] * 110)).grams == pytest.approx(160, rel=0.02)


@pytest.mark.parametrize("deviation", [0.05, 0.12, 0.25, 0.5])
def test_suggested_pieces_are_right_and_true_weights_are_possible(deviation):
    weights = PieceWeights([fitted(sold(baskets(150, deviation, 40)))])
    readings = [(weights.evidence(g), n) for g, n in baskets(150, deviation, 400, seed=1)]
    suggested = [(one.pieces(np.ones(1)), n) for one, n in readings]

    assert np.mean([guess not in (None, n) for guess, n in suggested]) <= 0.03
    assert np.mean([one.is_impossible(0) for one, _ in readings]) <= 0.01
    if deviation < 0.2:
        assert np.mean([guess == n for guess, n in suggested]) > 0.45


@pytest.mark.parametrize(
    ("grams", "probabilities", "pieces"),
    [
        (140, [1, 0, 0], 2),
        (1350, [0, 1, 0], 1),
        (700, [1, 0, 0], None),
        (140, [0.6, 0, 0.4], None),
        (140, [0, 1, 0], None),
        (None, [1, 0, 0], None),
    ],
    ids=["two", "one", "nine to eleven", "item in doubt", "impossible", "no weight"],
)
def test_pieces_are_suggested_only_beyond_doubt(grams, probabilities, pieces):
    assert WEIGHTS.evidence(grams).pieces(np.array(probabilities)) == pieces


def test_too_light_and_far_too_heavy_are_impossible():
    assert WEIGHTS.evidence(140).is_impossible(MELON)
    assert WEIGHTS.evidence(6000).is_impossible(LIME)
    assert not WEIGHTS.evidence(700).is_impossible(LIME)


@settings(max_examples=100, derandomize=True, database=None)
@given(st.none() | st.floats(-1e6, 1e6))
def test_any_reading_moves_items_by_little_and_leaves_an_unweighed_one_alone(grams):
    evidence = WEIGHTS.evidence(grams)
    assert np.ptp(evidence.logits) < np.log(100)
    assert (evidence.logits[UNWEIGHED], evidence.is_impossible(UNWEIGHED)) == (0, False)
