"""The text vectors that a photo is compared with: the items' names, and negative prompts."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from freshlane_vision.arrays import STORED_FLOAT, Floats
from freshlane_vision.models.parts import Model, Part
from freshlane_vision.recipes.fusion.describer import summary_of

_LOGITS_PER_COSINE = 100
_CONTRADICTING_ODDS = 100


@dataclass(frozen=True)
class Prompts:
    items: Floats
    """Shape (items, width). All zero if the encoder has no text side."""
    negatives: Floats
    """Shape (prompts, width): things that are not in the assortment."""

    def logits(self, vectors: Floats) -> Floats:
        """Zero-shot logits, of shape (..., items + negatives)."""
        return _LOGITS_PER_COSINE * (summary_of(vectors) @ self._all.T)

    def contradictions(self, vectors: Floats, labels: NDArray[np.intp]) -> list[int | None]:
        """For each photo, the prompt that fits best, if it fits far better than the label's."""
        logits = self.logits(vectors)
        margins = logits.max(axis=1) - logits[np.arange(len(labels)), labels]
        return [
            int(best) if margin > np.log(_CONTRADICTING_ODDS) else None
            for best, margin in zip(logits.argmax(axis=1), margins, strict=True)
        ]

    def as_parts(self) -> dict[str, Part]:
        return {
            "names": Part.of_arrays(items=self.items.astype(STORED_FLOAT)),
            "negative-prompts": Part.of_arrays(negatives=self.negatives.astype(STORED_FLOAT)),
        }

    @classmethod
    def from_model(cls, model: Model) -> Self:
        return cls(**model.part("names").floats(), **model.part("negative-prompts").floats())

    @cached_property
    def _all(self) -> Floats:
        return np.vstack([self.items, self.negatives])
