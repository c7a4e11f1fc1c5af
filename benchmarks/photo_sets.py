"""The public photo sets, described once and cached, and split into tuning and reporting halves."""

import csv
import os
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Literal

import cv2
import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage

from freshlane_vision.imaging.folders import LabelledPhoto, find_labelled_photos, read_names
from freshlane_vision.items import Item, name_key
from freshlane_vision.progress import track
from freshlane_vision.recipes.interface import Recipe
from freshlane_vision.training import describe_photo

DATA = Path(os.environ.get("FRESHLANE_TEST_DATA") or Path(__file__).parents[2] / "shared" / "data")
PRODUCE = ("Fruit", "Vegetables")
CARTONS = ("Packages",)


@dataclass(frozen=True)
class PhotoSet:
    """Labelled vectors, with one row for each photo."""

    vectors: np.ndarray
    labels: np.ndarray
    """Each photo's `Item`."""

    @property
    def items(self) -> list[Item]:
        return sorted(set(self.labels), key=lambda item: item.id)

    @property
    def examples(self) -> list[tuple[str, np.ndarray]]:
        return [(item.id, vector) for item, vector in zip(self.labels, self.vectors, strict=True)]

    def __len__(self) -> int:
        return len(self.labels)

    def __getitem__(self, rows: np.ndarray | slice) -> PhotoSet:
        return PhotoSet(self.vectors[rows], self.labels[rows])

    def __add__(self, other: PhotoSet) -> PhotoSet:
        return PhotoSet(np.vstack([self.vectors, other.vectors]), np.r_[self.labels, other.labels])

    def of(self, items: list[Item]) -> PhotoSet:
        """Return the photos of these items."""
        wanted = set(items)
        return self[np.array([label in wanted for label in self.labels], bool)]

    def sample(self, size: int, rng: np.random.Generator) -> PhotoSet:
        """Return up to `size` photos, in random order."""
        return self[rng.permutation(len(self))[:size]]

    def draw(self, count: int, rng: np.random.Generator) -> tuple[PhotoSet, PhotoSet]:
        """Split into up to `count` random photos of each item, and the rest."""
        drawn = np.zeros(len(self), bool)
        ids = np.array([label.id for label in self.labels])
        for item in self.items:
            drawn[rng.permutation(np.flatnonzero(ids == item.id))[:count]] = True
        return self[drawn], self[~drawn]


def some(items: list[Item], count: int, rng: np.random.Generator) -> list[Item]:
    return [items[index] for index in rng.permutation(len(items))[:count]]


def clusters_of_similar_photos(photos: PhotoSet, rng: np.random.Generator) -> np.ndarray:
    """Return each photo's cluster within its item, from 0 to 2. Clusters stand in for visits."""
    numbers = np.zeros(len(photos), int)
    for item in photos.items:
        rows = np.array([label == item for label in photos.labels])
        clusters = fcluster(linkage(photos.vectors[rows], "ward"), 3, "maxclust")
        numbers[rows] = rng.permutation(3)[clusters - 1]
    return numbers


def species(item: Item) -> str:
    """Return the kind of produce, by which items of different photo sets are matched.

    It is the item's group if it has one, except that a sweet potato is not a potato, nor a
    watermelon a melon.
    """
    name = name_key(item.name)
    return name if name in ("sweet potato", "watermelon") else name_key(item.group) or name


def grocery(recipe: Recipe, split: str, sections: tuple[str, ...] = PRODUCE) -> PhotoSet:
    """Return the vectors of one split of the Grocery Store photos."""
    return _described(recipe, grocery_photos(split, sections))


def grocery_photos(split: str, sections: tuple[str, ...] = PRODUCE) -> list[LabelledPhoto]:
    train, photos = (
        found([DATA / "grocery" / one / name for name in sections]) for one in ("train", split)
    )
    # The test split files its mushrooms under a group, and the others do not.
    items = {photo.item.name: photo.item for photo in train}
    return [LabelledPhoto(one.path, items[one.item.name]) for one in photos]


def grocery_stores(recipe: Recipe, *, tuning: bool) -> tuple[PhotoSet, PhotoSet]:
    """Return training photos, and test photos from another store.

    For tuning, `val` and one cluster of `train` stand in for the other store.
    """
    train = grocery(recipe, "train")
    if not tuning:
        return train, grocery(recipe, "test")
    is_apart = clusters_of_similar_photos(train, np.random.default_rng(0)) == 0
    return train[~is_apart], train[is_apart] + grocery(recipe, "val")


def counter(recipe: Recipe, name: str, half: Literal["tuning", "reporting"]) -> PhotoSet:
    """Return the tuning or the reporting half of a photo set: every other photo."""
    return _described(recipe, found([DATA / name])[half == "reporting" :: 2])


@cache
def steel_frames() -> list[bytes]:
    """Return every frame of the real scale's video, as PNG."""
    video, frames = cv2.VideoCapture(str(DATA / "scale" / "steel-plate.mp4")), []
    while (frame := video.read()[1]) is not None:
        frames.append(cv2.imencode(".png", frame)[1].tobytes())
    return frames


def steel_plate(recipe: Recipe, *, tuning: bool) -> tuple[list[Item], PhotoSet, PhotoSet]:
    """Return an assortment, training photos and test photos from the video of a real scale.

    Training has three frames of each odd placement, and the test has the even placements. For
    tuning, the odd placements alone are divided in the same way.
    """
    with (DATA / "scale" / "steel-plate.csv").open() as file:
        rows = [row for row in csv.DictReader(file) if row["kind"]]
    # The frames are labelled by kind alone, so each kind is one item.
    kinds = {row["kind"]: Item(id=row["kind"], name=row["kind"]) for row in rows}
    others = [i for i in read_names(DATA / "scale" / "assortment.txt") if species(i) not in kinds]
    photos = PhotoSet(
        np.array([describe_photo(recipe, steel_frames()[int(row["frame"])]) for row in rows]),
        np.fromiter((kinds[row["kind"]] for row in rows), object),
    )
    placements = np.array([int(row["placement"]) for row in rows])
    is_shown = placements % 4 == 3 if tuning else placements % 2 == 0
    teaching = np.unique(placements[~is_shown & (placements % 2 == 1)])
    rng = np.random.default_rng(0)
    taught = sum((photos[placements == one].sample(3, rng) for one in teaching), photos[:0])
    return [*kinds.values(), *others], taught, photos[is_shown]


def found(folders: list[Path]) -> list[LabelledPhoto]:
    """Return the labelled photos in these folders, and exit if any would be skipped."""
    return find_labelled_photos(folders, exit_on_skip)


def exit_on_skip(path: Path, reason: str) -> None:
    raise SystemExit(f"{path}: {reason}")


def _described(recipe: Recipe, photos: list[LabelledPhoto]) -> PhotoSet:
    vectors = [
        describe_photo(recipe, p.path.read_bytes()) for p in track(photos, "Describing", "photos")
    ]
    labels = np.empty(len(photos), object)
    labels[:] = [photo.item for photo in photos]
    return PhotoSet(np.array(vectors), labels)
