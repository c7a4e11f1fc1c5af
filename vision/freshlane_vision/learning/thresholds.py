"""Tunes a store's confidence threshold for `sure`, from the answers that people checked."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass

from freshlane_vision.learning.sales import RecentSale
from freshlane_vision.learning.slips import estimate_slip_rate
from freshlane_vision.learning.spot_checks import spot_check_share
from freshlane_vision.rates import ONE_SIDED_95, wilson

SURE_AND_WRONG_BUDGET = 0.01
"""As a share of all weighings."""

_LOWEST_THRESHOLD = 0.75
_HIGHEST_THRESHOLD = 0.999
_STEP = 0.02
_MAX_ERROR_BELOW_THE_DEFAULT = 0.1
_MIN_ERRORS_TO_TIGHTEN = 3
# Above the default, errors count only where a run of bad luck in slips cannot explain them.
_SLIPS_QUANTILE = 0.99


@dataclass(frozen=True)
class ThresholdPolicy:
    """A store's threshold for `sure`, and the share of `sure` answers to spot-check."""

    sure_above: float
    spot_check_share: float


@dataclass(frozen=True)
class CheckedAnswer:
    """An answer that a person confirmed or corrected."""

    confidence: float
    was_right: bool
    check_probability: float | None
    """The probability that it would be checked. None for an override, where that is unknown."""


def threshold_policy(
    sales: Sequence[RecentSale], *, default: float, budget: float, first_spot_check_share: float
) -> ThresholdPolicy:
    """Return the threshold and the spot-check share that a store's recent sales justify."""
    answered = [sale for sale in sales if sale.by_this_descriptor]
    asked = [sale for sale in answered if sale.check_reason and sale.item]
    checked = [
        CheckedAnswer(sale.confidence, not sale.in_place_of, sale.check_probability)
        for sale in asked
        # A shopper may take the first tile without a look, so only their objections count.
        if sale.confidence is not None
        and (sale.by == "cashier" or (sale.in_place_of and sale.is_plausible))
    ]
    threshold = tune_threshold(
        default,
        checked,
        weighings=len(answered),
        budget=budget,
        slip_rate=estimate_slip_rate(asked),
    )
    spot_checks = sum(sale.check_reason == "spot_check" for sale in asked)
    return ThresholdPolicy(threshold, spot_check_share(spot_checks, first=first_spot_check_share))


def tune_threshold(
    default: float,
    checked: Sequence[CheckedAnswer],
    *,
    weighings: int,
    budget: float = SURE_AND_WRONG_BUDGET,
    slip_rate: float = 0,
) -> float:
    """Return the threshold for `sure` that keeps sure-and-wrong answers within the budget.

    It rises above `default` if the errors seen already exceed the budget. It falls in steps where
    the checks show with 95% confidence that this is safe. `budget` is a share of `weighings`.
    """
    above = _Tally()
    for answer in sorted(checked, key=lambda one: -one.confidence):
        if answer.confidence < default:
            break
        above.add(answer)
        if not answer.was_right:
            seen, estimated = above.model_errors(_slips_upper_bound(above.asked, slip_rate))
            if seen >= _MIN_ERRORS_TO_TIGHTEN and estimated > budget * weighings:
                return min(math.nextafter(answer.confidence, 1), _HIGHEST_THRESHOLD)
    _, errors_above = above.model_errors(_slips_upper_bound(above.asked, slip_rate))

    threshold, band = default, _Tally()
    for steps in itertools.count(1):
        lower, upper = (round(default - count * _STEP, 3) for count in (steps, steps - 1))
        if lower < _LOWEST_THRESHOLD:
            break
        step = [one for one in checked if lower <= one.confidence < upper]
        for answer in step:
            band.add(answer)
        seen, estimated = band.model_errors(slip_rate * band.asked)
        # An override counts against the band, but only a check that was asked for counts for it.
        trials = band.asked + band.overrides
        if (
            step
            and wilson(errors_above + estimated, weighings, ONE_SIDED_95)[1] <= budget
            and wilson(seen, trials, ONE_SIDED_95)[1] <= _MAX_ERROR_BELOW_THE_DEFAULT
        ):
            threshold = lower
    return threshold


@dataclass
class _Tally:
    """Counts of checked answers."""

    asked: int = 0
    overrides: int = 0
    contradicted: int = 0
    """How many of the requested checks found the answer wrong."""
    at_spot_checks: int = 0
    weighted_contradicted: float = 0
    """The same, with each weighted by the inverse of its probability of being checked."""

    def add(self, answer: CheckedAnswer) -> None:
        if not answer.check_probability:
            self.overrides += not answer.was_right
            return
        self.asked += 1
        if not answer.was_right:
            self.contradicted += 1
            self.at_spot_checks += answer.check_probability < 1
            self.weighted_contradicted += 1 / answer.check_probability

    def model_errors(self, slips: float) -> tuple[float, float]:
        """Return the errors seen, less this many slips, and the estimate of all that there were.

        An override is deliberate, so is never taken for a slip.
        """
        share = max(1 - slips / max(self.contradicted, 1), 0)
        seen = share * self.contradicted + self.overrides
        # A lone error at a spot check, scaled up, would decide the threshold by itself.
        if share * self.at_spot_checks < 2:
            return seen, seen
        # A check stands for the overridden answers too, so the two are not added.
        return seen, max(share * self.weighted_contradicted, seen)


def _slips_upper_bound(checks: int, slip_rate: float) -> float:
    """Return the binomial quantile of the slips among this many checks."""
    from scipy.special import bdtrik  # Here, or it would slow every hub command's start.

    return float(bdtrik(_SLIPS_QUANTILE, checks, slip_rate)) if checks and slip_rate else 0
