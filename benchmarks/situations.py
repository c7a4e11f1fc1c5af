"""Simulated stores for calibration, made from the tuning photos alone."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage
from sklearn.linear_model import Ridge

from benchmarks.photo_sets import CARTONS, PhotoSet, counter, grocery, some, species
from freshlane_vision.items import Item
from freshlane_vision.recipes.interface import Recipe

FOLDS = 3
ALL = 1000
STAGES = 6
WEIGHINGS_PER_STAGE = 140
CRYPTIC_NAMES = [
    "item 4711",
    "house special",
    "gul lök",
    "plu 3390",
    "veg misc 2",
    "xq 7",
    "art 12",
]


@dataclass(frozen=True)
class TradingStore:
    kind: str = "trading"
    chain_folds: int = 1
    """How many folds of `train` the chain has, besides `val`."""
    left_out: int = 0
    new_looks: int = 0
    slips: float = 0


TRADING_STORES = [
    *(TradingStore(chain_folds=folds) for folds in (0, 1)),
    *(TradingStore("trading, new looks", folds, new_looks=4) for folds in (0, 1, 1)),
    *(TradingStore(chain_folds=folds, slips=0.04) for folds in (0, 1)),
    *(TradingStore("trading, some left out", folds, left_out=6) for folds in (0, 1)),
]


@dataclass(frozen=True)
class Situation:
    kind: str
    items: list[Item]
    taught: PhotoSet
    shown: PhotoSet
    by_species: bool = False
    cryptic: tuple[Item, ...] = ()
    from_tills: int = 0
    """How many of `taught`, at its end, the store's own tills have seen."""

    @property
    def named_items(self) -> list[Item]:
        words = {item: CRYPTIC_NAMES[n % len(CRYPTIC_NAMES)] for n, item in enumerate(self.cryptic)}
        return [item.model_copy(update={"description": words.get(item, "")}) for item in self.items]

    @property
    def matches(self) -> np.ndarray:
        """Shape (photos, items): the answers that count as right."""
        key = species if self.by_species else lambda item: item.id
        return np.equal.outer(
            [key(one) for one in self.shown.labels], [key(one) for one in self.items]
        )


def situations(recipe: Recipe, rounds: int) -> Iterator[Situation]:
    random = np.random.default_rng(0)
    train, val = grocery(recipe, "train"), grocery(recipe, "val")
    cartons = grocery(recipe, "train", CARTONS), grocery(recipe, "val", CARTONS)
    rigs = counter(recipe, "supermarket-produce", "tuning"), counter(recipe, "bags", "tuning")
    for _ in range(rounds):
        folds = folds_of_similar_photos(train, random)
        splits = [
            (train[folds != n], _sample(train[folds == n], 200, random) + val) for n in range(FOLDS)
        ]
        made = [
            *(
                one
                for split in [*splits, (train, val)]
                for one in _in_aisles(*split, cartons, random)
            ),
            Situation("val", train.items, train, val),
            *_in_the_same_store(train, random),
            *_while_trading(train, val, random),
            *_on_counters(train, *rigs, random),
        ]
        yield from (one for one in made if recipe.reads_names or len(one.taught))


def _in_aisles(
    train: PhotoSet,
    shown: PhotoSet,
    cartons: tuple[PhotoSet, PhotoSet],
    random: np.random.Generator,
) -> Iterator[Situation]:
    def store(kind: str, *, sold=50, taught=50, photos=ALL, cryptic=0, size=150, strays=0.03):
        items = some(train.items, sold, random)
        unsold = shown.of([item for item in train.items if item not in items])
        seen = shown.of(items) + unsold[random.random(len(unsold)) < strays]
        examples = train.of(items[:taught]).draw(photos, random)[0]
        return Situation(
            kind,
            items,
            examples,
            _sample(seen, size, random),
            cryptic=(*items[:cryptic],),
        )

    yield store("all taught", size=ALL)
    yield store("one photo each", photos=1)
    yield store("five photos each", photos=5)
    yield store("names only", taught=0, size=250)
    yield store("half taught", taught=25, size=ALL)
    yield store("half taught", taught=25, photos=2)
    yield store("a few taught", taught=4, photos=random.choice([1, 5, ALL]))
    yield store("ten left out", sold=40, strays=1, size=ALL)
    yield store("cryptic names", photos=random.choice([3, ALL]), cryptic=15)
    yield store("cryptic names", taught=20, photos=random.choice([1, 5]), cryptic=10)
    yield store("cryptic names", sold=8, photos=random.choice([1, 3]), cryptic=3, strays=0.01)
    yield store("cryptic names", sold=3, photos=3, cryptic=3, strays=0.01)
    yield store("small store", sold=6, photos=10)
    yield store("small store", sold=12, taught=6, photos=3)
    yield Situation("cartons, unsold", train.items, train, _sample(cartons[1], 40, random))
    is_shown = folds_of_similar_photos(cartons[0], random) == 0
    both = train + cartons[0][~is_shown]
    shelf = _sample(shown, 150, random) + _sample(cartons[0][is_shown], 150, random) + cartons[1]
    yield Situation("cartons, sold", both.items, both, shelf)


