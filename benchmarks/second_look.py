"""Prints `fusion`'s accuracy with and without its second look, on cached vectors."""

import argparse
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from benchmarks.photo_sets import (
    CARTONS,
    DATA,
    PRODUCE,
    exit_on_skip,
    found,
    grocery_photos,
    species,
)
from freshlane_vision.imaging.folders import LabelledPhoto, read_names
from freshlane_vision.items import Item, name_key
from freshlane_vision.models.parts import Model
from freshlane_vision.progress import track
from freshlane_vision.recipes import get_recipe
from freshlane_vision.recognizer import Classifier
from freshlane_vision.training import describe_photo, train_on_photos

RECIPE = get_recipe("fusion")
COLUMNS = ("top-1", "top-4", "sure", "sure and wrong", "second looks")


@dataclass(frozen=True)
class Case:
    """A model, and the photos to show it, each with the `key` of the right answer."""

    title: str
    model: Classifier
    shown: Sequence[tuple[bytes, str]]
    key: Callable[[Item], str]

    def figures(self, *, second_look: bool = True) -> np.ndarray:
        """Return the percentages that `COLUMNS` names."""
        rows = [
            self._outcome(photo, right, second_look)
            for photo, right in track(self.shown, self.title, "photos")
        ]
        return 100 * np.mean(rows, axis=0)

    def _outcome(self, photo: bytes, right: str, second_look: bool) -> list[bool]:
        looks = []

        def second() -> np.ndarray:
            looks.append(describe_photo(RECIPE.second_look, photo))
            return looks[0]

        vector = describe_photo(RECIPE, photo)
        answer = self.model.answer(vector, second=second if second_look else None)
        hits = [self.key(one.item) == right for one in answer.candidates]
        is_sure = answer.decision == "sure"
        return [hits[0], any(hits), is_sure, is_sure and not hits[0], bool(looks)]


def trained(photos: Sequence[LabelledPhoto] = (), names: Sequence[Item] = ()) -> Model:
    return train_on_photos(RECIPE, photos, names, exit_on_skip)


def by_name(item: Item) -> str:
    return name_key(item.name)


def case_of(
    title: str, model: Model, photos: Sequence[LabelledPhoto], key: Callable[[Item], str] = by_name
) -> Case:
    shown = [(one.path.read_bytes(), key(one.item)) for one in photos]
    return Case(title, Classifier(model), shown, key)


def counter_photos(name: str, *, tuning: bool) -> list[LabelledPhoto]:
    """Return every other photo of a set, without the cashews that grocery lacks."""
    return [one for one in found([DATA / name])[not tuning :: 2] if one.item.name != "Cashew"]


def cases() -> Iterator[Case]:
    train, test = grocery_photos("train"), grocery_photos("test")
    produce = trained(train)
    yield case_of("50 produce items", produce, test)
    everything = [grocery_photos(split, PRODUCE + CARTONS) for split in ("train", "test")]
    yield case_of("all 81 items", trained(everything[0]), everything[1])
    yield case_of("names only", trained(names=list(dict.fromkeys(p.item for p in train))), test)
    wide = trained(names=read_names(DATA / "scale" / "assortment-wide.txt"))
    yield case_of("207 names", wide, test)
    for name in ("supermarket-produce", "bags"):
        shown = counter_photos(name, tuning=False)
        yield case_of(f"to {name}, by species", produce, shown, species)


def main() -> None:
    argparse.ArgumentParser(description=__doc__).parse_args()
    print("| case | photos |", *(f"{one} |" for one in COLUMNS), "\n" + "| --- " * 7 + "|")
    for case in cases():
        both, alone = case.figures(), case.figures(second_look=False)
        cells = [f"{one:.1f} ({first:.1f}) |" for one, first in zip(both, alone[:-1], strict=False)]
        print(f"| {case.title} | {len(case.shown)} |", *cells, f"{both[-1]:.0f} |", flush=True)


if __name__ == "__main__":
    main()
