"""What a store's own checks earn it: a lower bar for `sure`, and fewer spot checks."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass

from freshlane_vision.answers import Answer
from freshlane_vision.rates import ONE_SIDED_95, wilson

SURE_AND_WRONG_BUDGET = 0.01
"""As a share of all weighings."""
FIRST_SPOT_CHECK_SHARE = 0.5

_LEAST_SPOT_CHECK_SHARE = 0.02
_SPOT_CHECKS_PER_HALVING = 15
_USUAL_DOUBT = 0.02
_MOST_FOR_DOUBT = 0.25
# Below this, about one answer in ten is wrong.
_LOWEST_BAR = 0.88
_HIGHEST_BAR = 0.999
_STEP = 0.02
_MAX_ERROR_BELOW_THE_DEFAULT = 0.1
_MIN_ERRORS_TO_TIGHTEN = 3


@dataclass(frozen=True)
class CheckedAnswer:
    confidence: float
    was_right: bool
    check_probability: float | None
    """None for an override, which shows an error but not how many went unseen."""


def spot_check_share(spot_checks: int, *, first: float = FIRST_SPOT_CHECK_SHARE) -> float:
    """It halves with each few that people have answered lately."""
    share = first * 0.5 ** (spot_checks // _SPOT_CHECKS_PER_HALVING)
    return max(share, min(first, _LEAST_SPOT_CHECK_SHARE))


def spot_check_probability(answer: Answer, share: float) -> float:
    """Errors gather just above the bar, so those answers get more than the share."""
    if answer.decision != "sure" or answer.confidence is None:
        return 0
    return max(share, min(share * (1 - answer.confidence) / _USUAL_DOUBT, _MOST_FOR_DOUBT))


def tune_threshold(
    default: float,
    checked: Sequence[CheckedAnswer],
    *,
    weighings: int,
    budget: float = SURE_AND_WRONG_BUDGET,
) -> float:
    """Higher if the errors seen already break the budget; lower only where checks show it safe."""
    allowed = budget * weighings
    wrong = sorted((one for one in checked if not one.was_right), key=lambda one: -one.confidence)
    for seen, answer in enumerate(wrong, start=1):
        if answer.confidence < default:
            break
        if seen >= _MIN_ERRORS_TO_TIGHTEN and _errors_behind(wrong[:seen]) > allowed:
            return min(math.nextafter(answer.confidence, 1), _HIGHEST_BAR)

    bar = default
    for steps in itertools.count(1):
        lower = round(default - steps * _STEP, 3)
        if lower < _LOWEST_BAR:
            break
        band = [one for one in checked if lower <= one.confidence < default]
        # An override counts against the band, but only a check that was asked for counts for it.
        right = sum(one.was_right and one.check_probability is not None for one in band)
        missed = sum(not one.was_right for one in band)
        errors = _errors_behind([one for one in wrong if one.confidence >= lower])
        if (
            any(one.confidence < lower + _STEP for one in band)
            and wilson(errors, weighings, ONE_SIDED_95)[1] <= budget
            and wilson(missed, right + missed, ONE_SIDED_95)[1] <= _MAX_ERROR_BELOW_THE_DEFAULT
        ):
            bar = lower
    return bar


def _errors_behind(seen: Sequence[CheckedAnswer]) -> float:
    """A check stands for all the answers like it, overridden ones too, so the two are not added."""
    odds = [one.check_probability for one in seen if one.check_probability]
    # A lone error at a spot check may be a slip, and scaled up it would decide the bar by itself.
    if sum(probability < 1 for probability in odds) < 2:
        return len(seen)
    return max(sum(1 / probability for probability in odds), len(seen))
