"""Pictures of scales and counters, labelled with their scene, for tuning or for reporting."""

import csv
from collections.abc import Iterator
from dataclasses import dataclass, replace

import cv2
import numpy as np

from benchmarks.augmentations import relit
from benchmarks.photo_sets import CARTONS, DATA, found, species, steel_frames
from freshlane_vision.imaging.cropping import crop_produce
from freshlane_vision.imaging.photos import decode_photo, encode_jpeg
from freshlane_vision.imaging.resizing import resize, stretch_mask
from freshlane_vision.imaging.segmentation import segment

# These sets do not say which of their photos show a bag.
_SOME_BAGGED = ("counted", "supermarket-produce")


@dataclass(frozen=True)
class Shot:
    """A photo and its labels. A label is None if it is not known."""

    photo: bytes
    kind: str
    """Blank for an empty scale."""
    sitting: str
    """The same for shots of the same pieces of produce."""
    bag: bool | None = False
    hand: bool | None = False
    mixed: bool | None = False

    @property
    def empty(self) -> bool:
        return not self.kind

    @property
    def picture(self) -> np.ndarray:
        return decode_photo(self.photo)


def steel_shots(*, tuning: bool) -> list[Shot]:
    """Return the odd placements and every other empty frame for tuning, or else the rest."""
    with (DATA / "scale" / "steel-plate.csv").open() as file:
        rows = list(csv.DictReader(file))
    chosen = [row for row in rows if row["kind"] and int(row["placement"]) % 2 == tuning]
    chosen += [row for row in rows if not row["kind"]][not tuning :: 2]
    return [
        Shot(
            steel_frames()[int(row["frame"])],
            row["kind"],
            row["placement"] or row["frame"],
            bag=row["bagged"] == "1",
            hand=row["hand"] == "1",
        )
        for row in chosen
    ]


def counter_shots(name: str, *, tuning: bool) -> list[Shot]:
    """Return every other photo of a set."""
    return [
        Shot(
            one.path.read_bytes(),
            species(one.item),
            one.item.id,
            bag=None if name in _SOME_BAGGED else one.path.name.startswith("bag-"),
        )
        for one in found([DATA / name])[not tuning :: 2]
    ]


def composites(shots: list[Shot], count: int) -> Iterator[Shot]:
    """Yield simulated scenes of two shots' produce: by turns of two kinds, and of one.

    Both are made in the same way, so the seams tell nothing.
    """
    rng = np.random.default_rng(0)
    usable = [one for one in shots if one.kind and not one.hand]
    usable = [one for one in usable if segment(one.picture).mask is not None]
    for number in range(count):
        first, is_mixed = usable[rng.integers(len(usable))], number % 2 == 0
        others = [
            one
            for one in usable
            if (one.kind != first.kind if is_mixed else one.sitting == first.sitting)
            and one.bag == first.bag
        ]
        second = others[rng.integers(len(others))]
        join = _pasted if number % 4 < 2 else _side_by_side
        photo = encode_jpeg(join(first.picture, second.picture, rng))
        yield replace(first, photo=photo, bag=None, mixed=is_mixed)


