"""How a new store learns, with honest, careless and dishonest people at its tills."""

import argparse
from collections import Counter, defaultdict
from concurrent.futures import ProcessPoolExecutor
from functools import cache, partial

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.photo_sets import PhotoSet, grocery
from benchmarks.replay import ReplayedStore, honest
from benchmarks.situations import folds_of_similar_photos
from freshlane_vision.recipes import get_recipe

LAST = 800
MAX_CORRECTIONS = 10
SNAPSHOT_PHOTOS = 30
# A simulated change of look: the first item's photos give way to the second's.
CHANGES = [
    ("Avocado", "Passion-Fruit"),
    ("Green-Bell-Pepper", "Aubergine"),
    ("Kiwi", "Ginger"),
    ("Mango", "Papaya"),
    ("Zucchini", "Leek"),
]


@cache
def photos(split: str) -> PhotoSet:
    return grocery(get_recipe("fusion"), split)


class Run:
    """One seed. Its cases share the snapshot and the order of the photos."""

    def __init__(self, seed: int, tuning: bool) -> None:
        random = np.random.default_rng(seed)
        self.seed, self.items = seed, photos("train").items
        self.named = {item.name: item for item in self.items}
        chain = photos("val" if tuning else "train").draw(SNAPSHOT_PHOTOS, random)[0]
        self.chain = chain[random.permutation(len(chain))]
        trade = photos("train" if tuning else "test")
        self.trade = trade[random.permutation(len(trade))]

    def store(self, items=None, chain=None, **options) -> ReplayedStore:
        items = items or self.items
        return ReplayedStore(
            get_recipe("fusion"), items, (chain or self.chain).of(items), self.seed, **options
        )

    def honest(self) -> dict[str, float]:
        return self.by_cashiers(honest) | self.avocados_and_carrots(self.last_store)

    def careless(self) -> dict[str, float]:
        random = np.random.default_rng([self.seed, 2])

        def cashier(item, answer, is_asked):
            if not is_asked or random.random() >= 0.1:
                return honest(item, answer, is_asked)
            others = [one for one in self.items if one != item]
            look_alike = next(one.item for one in answer.candidates if one.item != item)
            return look_alike if random.random() < 0.5 else random.choice(others), "cashier"

        return self.by_cashiers(cashier)

    def dishonest(self) -> dict[str, float]:
        random = np.random.default_rng([self.seed, 2])

        def shopper(item, answer, is_asked):
            if item.name == "Avocado" and random.random() < 0.3:
                return self.named["Carrots"], "shopper"
            return honest(item, answer, is_asked)

        return self.by_cashiers(shopper) | self.avocados_and_carrots(self.last_store)

    def never_taught(self) -> dict[str, float]:
        is_apart = folds_of_similar_photos(self.trade, np.random.default_rng(self.seed)) == 0
        store = self.store()
        before = accuracy(store, self.trade[is_apart])
        replay(store, self.trade[~is_apart])
        return {"before": before, "after": accuracy(store, self.trade[is_apart])}

    def changed_look(self) -> dict[str, float]:
        """Five items change at once. A quarter of each new look's photos is kept for scoring."""
        item_of = {self.named[look]: self.named[item] for item, look in CHANGES}
        changed = list(item_of.values())
        sold = [item for item in self.items if item not in item_of]
        # Its 12 days stand for months, so use counts halve daily.
        store = self.store(sold, half_life=24 * 3600)
        half = len(self.trade) // 2
        replay(store, self.trade[:half].of(sold))
        before = np.mean([accuracy(store, self.trade[half:].of([item])) for item in changed])
        ids = {item.id for item in changed}
        old = {label.id for label, _ in store.split.prototypes if label.item in ids}

        rest = self.trade[half:].of([item for item in sold if item not in changed])
        kept = {}
        for look, item in item_of.items():
            # The chain's photos of it went unused, and give more to correct.
            new, count = (self.trade + self.chain).of([look]), len(self.trade.of([look])) // 4
            new.labels[:] = item
            kept[item], rest = new[:count], rest + new[count:]
        rest = rest[np.random.default_rng(self.seed).permutation(len(rest))]
        corrections, after = Counter(), {}
        for item, vector in zip(rest.labels, rest.vectors, strict=True):
            is_corrected = store.weigh(item, vector)
            if is_corrected and item in changed:
                store.retrain()
                corrections[item] += 1
                if corrections[item] == MAX_CORRECTIONS:
                    after[item] = accuracy(store, kept[item])
        store.retrain()
        return {
            "before": before,
            "after": np.mean([after.get(item, accuracy(store, kept[item])) for item in changed]),
            "corrections an item": corrections.total() / len(changed),
            "most corrections": max(corrections.values()),
            "old prototypes": len(old),
            "of them left": sum(label.id in old for label, _ in store.split.prototypes),
        }

    def by_cashiers(self, person) -> dict[str, float]:
        store = self.last_store = replay(self.store(), self.trade, person)
        right, sure, spot_checked = np.array([rest for _, *rest in store.results[-LAST:]]).T
        return {
            "top-1": 100 * right.mean(),
            "sure": 100 * sure.mean(),
            "rung up unasked": 100 * (sure & ~spot_checked).mean(),
            "sure and wrong": 100 * (sure & ~right).mean(),
            "bar": store.model.manifest.sure_above,
            "held back": store.held_back,
        }

    def avocados_and_carrots(self, store: ReplayedStore) -> dict[str, float]:
        """The other store has only a snapshot, of the chain and this store in equal parts."""
        shared = [label for label, _ in store.split.prototypes if label.by != "shopper"]
        by_id = {item.id: item for item in self.items}
        ours = PhotoSet(
            np.array([one.vector for one in shared]),
            np.array([by_id[one.item] for one in shared] + [None])[:-1],
        )
        random = np.random.default_rng(self.seed)
        ours, (theirs, unseen) = (ours.draw(15, random)[0], photos("train").draw(15, random))
        other = self.store(chain=ours + theirs)
        figures = {}
        for name in ("Avocado", "Carrots"):
            here = [right for item, right, *_ in store.results[-LAST:] if item.name == name]
            figures[f"{name} here"] = 100 * np.mean(here)
            figures[f"{name} elsewhere"] = accuracy(other, unseen.of([self.named[name]]))
        return figures


