"""What an evaluation is to measure, split into tasks that can run one at a time."""

import random
from collections.abc import Sequence
from typing import Annotated, Literal, get_args

from pydantic import BaseModel, Field

Protocol = Literal["matrix", "new-store", "few-photos"]
PROTOCOLS: tuple[Protocol, ...] = get_args(Protocol)
MAX_STORES = 12


class Task(BaseModel, frozen=True):
    """One unit of an evaluation: one protocol, for one recipe, store and random draw."""

    recipe: str
    protocol: Protocol
    store: str
    draw: int = 0


class Plan(BaseModel, frozen=True):
    """The stores, recipes, protocols and sizes of an evaluation."""

    stores: list[str]
    recipes: list[str]
    protocols: Sequence[Protocol] = PROTOCOLS
    photos_per_item: Sequence[Annotated[int, Field(ge=1)]] = (1, 2, 4, 8, 16, 32, 48)
    corrections: Sequence[int] = (0, 5, 10, 20, 50, 100)
    draws: int = 10
    folds: int = 5
    seed: int = 0

    @property
    def tasks(self) -> list[Task]:
        tasks = []
        for recipe in self.recipes:
            for protocol in self.protocols:
                # The stores take turns at the draws, so more stores make no more of them.
                count = self.draws if protocol == "few-photos" else len(self.stores)
                if protocol != "new-store" or len(self.stores) > 1:
                    tasks += [
                        Task(recipe=recipe, protocol=protocol, store=self._in_turn(draw), draw=draw)
                        for draw in range(count)
                    ]
        return tasks

    def _in_turn(self, number: int) -> str:
        return self.stores[number % len(self.stores)]


def sample_of[Store](
    stores: Sequence[Store], *, most: int = MAX_STORES, seed: int = 0
) -> list[Store]:
    """Return a seeded sample of at most `most` stores, in their original order.

    The matrix grows with the square of the number of stores, so a large chain is sampled.
    """
    chosen = random.Random(seed).sample(range(len(stores)), min(most, len(stores)))
    return [stores[index] for index in sorted(chosen)]
