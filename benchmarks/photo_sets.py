"""The public photo sets, described once and cached, and split into tuning and reporting halves."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np

from freshlane_vision.folders import LabelledPhoto, find_labelled_photos
from freshlane_vision.items import Item, name_key
from freshlane_vision.progress import track
from freshlane_vision.recipes.interface import Recipe
from freshlane_vision.training import describe_photo

DATA = Path(os.environ.get("FRESHLANE_TEST_DATA") or Path(__file__).parents[2] / "shared" / "data")
PRODUCE = ("Fruit", "Vegetables")
CARTONS = ("Packages",)


@dataclass(frozen=True)
class PhotoSet:
    vectors: np.ndarray
    labels: np.ndarray
    """Of `Item` objects."""

    @property
    def items(self) -> list[Item]:
        return sorted(set(self.labels), key=lambda item: item.id)

    def __len__(self) -> int:
        return len(self.labels)

    def __getitem__(self, rows: np.ndarray | slice) -> "PhotoSet":
        return PhotoSet(self.vectors[rows], self.labels[rows])

    def __add__(self, other: "PhotoSet") -> "PhotoSet":
        return PhotoSet(np.vstack([self.vectors, other.vectors]), np.r_[self.labels, other.labels])

    def of(self, items: list[Item]) -> "PhotoSet":
        wanted = set(items)
        return self[np.array([label in wanted for label in self.labels], bool)]

    def draw(self, count: int, random: np.random.Generator) -> tuple["PhotoSet", "PhotoSet"]:
        """Up to `count` photos of each item, and the rest."""
        drawn = np.zeros(len(self), bool)
        ids = np.array([label.id for label in self.labels])
        for item in self.items:
            drawn[random.permutation(np.flatnonzero(ids == item.id))[:count]] = True
        return self[drawn], self[~drawn]


def some(items: list[Item], count: int, random: np.random.Generator) -> list[Item]:
    return [items[index] for index in random.permutation(len(items))[:count]]


def species(item: Item) -> str:
    """What the sets have in common. A sweet potato is no potato, nor a watermelon a melon."""
    name = name_key(item.name)
    return name if name in ("sweet potato", "watermelon") else name_key(item.group) or name


def grocery(recipe: Recipe, split: str, sections: tuple[str, ...] = PRODUCE) -> PhotoSet:
    train, photos = (
        found([DATA / "grocery" / one / name for name in sections]) for one in ("train", split)
    )
    # The test split files its mushrooms under a group, and the others do not.
    items = {photo.item.name: photo.item for photo in train}
    return _described(recipe, [LabelledPhoto(one.path, items[one.item.name]) for one in photos])


def counter(recipe: Recipe, name: str, half: Literal["tuning", "reporting"]) -> PhotoSet:
    return _described(recipe, found([DATA / name])[half == "reporting" :: 2])


def found(folders: list[Path]) -> list[LabelledPhoto]:
    def stop(path: Path, reason: str) -> None:
        raise SystemExit(f"{path}: {reason}")

    return find_labelled_photos(folders, stop)


def _described(recipe: Recipe, photos: list[LabelledPhoto]) -> PhotoSet:
    vectors = [
        describe_photo(recipe, p.path.read_bytes()) for p in track(photos, "Describing", "photos")
    ]
    labels = np.empty(len(photos), object)
    labels[:] = [photo.item for photo in photos]
    return PhotoSet(np.array(vectors), labels)
