"""Simulated cashiers and shoppers."""

import itertools
import random
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from freshlane_vision.items import Item

_CASHIERS = 4


@dataclass(frozen=True)
class Habits:
    """How often people do the wrong thing, each from 0 to 1."""

    wrong_picks: float = 0
    """Of cashiers' picks: half at random, and half look-alikes."""
    cheating: float = 0
    """Of weighings, which a shopper rings up as one cheap item."""
    cheating_on: str | None = None
    """The name of the only item that shoppers cheat on. By default they do on any."""


@dataclass(frozen=True)
class Pick:
    """The item that was rung up, and who chose it."""

    item: Item
    by: Literal["cashier", "shopper", "auto"]
    operator: str | None = None


class People:
    """Seeded, simulated cashiers and shoppers. Cashiers check only when the lane asks them to."""

    def __init__(self, items: Sequence[Item], habits: Habits, *, seed: int) -> None:
        self._items, self._habits = sorted(items, key=str), habits
        # Each weighing has its own generator, so two runs of one seed stay paired.
        self._generators = (random.Random(f"{seed}/{number}") for number in itertools.count())

    def pick(self, item: Item, offered: Sequence[Item], *, is_asked: bool) -> Pick:
        """Return what is rung up when `item` is on the scale and the lane offers `offered`."""
        rng, habits = next(self._generators), self._habits
        operator = f"c{rng.randrange(_CASHIERS) + 1}"
        if rng.random() < habits.cheating and habits.cheating_on in (None, item.name):
            cheap = next((one for one in self._items if "carrot" in one.id), self._items[0])
            return Pick(cheap, "shopper")
        if not is_asked:
            return Pick(offered[0], "auto")
        if rng.random() < habits.wrong_picks:
            others = [one for one in self._items if one.id != item.id] or [item]
            look_alikes = [one for one in offered if one.id != item.id][:1]
            item = rng.choice(rng.choice([others, look_alikes or others]))
        return Pick(item, "cashier", operator)


def spot_check_rng(seed: int, lane: int = 0) -> random.Random:
    """Return the generator by which a simulated lane chooses its spot checks."""
    return random.Random(f"{seed}/lane {lane}")
