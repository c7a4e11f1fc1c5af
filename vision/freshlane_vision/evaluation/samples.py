"""A store's labelled photos, as one recipe describes them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from freshlane_vision.arrays import Floats
from freshlane_vision.encoders.cache import cached_vector
from freshlane_vision.imaging.photos import decode_photo
from freshlane_vision.imaging.resizing import resize
from freshlane_vision.items import Item

_THUMBNAIL_SIDE = 16
# Saving a photo again, or at another size, moves its thumbnail by less than this many levels.
_COPY_DEVIATION = 1.5
_BLOCK = 1000


def thumbnail_of(photo: bytes) -> Floats:
    """Return a photo at 16 x 16 pixels as a flat vector, by which its copies are recognised."""

    def shrink() -> Floats:
        small = resize(decode_photo(photo), _THUMBNAIL_SIDE, _THUMBNAIL_SIDE)
        return small.ravel().astype(np.float32) - 128

    return cached_vector("thumbnail", photo, shrink)


@dataclass(frozen=True)
class Samples:
    """Labelled photos as parallel arrays, with one row for each photo."""

    catalogue: dict[str, Item]
    """The items by id. `labels` holds these ids."""
    labels: NDArray[np.str_]
    vectors: Floats
    thumbnails: Floats
    """Shape (photos, 768), from `thumbnail_of`. They find copies, whatever the recipe."""

    @classmethod
    def of(cls, photos: Sequence[tuple[Item, Floats, Floats]]) -> Self:
        """Build from each photo's item, vector and thumbnail, keeping the first of any copies."""
        items, vectors, thumbnails = zip(*photos, strict=True)
        labels = np.array([item.id for item in items])
        found = cls({i.id: i for i in items}, labels, np.array(vectors), np.array(thumbnails))
        return found[found._first_copy_in(found) == np.arange(len(found))]

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        return cls(
            {key: item for part in parts for key, item in part.catalogue.items()},
            np.concatenate([part.labels for part in parts]),
            np.concatenate([part.vectors for part in parts]),
            np.concatenate([part.thumbnails for part in parts]),
        )

    def __len__(self) -> int:
        return len(self.labels)

    def __getitem__(self, rows: NDArray[np.bool_] | NDArray[np.intp]) -> Self:
        return type(self)(
            self.catalogue, self.labels[rows], self.vectors[rows], self.thumbnails[rows]
        )

    @property
    def items(self) -> list[Item]:
        return [self.catalogue[label] for label in np.unique(self.labels)]

    def of_items(self, items: Iterable[Item]) -> Self:
        return self[np.isin(self.labels, [item.id for item in items])]

    def without_copies_of(self, others: Self) -> Self:
        return self[self._first_copy_in(others) < 0]

    def random_ranks(self, rng: np.random.Generator) -> NDArray[np.intp]:
        """Return each photo's rank, from 0, in a random order of its item's photos."""
        ranks = np.zeros(len(self), np.intp)
        for label in np.unique(self.labels):
            ranks[self.labels == label] = rng.permutation(np.sum(self.labels == label))
        return ranks

    def _first_copy_in(self, others: Self) -> NDArray[np.intp]:
        """Return the index of each photo's first copy in `others`, or -1 if it has none."""
        first = np.full(len(self), -1)
        theirs = others.thumbnails
        limit, lengths = _COPY_DEVIATION**2 * theirs.shape[1], np.vecdot(theirs, theirs)
        for start in range(0, len(self) if len(others) else 0, _BLOCK):
            ours = self.thumbnails[start : start + _BLOCK]
            is_copy = np.vecdot(ours, ours)[:, None] + lengths - 2 * ours @ theirs.T < limit
            first[start : start + _BLOCK] = np.where(
                is_copy.any(axis=1), is_copy.argmax(axis=1), -1
            )
        return first
