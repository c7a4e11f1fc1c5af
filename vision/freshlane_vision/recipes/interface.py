"""The interfaces that every recipe implements, and the types that they exchange."""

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
    """The cosines at which two of a descriptor's vectors count as similar, or as the same."""

    similar: float
    """Above this, a correction of one photo also applies to the other."""
    same: float
    """Above this, both show the same pieces of produce."""


@dataclass(frozen=True)
class Prediction:
    """A head's output for one photo."""

    logits: Floats
    """Shape (items + 1,). The last is for "none of these"."""
    confidence: float
    """The estimated probability that the best item is right."""

    @property
    def best(self) -> int:
        """The position of the item with the highest logit."""
        return int(self.logits[:-1].argmax())

    @property
    def familiar(self) -> bool:
        """Whether the photo more likely shows one of the items than none of them."""
        return bool(self.probabilities[-1] < 0.5)

    @property
    def probabilities(self) -> Floats:
        return softmax(self.logits)


class Describer(Protocol):
    """A feature extractor, which turns a crop into a vector."""

    @property
    def descriptor(self) -> str:
        """The id of the feature space. Only vectors with the same id can be compared."""

    def describe(self, view: View) -> Floats:
        """Return the crop's unit vector, of shape (vector_length,)."""


class Head(Protocol):
    """A trained classifier of vectors. It refers to items by their position in the manifest."""

    @property
    def similarity(self) -> SimilarityThresholds: ...

    def knows(self, item: int) -> bool:
        """Return whether it has a photo or a readable name to recognise this item by."""

    def predict(self, vector: Floats) -> Prediction:
        """Classify one vector, of shape (vector_length,)."""


@runtime_checkable
class ChecksNames(Protocol):
    """A head that can compare a photo with an item's name."""

    def contradicts_name(self, vector: Floats, item: int) -> bool:
        """Return whether something that is not sold fits the photo far better than the name."""

    def untaught_look_alikes(self, item: int) -> list[int]:
        """Return the items that have no photos, and whose names fit this item's photos."""


@runtime_checkable
class LeavesOneOut(Head, Protocol):
    """A head that supports leave-one-out tests without being trained again."""

    def without(self, item: int, vector: Floats) -> Self:
        """Return a copy with one of an item's training photos left out."""


@dataclass(frozen=True)
class TrainingSet:
    """The examples that a recipe is fitted to. There may be none."""

    vectors: Floats
    """Shape (examples, vector_length)."""
    labels: NDArray[np.intp]
    """Shape (examples,): each one's position among the items."""
    is_own: NDArray[np.bool_]
    """Shape (examples,): whether each is the store's own photo, and not the chain's."""


@dataclass(frozen=True)
class Fitted:
    """The result of fitting a recipe: settings for the manifest, and parts by name."""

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

    @property
    def second_look(self) -> SecondLookRecipe | None:
        """The recipe that is consulted when this one is in doubt, if there is one."""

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


class SecondLookRecipe(Recipe, EmbedsNames, Protocol):
    """A slower recipe, whose encoder can arrive while the first is in use."""

    def fetch(self) -> None:
        """Download and build its encoder. Unlike `prepare`, this embeds no names."""

    def download_progress(self) -> tuple[int, int] | None:
        """Return the bytes that have arrived and their total, or None if nothing is on its way."""

    def ready_items(self, items: Sequence[Item]) -> list[Item]:
        """Return the items that `fit` can take at once, with nothing to download or embed."""


@runtime_checkable
class FindsContradictions(Protocol):
    """A recipe that can compare photos with items' names."""

    def contradictions(
        self, items: Sequence[Item], vectors: Floats, labels: NDArray[np.intp]
    ) -> list[int | None]:
        """Return what each photo shows instead if it contradicts its item's name, else None.

        That is an item's position, or a higher number for each thing that is not sold. A name that
        the recipe cannot read is never contradicted.
        """
