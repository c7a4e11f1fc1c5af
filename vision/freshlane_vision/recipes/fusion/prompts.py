"""The text vectors that a photo is compared with: the items' names, and negative prompts."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from freshlane_vision.arrays import STORED_FLOAT, Floats
from freshlane_vision.models.parts import Model, Part
from freshlane_vision.recipes.fusion.describer import embedding_of

_LOGITS_PER_COSINE = 100
_CONTRADICTING_ODDS = 100
_UNREADABLE_PART = "unreadable-names"


@dataclass(frozen=True)
class Prompts:
    """The unit text vectors for zero-shot classification."""

    items: Floats
    """Shape (items, width). All zero if the encoder has no text side."""
    negatives: Floats
    """Shape (prompts, width): things that are not in the assortment."""
    unreadable: Sequence[int] = ()
    """The positions of the items whose names mean nothing to the encoder, such as "Art 4711"."""

    @cached_property
    def is_readable(self) -> NDArray[np.bool_]:
        """Shape (items,): whether the item's name says what it looks like."""
        is_readable = np.asarray(self.items.any(axis=1))
        is_readable[list(self.unreadable)] = False
        return is_readable

    def logits(self, vectors: Floats) -> Floats:
        """Return the zero-shot logits, of shape (..., items + negatives)."""
        cosines: Floats = embedding_of(vectors) @ self._all.T
        return _LOGITS_PER_COSINE * cosines

    def contradictions(self, vectors: Floats, labels: NDArray[np.intp]) -> list[int | None]:
        """Return each photo's best prompt if it fits far better than the label's name, else None.

        An unreadable name is never contradicted, and contradicts no other.
        """
        logits = self.logits(vectors)
        of_labels = logits[np.arange(len(labels)), labels]
        logits[:, list(self.unreadable)] = -np.inf
        fits_far_better = logits.max(axis=1) - of_labels > np.log(_CONTRADICTING_ODDS)
        is_contradicted = fits_far_better & self.is_readable[labels]
        return [
            int(best) if contradicted else None
            for best, contradicted in zip(logits.argmax(axis=1), is_contradicted, strict=True)
        ]

    def as_parts(self) -> dict[str, Part]:
        parts = {
            "names": Part.of_arrays(items=self.items.astype(STORED_FLOAT)),
            "negative-prompts": Part.of_arrays(negatives=self.negatives.astype(STORED_FLOAT)),
        }
        if self.unreadable:
            parts[_UNREADABLE_PART] = Part.of_arrays(positions=np.array(self.unreadable, np.int32))
        return parts

    @classmethod
    def from_model(cls, model: Model) -> Self:
        unreadable = []
        if _UNREADABLE_PART in model.manifest.parts:
            unreadable = model.part(_UNREADABLE_PART).arrays()["positions"].tolist()
        return cls(
            model.part("names").floats()["items"],
            model.part("negative-prompts").floats()["negatives"],
            unreadable,
        )

    @cached_property
    def _all(self) -> Floats:
        return np.vstack([self.items, self.negatives])
