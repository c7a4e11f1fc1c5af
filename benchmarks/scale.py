"""Prints the tables for real scales: a new store's accuracy by kind, and the scene."""

import argparse
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.accuracy import Score, report
from benchmarks.photo_sets import DATA, grocery_photos
from benchmarks.scenes import Shot, composites, counter_shots, other_goods, steel_shots
from freshlane_vision.answers import Answer
from freshlane_vision.encoders.cache import cached_vector
from freshlane_vision.imaging.cropping import View, look_at
from freshlane_vision.imaging.folders import read_names
from freshlane_vision.items import name_key
from freshlane_vision.pooling import pooled_answer
from freshlane_vision.progress import track
from freshlane_vision.recipes import get_recipe
from freshlane_vision.recipes.interface import Recipe
from freshlane_vision.recognizer import Recognizer
from freshlane_vision.second_look import LazyVector
from freshlane_vision.training import add_second_look_from_photos, describe_photo, train_model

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


@dataclass(frozen=True)
class CachedDescriber:
    """The second look's encoder, run once for each crop however many models are shown it."""

    recipe: Recipe

    @property
    def descriptor(self) -> str:
        return self.recipe.descriptor

    def describe(self, view: View) -> np.ndarray:
        run = partial(self.recipe.describe, view)
        return cached_vector(f"{self.descriptor}/pixels", view.crop.tobytes(), run)


def store(recipe: Recipe, from_chain: Sequence[tuple[str, Path]] = ()) -> Recognizer:
    """Return a store that has the 70 names, and these photos from the chain."""
    items = read_names(DATA / "scale" / "assortment.txt")
    vectors = [(item, describe_photo(recipe, path.read_bytes())) for item, path in from_chain]
    model = train_model(recipe, items, [], from_chain=vectors)
    if recipe.second_look:
        model = add_second_look_from_photos(model, recipe.second_look, [], from_chain=from_chain)
    return Recognizer(model, lambda _: CachedDescriber(recipe.second_look))


def shown(model: Recognizer, shots: Sequence[Shot]) -> Results:
    return [(shot, model.recognize(shot.photo)) for shot in track(shots, "Recognising", "photos")]


def pooled(recipe: Recipe, model: Recognizer, shots: Sequence[Shot]) -> Results:
    """Answer each frame as a lane with a camera would: with the placement's four frames before."""
    earlier, results = defaultdict(list), []
    for shot in shots:
        vector = describe_photo(recipe, shot.photo)
        second = partial(model.second_vector, LazyVector(look_at(shot.picture)))
        answer = pooled_answer(model, vector, earlier[shot.sitting][-4:], second=second)
        results.append((shot, answer))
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


def chains_photos() -> list[tuple[str, Path]]:
    """Return grocery's photos of each item that the assortment has by name."""
    ids = {name_key(item.name): item.id for item in read_names(DATA / "scale" / "assortment.txt")}
    return [
        (ids[name], one.path)
        for one in grocery_photos("train")
        if (name := GROCERY_NAMES.get(one.item.name, name_key(one.item.name))) in ids
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--recipe", default="fusion", help="Such as fusion:second_look=off.")
    recipe = get_recipe(parser.parse_args().recipe)
    model = store(recipe)
    even = steel_shots(tuning=False)
    steel, odd = shown(model, even), shown(model, steel_shots(tuning=True))
    tray, counted = (shown(model, counter_shots(one, tuning=False)) for one in ("tray", "counted"))
    bags = shown(model, counter_shots("bags", tuning=False))

    print("| case | photos | top-1 | top-4 | sure | sure and wrong |\n" + "| --- " * 6 + "|")
    report_groups("steel, even placements", steel)
    report_groups("steel, all placements", [*steel, *odd])
    report_groups("even, pooled", pooled(recipe, model, [one for one in even if one.kind]))
    with_photos = shown(store(recipe, chains_photos()), [shot for shot, _ in [*steel, *odd]])
    report_groups("even, with the chain's photos", with_photos[: len(steel)])
    report_groups("all, with the chain's photos", with_photos)
    for title, results in (("tray", tray), ("counted", counted), ("bags", bags)):
        report(title, by_kind(results))

    model = store(get_recipe("fusion:second_look=off"))  # The scene is the first look's.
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
