"""Prints the tables for real scales: a new store's accuracy by kind, and the scene."""

import argparse
from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from benchmarks.accuracy import Score, report
from benchmarks.photo_sets import DATA, grocery
from benchmarks.scenes import Shot, composites, counter_shots, other_goods, steel_shots
from freshlane_vision.answers import Answer
from freshlane_vision.imaging.folders import read_names
from freshlane_vision.items import name_key
from freshlane_vision.pooling import pooled_answer
from freshlane_vision.progress import track
from freshlane_vision.recipes import get_recipe
from freshlane_vision.recipes.interface import Recipe
from freshlane_vision.recognizer import Recognizer
from freshlane_vision.training import describe_photo, train_model

Results = Sequence[tuple[Shot, Answer]]
# Grocery's items that the assortment has under another name.
GROCERY_NAMES = {
    "Royal-Gala": "gala",
    "Kaiser": "bosc",
    "Satsumas": "clementine",
    "Red-Grapefruit": "grapefruit",
    "Red-Beet": "beetroot",
    "Brown-Cap-Mushroom": "mushrooms",
    "Cabbage": "green cabbage",
    "Carrots": "carrot",
    "Solid-Potato": "white potato",
}
GROUPS = {
    "loose": lambda shot: not (shot.bag or shot.hand),
    "bagged": lambda shot: shot.bag and not shot.hand,
    "with a hand": lambda shot: shot.hand,
    "all": lambda shot: True,
}


def shown(model: Recognizer, shots: Sequence[Shot]) -> Results:
    return [(shot, model.recognize(shot.photo)) for shot in track(shots, "Recognising", "photos")]


def pooled(recipe: Recipe, model: Recognizer, shots: Sequence[Shot]) -> Results:
    """Answer each frame as a lane with a camera would: with the placement's four frames before."""
    earlier, results = defaultdict(list), []
    for shot in shots:
        vector = describe_photo(recipe, shot.photo)
        results.append((shot, pooled_answer(model, vector, earlier[shot.sitting][-4:])))
        earlier[shot.sitting].append(vector)
    return results


def by_kind(results: Results) -> Score:
    hits = [
        [name_key(one.item.group or one.item.name) == shot.kind for one in answer.candidates]
        for shot, answer in results
    ]
    return Score(
        np.array([any(hit[:1]) for hit in hits]),
        np.array([any(hit) for hit in hits]),
        np.array([answer.decision == "sure" for _, answer in results]),
    )


def report_groups(title: str, results: Results) -> None:
    for name, is_in in GROUPS.items():
        report(f"{title}: {name}", by_kind([r for r in results if r[0].kind and is_in(r[0])]))


def report_scene(title: str, name: str, results: Results) -> None:
    """Print the share that is answered rightly, among the shots with this thing and without."""
    right = defaultdict(list)
    for shot, answer in results:
        said = answer.decision == "empty" if name == "empty" else getattr(answer.scene, name)
        right[getattr(shot, name)].append(said == getattr(shot, name))
    cells = (
        f"{100 * np.mean(one):.1f} of {len(one)} |" if one else "|"
        for one in (right[True], right[False])
    )
    print(f"| `{name}` | {title} |", *cells)


def with_the_chains_photos(recipe: Recipe) -> Recognizer:
    """Return the store of 70 names, with grocery's photos for each item that it has by name."""
    items, train = read_names(DATA / "scale" / "assortment.txt"), grocery(recipe, "train")
    ids = {name_key(item.name): item.id for item in items}
    photos = [
        (ids[name], vector)
        for label, vector in zip(train.labels, train.vectors, strict=True)
        if (name := GROCERY_NAMES.get(label.name, name_key(label.name))) in ids
    ]
    return Recognizer(train_model(recipe, items, [], from_chain=photos))


def main() -> None:
    argparse.ArgumentParser(description=__doc__).parse_args()
    recipe = get_recipe("fusion")
    model = Recognizer(train_model(recipe, read_names(DATA / "scale" / "assortment.txt"), []))
    even = steel_shots(tuning=False)
    steel, odd = shown(model, even), shown(model, steel_shots(tuning=True))
    tray, counted = (shown(model, counter_shots(one, tuning=False)) for one in ("tray", "counted"))
    bags = shown(model, counter_shots("bags", tuning=False))

    print("| case | photos | top-1 | top-4 | sure | sure and wrong |\n" + "| --- " * 6 + "|")
    report_groups("steel, even placements", steel)
    report_groups("steel, all placements", [*steel, *odd])
    report_groups("even, pooled", pooled(recipe, model, [one for one in even if one.kind]))
    report_groups("even, with the chain's photos", shown(with_the_chains_photos(recipe), even))
    for title, results in (("tray", tray), ("counted", counted), ("bags", bags)):
        report(title, by_kind(results))

    print("\n| scene | photos | right, with it | right, without it |\n" + "| --- " * 4 + "|")
    for name in ("empty", "bag", "hand"):
        report_scene("steel, even placements", name, steel)
    report_scene("tray, counted and bags", "empty", [*tray, *counted, *bags])
    goods = other_goods([one for one in even if one.empty], tuning=False)
    report_scene("cartons and packets", "empty", shown(model, goods))
    report_scene("bags", "bag", bags)
    report_scene("composites of steel", "mixed", shown(model, list(composites(even, 160))))
    report_scene("steel, tray, counted and bags", "mixed", [*steel, *tray, *counted, *bags])


if __name__ == "__main__":
    main()
