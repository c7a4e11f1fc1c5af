"""Measures what teaching does to the taught items and to the others, against names alone."""

import argparse
from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import cache, partial

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.accuracy import DRAWS, score, trained
from benchmarks.photo_sets import grocery, grocery_stores, some
from freshlane_vision.items import Item
from freshlane_vision.recipes import get_recipe

ALL = 1000
Figures = Iterator[tuple[str, float]]


class Experiment:
    """Trains on one split of the grocery produce, and tests on another."""

    def __init__(self, tuning: bool) -> None:
        self.recipe = get_recipe("fusion")
        self.source, self.shown = grocery_stores(self.recipe, tuning=tuning)
        self.items = grocery(self.recipe, "train").items
        self.by_name = score(trained(self.recipe, self.source[:0], self.items), self.shown).top_1

    def one_item(self, number: int) -> Figures:
        item, rng = self.source.items[number], np.random.default_rng(number)
        for count in (1, 5, 20):
            photos = self.source.of([item]).sample(count, rng)
            model = trained(self.recipe, photos, self.items)
            yield f"one item, {count} photos: those photos", score(model, photos).top_1.mean()
            if count == 5:
                yield from self._against_names("one item, 5 photos", model, [item])

    def some_items(self, count: int, photos: int, draw: int) -> Figures:
        rng = np.random.default_rng([count, draw])
        items = some(self.source.items, count, rng)
        model = trained(self.recipe, self.source.of(items).draw(photos, rng)[0], self.items)
        case = f"{count} items, {'all' if photos == ALL else photos} photos"
        yield from self._against_names(case, model, items)

    def _against_names(self, case: str, model, taught: list[Item]) -> Figures:
        right = score(model, self.shown).top_1
        is_taught = np.array([label in taught for label in self.shown.labels])
        gains = right.astype(float) - self.by_name
        if is_taught.any():
            yield f"{case}: taught", right[is_taught].mean()
            yield f"{case}: taught, against names alone", gains[is_taught].mean()
        if not is_taught.all():
            yield f"{case}: the others, against names alone", gains[~is_taught].mean()


@cache
def experiment(tuning: bool) -> Experiment:
    threadpool_limits(1)
    return Experiment(tuning)


def run(tuning: bool, case: tuple) -> list[tuple[str, float]]:
    method, *arguments = case
    return list(getattr(experiment(tuning), method)(*arguments))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tuning", action="store_true", help="Use the tuning photos alone.")
    tuning = parser.parse_args().tuning
    cases = [("one_item", number) for number in range(len(experiment(tuning).source.items))]
    for count, draws in ((2, 20), (5, 20), (10, 10), (25, 10), (50, DRAWS)):
        for photos in (5, ALL):
            cases += [("some_items", count, photos, draw) for draw in range(draws)]
    columns = defaultdict(list)
    with ProcessPoolExecutor(2) as pool:
        for figures in pool.map(partial(run, tuning), cases):
            for name, value in figures:
                columns[name].append(100 * value)
    print(f"names alone: {100 * experiment(tuning).by_name.mean():.1f}")
    for name, values in columns.items():
        print(f"{name}: mean {np.mean(values):.1f}, worst {min(values):.1f}, of {len(values)}")


if __name__ == "__main__":
    main()
