"""Moves a store's bar for `sure` by what its own people have checked."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

SURE_AND_WRONG_BUDGET = 0.01
"""As a share of all weighings."""

_LOWEST_BAR = 0.6
_HIGHEST_BAR = 0.999
_STEP = 0.02
_MAX_ERROR_BELOW_THE_DEFAULT = 0.04
_MIN_ERRORS_TO_TIGHTEN = 5
_Z = 1.645


@dataclass(frozen=True)
class CheckedAnswer:
    confidence: float
    was_right: bool
    check_probability: float | None
    """None for an override, which shows an error but not how many went unseen."""


def earned_bar(default: float, checked: Sequence[CheckedAnswer], weighings: int) -> float:
    """Higher if the errors seen already break the budget; lower only where checks show it safe."""
    wrong = sorted((one for one in checked if not one.was_right), key=lambda one: -one.confidence)
    errors = 0.0
    for seen, answer in enumerate(wrong, start=1):
        if answer.confidence < default:
            break
        errors += 1 / (answer.check_probability or 1)
        if seen >= _MIN_ERRORS_TO_TIGHTEN and errors > SURE_AND_WRONG_BUDGET * weighings:
            return min(math.nextafter(answer.confidence, 1), _HIGHEST_BAR)

    bar = default
    for steps in range(1, round((default - _LOWEST_BAR) / _STEP) + 1):
        lower = round(default - steps * _STEP, 3)
        band = [one for one in checked if lower <= one.confidence < default]
        # An override counts against the band, but only a check that was asked for counts for it.
        right = sum(one.was_right and one.check_probability is not None for one in band)
        missed = sum(not one.was_right for one in band)
        is_in_budget = errors + missed <= SURE_AND_WRONG_BUDGET * weighings
        reaches_this_step = any(one.confidence < lower + _STEP for one in band)
        if (
            reaches_this_step
            and is_in_budget
            and _upper_bound(missed, right + missed) <= _MAX_ERROR_BELOW_THE_DEFAULT
        ):
            bar = lower
    return bar


def _upper_bound(errors: int, trials: int) -> float:
    """Wilson's, one-sided at 95%."""
    spread = _Z * math.sqrt(errors * (trials - errors) / max(trials, 1) + _Z**2 / 4)
    return (errors + _Z**2 / 2 + spread) / (trials + _Z**2)
