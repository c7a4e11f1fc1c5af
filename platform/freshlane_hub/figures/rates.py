"""Estimates rates from daily sums. Each rate carries the number of weighings that it rests on."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, fields
from typing import Any, Self

from django.db.models import Sum

from freshlane_vision.rates import Rate, rate_of, wilson

_MIN_SHARE_COVERED = 0.8


@dataclass(frozen=True)
class Rates:
    """The rates of one period, each from 0 to 1, or null while too few weighings were checked."""

    weighings: int
    first_choice: Rate | None
    rung_up: Rate | None
    sure_and_wrong: Rate | None


@dataclass(frozen=True)
class Sums:
    """Counts of weighings that can be added across days and stores, and the rates that they give.

    Each check of a `sure` answer is weighted by the inverse of its chance of being checked.
    """

    weighings: int = 0
    automatic: int = 0
    overrides: int = 0
    sure: int = 0
    sure_checks: int = 0
    sure_weight: float = 0
    sure_weight_squared: float = 0
    sure_wrong_weight: float = 0
    other_checks: int = 0
    other_right: int = 0

    @classmethod
    def columns(cls) -> dict[str, Sum]:
        """Return the sum of each field, for `annotate` or `aggregate`. `of` reads the result."""
        return {total: Sum(name, default=0) for total, name in _TOTALS.items()}

    @classmethod
    def of(cls, row: Mapping[str, Any]) -> Self:
        """Read the sums from a row that was queried with `columns`."""
        return cls(*map(row.__getitem__, _TOTALS))

    @classmethod
    def total(cls, parts: Iterable[Self]) -> Self:
        """Add several sums, field by field."""
        return cls(*map(sum, zip(*(vars(part).values() for part in parts), strict=True)))

    @property
    def rates(self) -> Rates:
        rung_up = rate_of(self.automatic, self.weighings)
        return Rates(self.weighings, self.first_choice, rung_up, self.sure_and_wrong)

    @property
    def sure_and_wrong(self) -> Rate | None:
        """The estimated share of all weighings that were answered `sure` and were wrong.

        The share that people overrode is a lower bound, since they miss many errors.
        """
        if not self.sure_checks:
            return None
        share, (wrong, trials) = self.sure / self.weighings, self._among_sure
        low, high = wilson(wrong * trials, trials)
        seen = self.overrides / self.weighings
        value, low, high = (max(share * one, seen) for one in (wrong, low, high))
        return Rate(value, low, high, self.sure_checks)

    @property
    def first_choice(self) -> Rate | None:
        """The estimated share of weighings whose first candidate was right.

        Few `sure` answers are checked, so they and the others are estimated as separate strata. It
        is None if the strata that have checks cover under 80% of the weighings.
        """
        strata = []
        if self.sure_checks:
            wrong, trials = self._among_sure
            strata.append((self.sure, 1 - max(wrong, self.overrides / self.sure), trials))
        if self.other_checks:
            right = self.other_right / self.other_checks
            strata.append((self.weighings - self.sure, right, self.other_checks))
        covered = sum(size for size, _, _ in strata)
        if not covered or covered < _MIN_SHARE_COVERED * self.weighings:
            return None
        right = sum(size * share for size, share, _ in strata) / covered
        trials = covered**2 / sum(size**2 / count for size, _, count in strata)
        return Rate(right, *wilson(right * trials, trials), self.sure_checks + self.other_checks)

    @property
    def _among_sure(self) -> tuple[float, float]:
        """The weighted share of checked `sure` answers that were wrong, and Kish's sample size."""
        wrong = min(max(self.sure_wrong_weight / self.sure_weight, 0), 1)
        return wrong, self.sure_weight**2 / self.sure_weight_squared


_TOTALS = {f"total_{field.name}": field.name for field in fields(Sums)}


def has_fallen(now: Rate | None, before: Rate | None) -> bool:
    """Return whether a rate has fallen so far that the two confidence intervals do not overlap."""
    return bool(now and before and now.high < before.low)
