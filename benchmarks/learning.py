"""Measures how a new store learns, with honest, careless and dishonest people at its tills."""

import argparse
from collections import Counter, defaultdict
from concurrent.futures import ProcessPoolExecutor
from functools import cache, partial

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.photo_sets import DATA, PhotoSet, clusters_of_similar_photos, grocery
from freshlane_vision.evaluation.people import Habits
from freshlane_vision.evaluation.replay import ReplayedStore, Truth
from freshlane_vision.imaging.folders import read_names
from freshlane_vision.items import name_key
from freshlane_vision.recipes import get_recipe

LAST = 800
WEIGHINGS_PER_RETRAIN = 100
MAX_CORRECTIONS = 10
SNAPSHOT_PHOTOS = 30
FIRST_SALES = 500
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
    """The cases for one seed, which share a snapshot and an order of the photos."""

    def __init__(self, seed: int, tuning: bool) -> None:
        rng = np.random.default_rng(seed)
        self.seed, self.items = seed, photos("train").items
        self.named = {item.name: item for item in self.items}
        chain = photos("val" if tuning else "train").draw(SNAPSHOT_PHOTOS, rng)[0]
        self.chain = chain.sample(len(chain), rng)
        trade = photos("train" if tuning else "test")
        self.trade = trade.sample(len(trade), rng)

    def store(self, items=None, chain=None, **options) -> ReplayedStore:
        items, chain = items or self.items, self.chain if chain is None else chain
        return ReplayedStore("fusion", items, chain.of(items).examples, seed=self.seed, **options)

    def honest(self) -> dict[str, float]:
        return self.by_people(Habits(), elsewhere=True)

    def careless(self) -> dict[str, float]:
        return self.by_people(Habits(wrong_picks=0.1))

    def dishonest(self) -> dict[str, float]:
        return self.by_people(Habits(cheating=0.3, cheating_on="Avocado"), elsewhere=True)

    def never_taught(self) -> dict[str, float]:
        """Measure, before and after learning, a cluster of photos that is never sold."""
        is_apart = clusters_of_similar_photos(self.trade, np.random.default_rng(self.seed)) == 0
        store = self.store()
        before = accuracy(store, self.trade[is_apart])
        replay(store, self.trade[~is_apart])
        return {"before": before, "after": accuracy(store, self.trade[is_apart])}

    def long_tail(self) -> dict[str, float]:
        """Measure a wide assortment with names only, of which the 50 items sell by Zipf's law."""
        wide = read_names(DATA / "scale" / "assortment-wide.txt")
        by_name = {name_key(item.name): item for item in wide}
        rng = np.random.default_rng(self.seed)
        sold = rng.permutation(np.array([by_name[name_key(i.name)] for i in self.items]))
        labels = np.array([by_name[name_key(item.name)] for item in self.trade.labels])
        # A third of each item's photos is never sold, and is drawn from for scoring.
        trade, shares = PhotoSet(self.trade.vectors, labels), 1 / np.arange(1, len(sold) + 1)
        pools = [trade.of([item]) for item in sold]

        def sales(count: int, *, scored: bool) -> PhotoSet:
            drawn = trade[:0]
            for rank in rng.choice(len(sold), count, p=shares / shares.sum()):
                pool = pools[rank]
                drawn += pool[(np.arange(len(pool)) % 3 == 0) == scored].sample(1, rng)
            return drawn

        store, shown = self.store(wide, self.chain[:0]), sales(1000, scored=True)
        before = accuracy(store, shown)
        replay(store, sales(FIRST_SALES, scored=False))
        return {"at the start": before, f"after {FIRST_SALES} sales": accuracy(store, shown)}

    def changed_look(self) -> dict[str, float]:
        """Measure recovery when five items change in appearance at once.

        A quarter of each item's new photos is kept for scoring.
        """
        item_of = {self.named[look]: self.named[item] for item, look in CHANGES}
        changed = list(item_of.values())
        sold = [item for item in self.items if item not in item_of]
        # Its 12 days stand for months, so use counts halve daily.
        store = self.store(sold, half_life_days=1)
        half = len(self.trade) // 2
        replay(store, self.trade[:half].of(sold))
        before = np.mean([accuracy(store, self.trade[half:].of([item])) for item in changed])
        ids = {item.id for item in changed}
        old = {label.id for label in store.prototypes if label.item in ids}

        rest = self.trade[half:].of([item for item in sold if item not in changed])
        kept = {}
        for look, item in item_of.items():
            # The chain's photos of it went unused, and give more to correct.
            new, count = (self.trade + self.chain).of([look]), len(self.trade.of([look])) // 4
            new.labels[:] = item
            kept[item], rest = new[:count], rest + new[count:]
        rest = rest.sample(len(rest), np.random.default_rng(self.seed))
        corrections, after = Counter(), {}
        for item, vector in zip(rest.labels, rest.vectors, strict=True):
            earlier = store.corrections
            store.weigh(item, vector)
            if store.corrections > earlier and item in changed:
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
            "of them left": sum(label.id in old for label in store.prototypes),
        }

    def by_people(self, habits: Habits, *, elsewhere: bool = False) -> dict[str, float]:
        """Replay all the trade with these habits, and return figures for its last weighings."""
        store = self.store(habits=habits)
        truths = replay(store, self.trade)[-LAST:]
        right, sure, rung_up = np.array([list(vars(one).values()) for one in truths]).T
        figures = {
            "top-1": 100 * right.mean(),
            "sure": 100 * sure.mean(),
            "rung up unasked": 100 * rung_up.mean(),
            "sure and wrong": 100 * (sure & ~right).mean(),
            "threshold": store.lane.manifest.sure_above,
            "held back": store.held_back,
        }
        if elsewhere:
            other, unseen = self.another_store(store)
            for item in (self.named["Avocado"], self.named["Carrots"]):
                figures[f"{item.name} here"] = 100 * right[self.trade.labels[-LAST:] == item].mean()
                figures[f"{item.name} elsewhere"] = accuracy(other, unseen.of([item]))
        return figures

    def another_store(self, store: ReplayedStore) -> tuple[ReplayedStore, PhotoSet]:
        """Return a second store, and unseen photos to test it on.

        Its snapshot is drawn in equal parts from the chain and from `store`.
        """
        shared = [label for label in store.prototypes if label.by != "shopper"]
        by_id = {item.id: item for item in self.items}
        ours = PhotoSet(
            np.array([one.vector for one in shared]),
            np.fromiter((by_id[one.item] for one in shared), object),
        )
        rng = np.random.default_rng(self.seed)
        ours, (theirs, unseen) = (ours.draw(15, rng)[0], photos("train").draw(15, rng))
        return self.store(chain=ours + theirs), unseen


CASES = ("honest", "careless", "dishonest", "never_taught", "changed_look", "long_tail")


def replay(store: ReplayedStore, trade: PhotoSet) -> list[Truth]:
    """Sell each photo in turn, retraining at intervals, and return how each was answered."""
    truths = []
    for item, vector in zip(trade.labels, trade.vectors, strict=True):
        truths.append(store.weigh(item, vector))
        if len(truths) % WEIGHINGS_PER_RETRAIN == 0:
            store.retrain()
    return truths


def accuracy(store: ReplayedStore, shown: PhotoSet) -> float:
    """Return the top-1 accuracy of the store's lane, in percent."""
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
