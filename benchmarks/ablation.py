"""Measures the classifier without each of its terms, beside a linear probe, on unseen photos."""

import argparse
from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from unittest.mock import patch

import numpy as np
from sklearn.linear_model import LogisticRegression
from tabulate import tabulate
from threadpoolctl import threadpool_limits

from benchmarks import calibrate
from benchmarks.learning import CHANGES
from benchmarks.photo_sets import PhotoSet, grocery, grocery_stores, some, steel_plate
from benchmarks.situations import ALL, Situation, situations
from freshlane_vision.items import Item
from freshlane_vision.recipes import get_recipe
from freshlane_vision.recipes.fusion import classifier, fitting, means, whitening

DRAWS = 5
ONE_ITEM = "1 item, 5 photos"


def without_priors(names, photo_means, counts):
    """Return means from photos alone. An item with none lies at the centre, and scores nothing."""
    return means.item_means(0 * names, photo_means, counts)


def with_full_coverage(self, vector, scores=classifier.FusionClassifier.scores):
    found = scores(self, vector)
    return replace(found, coverage=np.sign(found.coverage))


# Each has the weights that are held at zero, and what is patched.
VARIANTS = {
    "the whole classifier": ((), ()),
    "names alone": (("alias", "mean", "match", "photos", "head_start"), ()),
    "without aliases": (("alias",), ()),
    "without means": (("mean",), ()),
    "without names as the means' prior": ((), [(classifier, "item_means", without_priors)]),
    "without the match": (("match",), ()),
    "without more weight on own photos": ((), [(classifier, "_OWN_PHOTO_WEIGHT", 1)]),
    "without the bias for photos": (("photos",), ()),
    "without the head start": (("head_start",), ()),
    "without coverage": ((), [(classifier.FusionClassifier, "scores", with_full_coverage)]),
    "without whitening": ((), [(whitening.Whitening, "__call__", lambda _, vectors: vectors)]),
    "without augmentation directions": ((), [(fitting, "_AUGMENTATION_WEIGHT", 0)]),
}


def cases(tuning: bool) -> Iterator[Situation]:
    """Yield the simulated stores that make up the table's columns."""
    recipe, rng = get_recipe("fusion"), np.random.default_rng(0)
    source, target = grocery_stores(recipe, tuning=tuning)
    nothing, everything = source[:0], grocery(recipe, "train").items

    def store(kind: str, chosen: list[Item], photos: int, cryptic: int = 0) -> Situation:
        items = list(dict.fromkeys([*chosen, *everything]))
        shown = target.of(items[:cryptic]) if cryptic else target
        own = source.of(chosen).draw(photos, rng)[0]
        return Situation(kind, items, own, nothing, shown, cryptic=cryptic)

    yield from (store(ONE_ITEM, [item], 5) for item in source.items)
    for _ in range(DRAWS):
        yield store("25 items, 5 photos", some(source.items, 25, rng), 5)
        yield store("50 items, 5 photos", source.items, 5)
        yield store("cryptic names", some(source.items, 50, rng), 5, cryptic=6)
        own, rest = target.draw(8, rng)
        yield Situation("same store", everything, own, source.draw(30, rng)[0], rest)
        yield changed_look(source, target, rng)
    yield store("50 items, all photos", source.items, ALL)
    items, own, shown = steel_plate(recipe, tuning=tuning)
    yield Situation("steel plate", items, own, nothing, shown, by_species=True)


def changed_look(chain: PhotoSet, trade: PhotoSet, rng: np.random.Generator) -> Situation:
    """Simulate five items that change in appearance, with two new photos of each in the store."""
    named = {item.name: item for item in chain.items}
    item_of = {named[look]: named[item] for item, look in CHANGES}
    sold = [item for item in chain.items if item not in item_of]
    new = trade.of(list(item_of))
    own, rest = PhotoSet(new.vectors, np.fromiter(map(item_of.get, new.labels), object)).draw(
        2, rng
    )
    return Situation("changed look", sold, own, chain.of(sold).draw(30, rng)[0], rest)


def predict_with_probe(case: Situation) -> np.ndarray | None:
    """Return a linear probe's first choices, or None if fewer than two items have photos."""
    taught = case.own + case.chain
    if len(taught.items) < 2:
        return None
    centre, labels = taught.vectors.mean(axis=0), [case.items.index(i) for i in taught.labels]
    probe = LogisticRegression(C=1000, max_iter=1000).fit(taught.vectors - centre, labels)
    return probe.predict(case.shown.vectors - centre)


def predict_with_classifier(recipe, case: Situation) -> np.ndarray:
    trial = calibrate.trial_of(recipe, case)
    return np.array([recipe.calibration.weights.logits(one)[:-1].argmax() for one in trial.scores])


def row_of(tuning: bool, variant: str) -> dict[str, list[float]]:
    """Return one variant's top-1 accuracies in percent, by column."""
    threadpool_limits(1)
    recipe, columns = get_recipe("fusion"), defaultdict(list)
    with ExitStack() as stack:
        predict = predict_with_probe
        if variant in VARIANTS:
            zeroed, patches = VARIANTS[variant]
            for target in patches:
                stack.enter_context(patch.object(*target))
            # The other weights are fitted again, so that they can make up for the loss.
            trials = [calibrate.trial_of(recipe, s) for s in situations(recipe, calibrate.ROUNDS)]
            weights, _ = calibrate.fit_weights(trials, zeroed)
            refitted = recipe.calibration.model_copy(update={"weights": weights})
            stack.enter_context(patch.object(recipe, "calibration", refitted))
            predict = partial(predict_with_classifier, recipe)
        for case in cases(tuning):
            if (predicted := predict(case)) is None:
                continue
            right = case.matches[np.arange(len(predicted)), predicted]
            taught = (case.own + case.chain).items
            is_taught = case.matches[:, [item in taught for item in case.items]].any(axis=1)
            for name, rows in ((case.kind, is_taught), (f"{case.kind}: others", ~is_taught)):
                if rows.any():
                    columns[name].append(100 * right[rows].mean())
    return columns


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tuning", action="store_true", help="Use the tuning photos alone.")
    variants = [*VARIANTS, "a linear probe"]
    with ProcessPoolExecutor(2) as pool:
        rows = pool.map(partial(row_of, parser.parse_args().tuning), variants)
        rows = dict(zip(variants, rows, strict=True))
    by_name, table = rows["names alone"][ONE_ITEM], []
    for variant, row in rows.items():
        table.append({"": variant} | {name: np.mean(values) for name, values in row.items()})
        if ONE_ITEM in row:
            table[-1]["worst item, against its name"] = np.subtract(row[ONE_ITEM], by_name).min()
    print(tabulate(table, "keys", "github", floatfmt=".1f"))


if __name__ == "__main__":
    main()