CASES = ("honest", "careless", "dishonest", "never_taught", "changed_look")


def replay(store: ReplayedStore, trade: PhotoSet, person=honest) -> ReplayedStore:
    for item, vector in zip(trade.labels, trade.vectors, strict=True):
        store.weigh(item, vector, person)
    return store


def accuracy(store: ReplayedStore, shown: PhotoSet) -> float:
    firsts = [store.lane.answer(vector).candidates[0].item for vector in shown.vectors]
    return 100 * np.mean([first == item for first, item in zip(firsts, shown.labels, strict=True)])


def run_case(tuning: bool, case: str, seed: int) -> dict[str, float]:
    threadpool_limits(1)
    return getattr(Run(seed, tuning), case)()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tuning", action="store_true", help="Replay train, seeded from val.")
    parser.add_argument("--seeds", type=int, default=20)
    parser.add_argument("--case", action="append", choices=CASES)
    arguments = parser.parse_args()
    honest_run = {}
    with ProcessPoolExecutor(2) as pool:
        for case in arguments.case or CASES:
            columns = defaultdict(list)
            for figures in pool.map(
                partial(run_case, arguments.tuning, case), range(arguments.seeds)
            ):
                for name, value in figures.items():
                    columns[name].append(value)
            print(case)
            for name, values in columns.items():
                paired = np.subtract(values, honest_run[name]) if name in honest_run else None
                against = "" if paired is None else f", {paired.mean():+.2f} against the honest run"
                print(
                    f"  {name}: {np.mean(values):.2f} ± {np.std(values):.2f}{against}", flush=True
                )
            honest_run = columns if case == "honest" else honest_run


if __name__ == "__main__":
    main()
