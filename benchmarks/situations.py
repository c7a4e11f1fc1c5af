"""Simulated stores for calibration, made from the tuning photos alone."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from benchmarks.photo_sets import (
    CARTONS,
    PhotoSet,
    clusters_of_similar_photos,
    counter,
    grocery,
    some,
    species,
)
from freshlane_vision.items import Item
from freshlane_vision.recipes.interface import Recipe

ALL = 1000
SHOWN = 300
CRYPTIC_NAMES = ["item 4711", "house special", "gul lök", "plu 3390", "veg misc 2", "xq 7"]


@dataclass(frozen=True)
class Situation:
    """A simulated store: its items, its own and the chain's training photos, and test photos."""

    kind: str
    items: list[Item]
    own: PhotoSet
    chain: PhotoSet
    shown: PhotoSet
    by_species: bool = False
    cryptic: int = 0
    """How many of the first items go by a name that says nothing."""

    @property
    def named_items(self) -> list[Item]:
        words = dict(zip(self.items, CRYPTIC_NAMES[: self.cryptic], strict=False))
        return [item.model_copy(update={"description": words.get(item, "")}) for item in self.items]

    @property
    def has_photos_for_most(self) -> bool:
        return len((self.own + self.chain).items) >= 0.75 * len(self.items)

    @property
    def matches(self) -> np.ndarray:
        """Shape (photos, items): the answers that count as right."""
        key = species if self.by_species else lambda item: item.id
        return np.equal.outer(
            [key(one) for one in self.shown.labels], [key(one) for one in self.items]
        )


def situations(recipe: Recipe, rounds: int) -> Iterator[Situation]:
    """Yield `rounds` random draws of each kind of store."""
    rng = np.random.default_rng(0)
    train, val = grocery(recipe, "train"), grocery(recipe, "val")
    cartons = grocery(recipe, "val", CARTONS)
    produce, bags = (counter(recipe, name, "tuning") for name in ("supermarket-produce", "bags"))
    for _ in range(rounds):
        # `val` is small, so clusters of similar photos stand in for further stores.
        is_apart = clusters_of_similar_photos(train, rng) == 0
        made = [
            *_in_another_store(train[~is_apart], train[is_apart] + val, cartons, rng),
            *_in_another_store(val, train, cartons, rng),
            *_in_the_same_store(train[~is_apart], train[is_apart] + val, rng),
            *_on_counters(train, produce, bags, rng),
        ]
        yield from (one for one in made if recipe.reads_names or one.has_photos_for_most)


def _in_another_store(
    source: PhotoSet, target: PhotoSet, cartons: PhotoSet, rng: np.random.Generator
) -> Iterator[Situation]:
    def store(kind: str, *, sold=50, taught=50, photos=ALL, cryptic=0, unsold=None) -> Situation:
        """Draw one store. Items are taught because they sell, so those get more of the trade."""
        items = some(source.items, sold, rng)
        own = source.of(items[:taught]).draw(photos, rng)[0]
        of_taught = round(SHOWN * min(taught / len(items), 1) ** 0.5)
        shown = target.of(items[:taught]).sample(of_taught, rng)
        shown += target.of(items[taught:]).sample(SHOWN - of_taught, rng)
        if unsold is not None:
            not_listed = unsold.of([item for item in unsold.items if item not in items])
            shown += not_listed.sample(len(shown) // 5, rng)
        own, chain = (own[:0], own) if photos == ALL and rng.random() < 0.3 else (own, own[:0])
        return Situation(kind, items, own, chain, shown, cryptic=cryptic)

    yield store("names only", taught=0, unsold=cartons)
    for taught in (1, 1, 5, 10, 25):
        yield store("some taught", taught=taught, photos=rng.choice([1, 5, 5, ALL, ALL]))
    for photos in (1, 5, ALL):
        yield store("all taught", photos=photos, unsold=cartons)
    yield store("some not sold", sold=32, unsold=target)
    yield store("cryptic names", taught=rng.choice([6, 50]), photos=5, cryptic=6)
    yield store("small store", sold=rng.choice([3, 8]), photos=5)


def _in_the_same_store(
    photos: PhotoSet, chain: PhotoSet, rng: np.random.Generator
) -> Iterator[Situation]:
    for sold, count in ((50, 100), (50, 200), (50, 400), (50, 400), (50, 700), (42, 400)):
        for from_chain in (chain.draw(30, rng)[0], chain[:0]):
            items, trade = some(photos.items, sold, rng), photos.sample(len(photos), rng)
            kind = "same store" if sold == 50 else "some not sold"
            yield Situation(
                kind, items, trade[:count].of(items), from_chain.of(items), trade[-SHOWN:]
            )


def _on_counters(
    aisles: PhotoSet, produce: PhotoSet, bags: PhotoSet, rng: np.random.Generator
) -> Iterator[Situation]:
    nothing = aisles[:0]
    for chain in (aisles.draw(30, rng)[0], nothing):
        for rig in (produce, bags):
            shown = rig.sample(SHOWN // 2, rng)
            yield Situation("another rig", aisles.items, nothing, chain, shown, by_species=True)
        own, rest = produce.draw(5, rng)
        own = own.of(some(own.items, 7, rng))
        items, shown = (aisles + own).items, rest.sample(SHOWN // 2, rng)
        yield Situation("another rig", items, own, chain, shown, by_species=True)
    own, rest = produce.draw(4, rng)
    yield Situation("same store", own.items, own, nothing, rest.sample(SHOWN // 2, rng))
