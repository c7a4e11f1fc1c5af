"""What every recipe provides."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Protocol, Self, runtime_checkable

import numpy as np
from numpy.typing import NDArray

from freshlane_vision.arrays import Floats, softmax
from freshlane_vision.imaging.cropping import View
from freshlane_vision.items import Item
from freshlane_vision.models.parts import Model, Part


@dataclass(frozen=True)
class SimilarityThresholds:
    """Cosines between two of a descriptor's vectors."""

    similar: float
    """Above this, a correction of one photo bears on the other."""
    same: float
    """Above this, both show the same pieces of produce."""


@dataclass(frozen=True)
class Prediction:
    logits: Floats
    """One for each item, and a last one for "none of these"."""
    confidence: float
    """The chance that ringing up the best item would be right."""

    @property
    def best(self) -> int:
        return int(self.logits[:-1].argmax())

    @property
    def familiar(self) -> bool:
        return bool(self.probabilities[-1] < 0.5)

    @property
    def probabilities(self) -> Floats:
        return softmax(self.logits)


class Describer(Protocol):
    @property
    def descriptor(self) -> str:
        """Vectors are comparable only when this is equal."""

    def describe(self, view: View) -> Floats:
        """A vector of length 1."""


class Head(Protocol):
    @property
    def similarity(self) -> SimilarityThresholds: ...

    def knows(self, item: int) -> bool:
        """Whether it has anything to recognise this item by."""

    def predict(self, vector: Floats) -> Prediction: ...


@runtime_checkable
class ChecksNames(Protocol):
    """A head that can read names."""

    def contradicts_name(self, vector: Floats, item: int) -> bool:
        """Whether the photo plainly shows something unsold, and not what the item's name says."""


@runtime_checkable
class LeavesOneOut(Head, Protocol):
    def without(self, item: int, vector: Floats) -> Self:
        """This head, as if one of an item's photos had not been taught."""


@dataclass(frozen=True)
class TrainingSet:
    """It may be empty."""

    vectors: Floats
    """(examples, vector_length)."""
    labels: NDArray[np.intp]
    """Positions among the items."""
    is_own: NDArray[np.bool_]
    """Whether it is this store's own photo, and not one that the chain passed on."""


@dataclass(frozen=True)
class Fitted:
    settings: dict[str, Any]
    parts: dict[str, Part]


class Recipe(Describer, Protocol):
    @property
    def name(self) -> str: ...

    @property
    def reads_names(self) -> bool:
        """Whether it can recognise an item that has no photos."""

    @property
    def vector_length(self) -> int: ...

    @property
    def similarity(self) -> SimilarityThresholds: ...

    @property
    def sure_above(self) -> float:
        """The confidence that `sure` takes in a store that has tuned no other."""

    def prepare(self) -> None:
        """Download and build what `describe` and `fit` will need."""

    def fit(self, items: Sequence[Item], training: TrainingSet, last: Model | None) -> Fitted:
        """`last` is an earlier model that may save work. It never changes the result."""


@runtime_checkable
class EmbedsNames(Protocol):
    """A recipe whose `fit` is slow for names that it has not met, and which can meet them first."""

    def names_to_embed(self, items: Sequence[Item]) -> list[str]:
        """Return the names that `fit` needs for these items, and that are not in the cache."""

    def embed_each(self, names: Sequence[str]) -> Iterator[str]:
        """Embed the names one by one, and yield each once it is in the cache on disk."""


@runtime_checkable
class FindsContradictions(Protocol):
    """A recipe that can read names."""

    def contradictions(
        self, items: Sequence[Item], vectors: Floats, labels: NDArray[np.intp]
    ) -> list[int | None]:
        """For each photo that plainly contradicts its item's name, what it shows instead.

        That is an item's position, or a higher number for each thing that is not sold.
        """