def _in_the_same_store(photos: PhotoSet, random: np.random.Generator) -> Iterator[Situation]:
    for sold, taught, count in ((50, 50, 15), (50, 25, 15), (50, 10, 2), (10, 10, 15)):
        items = some(photos.items, sold, random)
        examples, rest = photos.draw(count, random)
        shown = _sample(rest.of(items), 300, random)
        yield Situation("same store", items, examples.of(items[:taught]), shown)
    folds = folds_of_similar_photos(photos, random)
    for fold, count in enumerate((1, 3, 8)):
        own, rest = photos[folds == fold].draw(count, random)
        chain, shown = photos[folds != fold], _sample(rest, 300, random)
        yield Situation("chain and store", photos.items, chain + own, shown, from_tills=len(own))


def _while_trading(
    train: PhotoSet, val: PhotoSet, random: np.random.Generator
) -> Iterator[Situation]:
    """Stores that start from a chain, and learn the weighings that left them most in doubt."""
    for store in TRADING_STORES:
        shuffled = some(train.items, ALL, random)
        items = shuffled[store.left_out + store.new_looks :]
        is_ours = folds_of_similar_photos(train, random) >= store.chain_folds
        chain = (val + train[~is_ours]).of(items)
        taught, trade = chain, _sample(train[is_ours], len(train), random)
        trade = _with_new_looks(trade, dict(zip(shuffled[: store.new_looks], items, strict=False)))
        for stage in range(STAGES):
            batch, trade = trade[:WEIGHINGS_PER_STAGE].of(items), trade[WEIGHINGS_PER_STAGE:]
            asked = np.argsort(_margins(taught, batch))[: len(batch) // (2 + stage // 2)]
            taught += _with_slips(batch, store.slips, random)[asked]
            if stage % 2:
                shown = _sample(trade, 400, random)
                yield Situation(
                    store.kind, items, taught, shown, from_tills=len(taught) - len(chain)
                )


def _with_new_looks(photos: PhotoSet, item_of: dict[Item, Item]) -> PhotoSet:
    """Each key's photos take the place of its item's."""
    kept = photos.of([item for item in photos.items if item not in item_of.values()])
    return PhotoSet(
        kept.vectors, np.fromiter((item_of.get(one, one) for one in kept.labels), object)
    )


def _margins(taught: PhotoSet, shown: PhotoSet) -> np.ndarray:
    """The true item's lead, by a plain ridge: the recipe has no calibration to ask yet."""
    items = np.fromiter((taught + shown).items, object)
    ridge = Ridge(alpha=0.05).fit(taught.vectors, taught.labels[:, None] == items)
    scores, is_true = ridge.predict(shown.vectors), shown.labels[:, None] == items
    return scores[is_true] - np.where(is_true, -np.inf, scores).max(axis=1)


def _with_slips(photos: PhotoSet, share: float, random: np.random.Generator) -> PhotoSet:
    """A slip takes the label of the nearest photo of another item."""
    labels = photos.labels.copy()
    for row in np.flatnonzero(random.random(len(photos)) < share):
        others = photos[photos.labels != photos.labels[row]]
        labels[row] = others.labels[(others.vectors @ photos.vectors[row]).argmax()]
    return PhotoSet(photos.vectors, labels)


def _on_counters(
    train: PhotoSet, produce: PhotoSet, bags: PhotoSet, random: np.random.Generator
) -> Iterator[Situation]:
    yield Situation("another rig", train.items, train, produce, by_species=True)
    yield Situation("another rig, bags", train.items, train, bags, by_species=True)
    stores = [(train, 5), (train, 5), (train, 2), (train[:0], 1), (train[:0], 5)]
    for (base, photos), is_from_tills in itertools.product(stores, (False, True)):
        local = produce.of(some(produce.items, 7, random)).draw(photos, random)[0]
        items = (train + local).items
        shown = _sample(_without(produce, local), 200, random)
        yield Situation(
            "local photos for half",
            items,
            base + local,
            shown,
            by_species=True,
            from_tills=len(local) * is_from_tills,
        )
    for sold, photos in ((14, 1), (14, 4), (12, 20)):
        items = some(produce.items, sold, random)
        taught, rest = produce.draw(photos, random)
        taught, shown = taught.of(items), _sample(rest, 250, random)
        for from_tills in (0, len(taught)):
            yield Situation("own rig", items, taught, shown, from_tills=from_tills)


def folds_of_similar_photos(photos: PhotoSet, random: np.random.Generator) -> np.ndarray:
    """Photos of one visit resemble each other, so clusters stand in for stores."""
    folds = np.zeros(len(photos), int)
    for item in photos.items:
        rows = np.array([label == item for label in photos.labels])
        clusters = fcluster(linkage(photos.vectors[rows], "ward"), FOLDS, "maxclust")
        folds[rows] = random.permutation(FOLDS)[clusters - 1]
    return folds


def _sample(photos: PhotoSet, size: int, random: np.random.Generator) -> PhotoSet:
    return photos[random.permutation(len(photos))[:size]]


def _without(photos: PhotoSet, others: PhotoSet) -> PhotoSet:
    return photos[(photos.vectors @ others.vectors.T).max(axis=1) < 0.9999]
