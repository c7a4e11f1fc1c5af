"""What a store's recent sales say of its items and its cashiers. The sales are simulated."""

import math
import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from freshlane_vision.learning.sales import LARGEST_PRIOR_ODDS, RecentSale, sales_prior
from freshlane_vision.learning.slips import estimate_slip_rate
from freshlane_vision.learning.thresholds import threshold_policy

ITEMS = ["banana", "plantain", "kiwi"]
COUNTS = st.fixed_dictionaries(dict.fromkeys(ITEMS, st.integers(0, 300)))
DEFAULT = 0.95


def sold(**counts):
    return [RecentSale(item=item, by="auto") for item, n in counts.items() for _ in range(n)]


@settings(max_examples=50, derandomize=True, database=None)
@given(COUNTS, COUNTS)
def test_the_prior_is_bounded_whatever_was_sold(own, chain):
    prior = sales_prior(ITEMS, sold(**own), chain)
    assert max(prior) == 0
    assert min(prior) >= -math.log(LARGEST_PRIOR_ODDS)


def test_a_slow_seller_lies_between_the_best_and_one_that_never_sells():
    banana, plantain, kiwi = sales_prior(ITEMS, sold(banana=1000, plantain=10), {})
    assert banana > plantain > kiwi


def test_differences_that_chance_explains_give_no_prior():
    assert sales_prior(ITEMS, sold(banana=3, plantain=1, kiwi=2), {}) == [0, 0, 0]
    assert sales_prior([], [], {}) == []


def test_a_store_starts_from_the_chains_sales_and_outgrows_them():
    chain = {"banana": 90_000, "plantain": 900, "kiwi": 9_000}
    assert [sales_prior(ITEMS, sold(plantain=n), chain).index(0) for n in (0, 20, 500)] == [0, 0, 1]


def test_picks_that_the_photo_cannot_be_are_no_sales():
    cheats = [RecentSale(item="kiwi", by="shopper", is_plausible=False)] * 100
    assert sales_prior(ITEMS, cheats, {}) == [0, 0, 0]


def trade(seed, *, slips=0.0, near_misses=0.0, blind_spot=0.0, count=3000):
    """Half of the `sure` answers are spot-checked.

    Near misses are the model's errors at lower confidence. Its blind spot is one item that it
    confidently takes for another.
    """
    rng, sales = random.Random(seed), []
    for _ in range(count):
        first, confidence = str(rng.randrange(50)), rng.uniform(DEFAULT, 1)
        item, is_plausible = first, True
        if rng.random() < blind_spot:
            first, item, is_plausible = "0", "1", False
        elif confidence < 0.975 and rng.random() < 2 * near_misses:
            item = f"like {first}"
        if rng.random() < 0.5:
            sales.append(RecentSale(item=first, by="auto", confidence=confidence))
            continue
        if rng.random() < slips:
            is_plausible = rng.random() < 0.4
            item = f"like {first}" if is_plausible else f"other {rng.randrange(50)}"
        sales.append(
            RecentSale(
                item=item,
                by="cashier",
                in_place_of=None if item == first else first,
                is_plausible=is_plausible,
                confidence=confidence,
                check_reason="spot_check",
                check_probability=0.5,
            )
        )
    return sales


def threshold(sales):
    return threshold_policy(
        sales, default=DEFAULT, budget=0.01, first_spot_check_share=0
    ).sure_above


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("slips", [0, 0.03, 0.1])
def test_slips_are_estimated_and_not_charged_to_the_model(slips, seed):
    sales = trade(seed, slips=slips)
    assert estimate_slip_rate(sales) == pytest.approx(slips, abs=0.025)
    assert threshold(sales) == DEFAULT


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("errors", [{"near_misses": 0.08}, {"blind_spot": 0.08}], ids=str)
@pytest.mark.parametrize("slips", [0, 0.1])
def test_slips_do_not_hide_the_models_own_errors(slips, errors, seed):
    assert threshold(trade(seed, slips=slips, **errors)) > DEFAULT + 0.005
