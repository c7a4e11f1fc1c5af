"""Estimates from daily sums. Every rate says how many checked weighings it rests on."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, fields
from typing import Any, Self

from django.db.models import Sum

from freshlane_vision.rates import Rate, rate_of, wilson

_MIN_SHARE_COVERED = 0.8


@dataclass(frozen=True)
class Rates:
    """Each is null until people have checked enough to tell."""

    weighings: int
    first_choice: Rate | None
    rung_up: Rate | None
    sure_and_wrong: Rate | None


@dataclass(frozen=True)
class Sums:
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
        """For `annotate` or `aggregate`, whose rows `of` then reads."""
        return {total: Sum(name, default=0) for total, name in _TOTALS.items()}

    @classmethod
    def of(cls, row: Mapping[str, Any]) -> Self:
        return cls(*map(row.__getitem__, _TOTALS))

    @classmethod
    def total(cls, parts: Iterable[Self]) -> Self:
        return cls(*map(sum, zip(*(vars(part).values() for part in parts), strict=True)))

    @property
    def rates(self) -> Rates:
        rung_up = rate_of(self.automatic, self.weighings)
        return Rates(self.weighings, self.first_choice, rung_up, self.sure_and_wrong)

    @property
    def sure_and_wrong(self) -> Rate | None:
        """As a share of all weighings. Overrides are a floor: people miss many errors."""
        if not self.sure_checks:
            return None
        share, (wrong, trials) = self.sure / self.weighings, self._among_sure
        low, high = wilson(wrong * trials, trials)
        seen = self.overrides / self.weighings
        value, low, high = (max(share * one, seen) for one in (wrong, low, high))
        return Rate(value, low, high, self.sure_checks)

    @property
    def first_choice(self) -> Rate | None:
        """`sure` answers and the others are estimated apart, since few of the first are checked."""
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
        """The share that is wrong, and the number of equal checks that these are worth (Kish)."""
        wrong = min(max(self.sure_wrong_weight / self.sure_weight, 0), 1)
        return wrong, self.sure_weight**2 / self.sure_weight_squared


_TOTALS = {f"total_{field.name}": field.name for field in fields(Sums)}


def has_fallen(now: Rate | None, before: Rate | None) -> bool:
    """By more than chance explains."""
    return bool(now and before and now.high < before.low)