def _side_by_side(first: np.ndarray, second: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    crops = [resize(crop_produce(one), 256, 256) for one in (first, second)]
    return np.concatenate(crops, axis=rng.integers(2))


def _pasted(
    first: np.ndarray, second: np.ndarray, rng: np.random.Generator, height_share: float = 0.7
) -> np.ndarray:
    """Cut out the second picture's produce, and put it where it hides least of the first's."""
    second = resize(second, first.shape[1], first.shape[0])
    mask = stretch_mask(segment(second).mask, second)
    found_first = segment(first).mask
    taken = np.zeros_like(mask) if found_first is None else stretch_mask(found_first, first)
    left, top, width, height = cv2.boundingRect(mask.astype(np.uint8))
    scale = min(1, height_share * first.shape[0] / height, 0.5 * first.shape[1] / width)
    size = round(width * scale), round(height * scale)
    box = np.s_[top : top + height, left : left + width]
    solid = cv2.morphologyEx(mask[box].astype(np.float32), cv2.MORPH_CLOSE, np.ones((15, 15)))
    cover = cv2.GaussianBlur(cv2.resize(solid, size), (0, 0), 1.5)[..., None]
    corners = rng.integers(0, np.subtract(first.shape[:2], size[::-1]) + 1, (20, 2))
    places = [np.s_[y : y + size[1], x : x + size[0]] for y, x in corners]
    place = min(places, key=lambda one: taken[one].sum())
    scene = first.copy()
    scene[place] = cover * resize(second[box], *size) + (1 - cover) * first[place]
    return scene


def bare_corners(shots: list[Shot], count: int) -> Iterator[Shot]:
    """Yield simulated empty scales: parts of pictures that lie well clear of the produce."""
    rng = np.random.default_rng(0)
    usable = [one for one in shots if not (one.bag or one.hand)]
    while count:
        shot = usable[rng.integers(len(usable))]
        picture, mask = shot.picture, segment(shot.picture).mask
        if mask is None:
            continue
        near = stretch_mask(cv2.dilate(mask.astype(np.uint8), np.ones((9, 9))) > 0, picture)
        size = (rng.uniform(0.35, 0.7, 2) * near.shape).astype(int)
        y, x = rng.integers(0, near.shape - size)
        corner = np.s_[y : y + size[0], x : x + size[1]]
        if not near[corner].any():
            count -= 1
            yield replace(shot, photo=encode_jpeg(picture[corner]), kind="")


def faded(shots: list[Shot], count: int) -> Iterator[Shot]:
    """Yield shots with their colour drained and their light changed.

    They stand in for pale produce, which must not pass for an empty scale.
    """
    rng = np.random.default_rng(0)
    for index in rng.permutation(len(shots))[:count]:
        picture = shots[index].picture.astype(float)
        grey = picture.mean(axis=2, keepdims=True)
        changed = relit(grey + (picture - grey) * rng.uniform(0, 0.3), rng)
        photo = encode_jpeg(changed.clip(0, 255).astype(np.uint8))
        yield replace(shots[index], photo=photo)


def small_and_faded(shots: list[Shot], bare: list[Shot], count: int) -> Iterator[Shot]:
    """Yield simulated scenes of one small, pale or dark piece on an empty scale."""
    rng = np.random.default_rng(0)
    usable = [one for one in shots if one.kind and not (one.bag or one.hand)]
    while count:
        shot, scale = usable[rng.integers(len(usable))], bare[rng.integers(len(bare))].picture
        if segment(resize(shot.picture, *scale.shape[1::-1])).mask is None:
            continue
        scene = _pasted(scale, shot.picture, rng, rng.uniform(0.15, 0.4)).astype(float)
        is_produce = (scene != scale).any(axis=2)
        grey = scene[is_produce].mean(axis=1, keepdims=True)
        scene[is_produce] = (grey + (scene[is_produce] - grey) * 0.2) * rng.uniform(0.4, 1.8)
        count -= 1
        yield replace(shot, photo=encode_jpeg(scene.clip(0, 255).astype(np.uint8)), bag=None)


def with_fixtures(shots: list[Shot], count: int) -> Iterator[Shot]:
    """Yield shots with drawn logos, lamps and frames near their edges, as scanners have."""
    rng = np.random.default_rng(0)
    for index in rng.integers(len(shots), size=count):
        picture = resize(shots[index].picture, 512, 384).copy()
        for _ in range(rng.integers(1, 5)):
            colour = rng.permutation([rng.integers(150, 256), *rng.integers(0, 160, 2)]).tolist()
            x, y = rng.integers(0, (512, 384)).tolist()
            x, y = (
                (x % 60 + 420 * (x % 2), y) if rng.random() < 0.5 else (x, y % 40 + 330 * (y % 2))
            )
            match rng.integers(4):
                case 0:
                    cv2.circle(picture, (x, y), int(rng.integers(8, 25)), colour, -1)
                case 1:
                    cv2.rectangle(
                        picture, (x, y), (x + int(rng.integers(30, 150)), y + 25), colour, -1
                    )
                case 2:
                    cv2.rectangle(picture, (x, y), (512 - x, 384 - y), colour, 4)
                case _:
                    cv2.putText(picture, "SCAN", (x, y), cv2.FONT_HERSHEY_DUPLEX, 1, colour, 2)
        yield replace(shots[index], photo=encode_jpeg(picture))


def other_goods(bare: list[Shot], *, tuning: bool) -> list[Shot]:
    """Return shots of cartons and packets, and simulated ones of them on an empty scale."""
    cartons = found([DATA / "grocery" / ("train" if tuning else "test") / one for one in CARTONS])
    paths = [one.path for one in cartons[::5]]
    paths += sorted((DATA / "packaged").glob("*.jpg"))[not tuning :: 2]
    shots = [Shot(path.read_bytes(), "not produce", path.parent.name, None, None) for path in paths]
    rng, on_the_scale = np.random.default_rng(0), []
    for shot in shots[::3]:
        scene = bare[rng.integers(len(bare))].picture.copy()
        size = (rng.uniform(0.25, 0.7, 2) * len(scene)).astype(int)
        y, x = rng.integers(0, scene.shape[:2] - size)
        scene[y : y + size[0], x : x + size[1]] = resize(shot.picture, size[1], size[0])
        on_the_scale.append(replace(shot, photo=encode_jpeg(scene)))
    return [replace(one, mixed=None) for one in shots + on_the_scale]
