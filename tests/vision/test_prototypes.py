import numpy as np
import pytest

from freshlane_vision.arrays import unit
from freshlane_vision.learning.prototypes import (
    MAX_PROTOTYPES,
    MIN_PROTOTYPES,
    LoggedExample,
    select_prototypes,
)
from freshlane_vision.recipes.interface import SimilarityThresholds

DIRECTIONS = np.eye(100, dtype=np.float32)
DAY = 24 * 3600
HALF_LIFE = 30 * DAY


def select(log, now):
    return select_prototypes(
        log, SimilarityThresholds(similar=0.9, same=0.95), half_life=HALF_LIFE, now=now
    )


def test_a_repeat_counts_as_a_use_which_decays():
    log = [
        LoggedExample(DIRECTIONS[0], 0, "doubtful"),
        LoggedExample(DIRECTIONS[0], HALF_LIFE, "doubtful"),
    ]
    assert select(log, now=2 * HALF_LIFE) == {0: pytest.approx(0.75)}


@pytest.mark.parametrize(
    ("answer", "cosine", "is_kept"),
    [
        ("wrong", 1, True),
        ("doubtful", 0.97, False),
        ("doubtful", 0.92, True),
        ("sure", 0.92, False),
        ("sure", 0.8, True),
    ],
)
def test_what_was_wrong_doubtful_or_in_a_thin_region_is_kept(answer, cosine, is_kept):
    near = cosine * DIRECTIONS[0] + np.sqrt(1 - cosine**2) * DIRECTIONS[1]
    assert (
        1
        in select([LoggedExample(DIRECTIONS[0], 0, "none"), LoggedExample(near, 0, answer)], now=0)
    ) == is_kept


def test_at_the_cap_the_least_used_goes():
    log = [
        LoggedExample(DIRECTIONS[0], 0, "none", uses=3),
        LoggedExample(DIRECTIONS[1], 0, "none", uses=0.5),
    ]
    log += [
        LoggedExample(DIRECTIONS[direction], 60, "wrong")
        for direction in range(2, MAX_PROTOTYPES + 1)
    ]
    assert set(select(log, now=60)) == set(range(MAX_PROTOTYPES + 1)) - {1}


def test_among_equals_a_duplicate_goes_first():
    directions = [*range(MAX_PROTOTYPES - 1), 7, 99]
    kept = select(
        [LoggedExample(DIRECTIONS[direction], 0, "wrong") for direction in directions], now=0
    )
    assert sorted(directions[index] for index in kept) == sorted(set(directions))


def test_an_old_look_ages_out_once_a_new_one_is_in_use():
    old = [LoggedExample(DIRECTIONS[direction], 0, "none") for direction in range(20)]
    new = [
        LoggedExample(DIRECTIONS[50 + day % MIN_PROTOTYPES], day * DAY, "doubtful")
        for day in range(1, 90)
    ]

    assert set(range(20)) <= set(select(old + new[:30], now=31 * DAY))
    assert min(select(old + new, now=90 * DAY)) >= 20


def test_an_item_out_of_season_keeps_its_prototypes():
    log = [
        LoggedExample(DIRECTIONS[direction], direction * DAY, "wrong") for direction in range(20)
    ]
    assert len(select(log, now=400 * DAY)) == 20


@pytest.mark.parametrize("seed", range(3))
def test_a_year_stays_bounded_and_may_be_replayed_from_any_point(seed):
    random = np.random.default_rng(seed)
    drifting = unit(
        np.cumsum(random.normal(0, 0.02, (2000, 30)), axis=0)
        + random.normal(0, 0.2, (2000, 30))
        + 1
    )
    answers = random.choice(["wrong", "doubtful", "sure"], 2000)
    log = [LoggedExample(drifting[n], n * DAY * 365 / 2000, answers[n]) for n in range(2000)]
    end, middle = log[-1].at, log[1200].at

    whole = select(log, end)
    settled = select(log[:1200], middle)
    resumed = select(
        [LoggedExample(log[n].vector, middle, "none", uses) for n, uses in settled.items()]
        + log[1200:],
        end,
    )

    assert MIN_PROTOTYPES <= len(whole) <= MAX_PROTOTYPES
    originals = [*settled, *range(1200, 2000)]
    assert {originals[index]: uses for index, uses in resumed.items()} == pytest.approx(whole)
