"""Prints the accuracy table, using the code behind `train` and `recognize` on cached vectors."""

import argparse
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from benchmarks.photo_sets import CARTONS, PhotoSet, counter, grocery, some, species
from freshlane_vision.items import Item
from freshlane_vision.recipes import get_recipe
from freshlane_vision.recipes.interface import Recipe
from freshlane_vision.recognizer import Classifier
from freshlane_vision.training import train_model

DRAWS = 5


@dataclass(frozen=True)
class Score:
    """Three boolean arrays, each with one value for each test photo."""

    top_1: np.ndarray
    top_4: np.ndarray
    sure: np.ndarray


def trained(recipe: Recipe, photos: PhotoSet, names: Sequence[Item] = ()) -> Classifier:
    """Train on these photos. `names` adds items that need not have any."""
    items = list(dict.fromkeys([*names, *photos.items]))
    return Classifier(train_model(recipe, items, photos.examples))


def score(
    model: Classifier, shown: PhotoSet, key: Callable[[Item], str] = lambda item: item.id
) -> Score:
    """Test a model. A candidate is right if it has the same `key` as the photo's label."""
    answers = [model.answer(vector) for vector in shown.vectors]
    hits = [
        [key(candidate.item) == key(label) for candidate in answer.candidates]
        for answer, label in zip(answers, shown.labels, strict=True)
    ]
    sure = np.array([answer.decision == "sure" for answer in answers])
    return Score(np.array([hit[0] for hit in hits]), np.array([any(hit) for hit in hits]), sure)


def report(case: str, *scores: Score) -> None:
    """Print one row of the table: the mean over the draws, in percent."""
    shares = np.mean(
        [
            [s.top_1.mean(), s.top_4.mean(), s.sure.mean(), (s.sure & ~s.top_1).mean()]
            for s in scores
        ],
        0,
    )
    photos = round(np.mean([len(one.sure) for one in scores]))
    print(f"| {case} | {photos} |", *(f"{100 * share:.1f} |" for share in shares), flush=True)


def report_aisles(recipe: Recipe, train: PhotoSet, test: PhotoSet) -> None:
    """Print the rows that are tested on the grocery photos."""
    cartons = grocery(recipe, "test", CARTONS)
    produce_model = trained(recipe, train)
    everything = trained(recipe, train + grocery(recipe, "train", CARTONS))
    report("all 81 items", score(everything, test + cartons))
    report("50 produce items", score(produce_model, test))
    by_name = trained(recipe, train[:0], train.items)
    report("names only", score(by_name, test))

    rng = np.random.default_rng(0)
    halves = [some(train.items, 50, rng) for _ in range(DRAWS)]
    draws = [(trained(recipe, train.of(items[:25]), train.items), items) for items in halves]
    report(
        "photos for half: that half", *(score(model, test.of(items[:25])) for model, items in draws)
    )
    report(
        "photos for half: the other half",
        *(score(model, test.of(items[25:])) for model, items in draws),
    )
    report(
        "the same other half, names only",
        *(score(by_name, test.of(items[25:])) for items in halves),
    )
    left_out = [
        score(trained(recipe, train.of(items[10:])), test.of(items[:10])) for items in halves
    ]
    report("ten items left out, then shown", *left_out)
    report("cartons shown to a produce model", score(produce_model, cartons))


def report_counters(recipe: Recipe, train: PhotoSet) -> None:
    """Print the rows that are tested on photos of counters and bags."""
    local, shown = (
        counter(recipe, "supermarket-produce", half) for half in ("tuning", "reporting")
    )
    in_common = [item for item in shown.items if item.name != "Cashew"]
    from_aisles = trained(recipe, train)
    report("to supermarket-produce, by species", score(from_aisles, shown.of(in_common), species))
    report("to bags, by species", score(from_aisles, counter(recipe, "bags", "reporting"), species))

    rng = np.random.default_rng(0)
    halves = [some(in_common, len(in_common), rng) for _ in range(DRAWS)]
    draws = [
        (trained(recipe, train + local.of(items[:7]).draw(5, rng)[0]), items) for items in halves
    ]
    case = "five local photos for half"
    report(
        f"{case}: that half",
        *(score(model, shown.of(items[:7]), species) for model, items in draws),
    )
    report(
        f"{case}: the other half",
        *(score(model, shown.of(items[7:]), species) for model, items in draws),
    )
    report(
        "the same other half, before",
        *(score(from_aisles, shown.of(items[7:]), species) for items in halves),
    )
    few = [score(trained(recipe, local.draw(4, rng)[0]), shown) for _ in range(DRAWS)]
    report("supermarket-produce, 4 photos an item", *few)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--produce-only", action="store_true", help="Only the 50 produce items.")
    produce_only = parser.parse_args().produce_only
    print("| case | photos | top-1 | top-4 | sure | sure and wrong |\n" + "| --- " * 6 + "|")
    recipe = get_recipe("fusion")
    train, test = grocery(recipe, "train"), grocery(recipe, "test")
    if produce_only:
        report("50 produce items", score(trained(recipe, train), test))
        return
    report_aisles(recipe, train, test)
    report_counters(recipe, train)
    light = get_recipe("light")
    report(
        "`light`, 50 produce items",
        score(trained(light, grocery(light, "train")), grocery(light, "test")),
    )


if __name__ == "__main__":
    main()
