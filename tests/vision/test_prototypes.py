import numpy as np
import pytest

from freshlane_vision.learning.prototypes import (
    HALF_LIFE_SECONDS,
    MAX_PROTOTYPES,
    Sighting,
    select_prototypes,
)
from freshlane_vision.recipes.interface import Likeness

LIKENESS = Likeness(similar=0.9, same=0.95)
LOOKS = np.eye(100, dtype=np.float32)


def test_a_repeat_counts_as_a_use_which_decays():
    log = [Sighting(LOOKS[0], 0, False), Sighting(LOOKS[0], HALF_LIFE_SECONDS, False)]
    assert select_prototypes(log, LIKENESS, now=2 * HALF_LIFE_SECONDS) == {0: pytest.approx(0.75)}


def test_a_correction_is_kept_even_if_it_is_a_repeat():
    log = [Sighting(LOOKS[0], 0, False), Sighting(LOOKS[0], 0, True)]
    assert list(select_prototypes(log, LIKENESS, now=0)) == [0, 1]


def test_at_the_cap_the_least_used_goes():
    looks = [0, 0, 0, *range(1, MAX_PROTOTYPES + 1)]
    log = [Sighting(LOOKS[look], 3600 * hour, False) for hour, look in enumerate(looks)]
    log[3] = Sighting(LOOKS[1], -HALF_LIFE_SECONDS, False)
    log.sort(key=lambda sighting: sighting.at)

    kept = select_prototypes(log, LIKENESS, now=log[-1].at)
    assert {int(log[index].vector.argmax()) for index in kept} == set(looks) - {1}


def test_among_equals_a_duplicate_goes_first():
    looks = [*range(MAX_PROTOTYPES - 1), 7, 99]
    kept = select_prototypes([Sighting(LOOKS[look], 0, True) for look in looks], LIKENESS, now=0)
    assert sorted(looks[index] for index in kept) == sorted(set(looks))
