"""The prototypes from a store's own tills. They show this week's crate, which no mean does."""

import hashlib
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Self

import numpy as np
from numpy.typing import NDArray

from freshlane_vision.arrays import Floats
from freshlane_vision.items import Item
from freshlane_vision.models.parts import Model, Part, QuantizedArray
from freshlane_vision.recipes.fusion.describer import surface_of
from freshlane_vision.recipes.fusion.knowledge import Scorers

# A correction changes one item's prototypes, so a lane downloads one of these parts again.
_PARTS = 64


@dataclass(frozen=True)
class Prototypes:
    """They stay at a byte a value, since a photo is compared with those of a few items only."""

    by_item: dict[int, QuantizedArray]
    _surfaces: dict[int, QuantizedArray] = field(default_factory=dict)

    @classmethod
    def of(cls, vectors: Floats, labels: NDArray[np.intp]) -> Self:
        return cls(
            {item: QuantizedArray.of(vectors[labels == item]) for item in set(labels.tolist())}
        )

    def as_parts(self, items: Sequence[Item]) -> dict[str, Part]:
        blocks: dict[str, dict[str, QuantizedArray]] = defaultdict(dict)
        for position, rows in self.by_item.items():
            key = _key_of(items[position])
            blocks[f"prototypes-{int(key, 16) % _PARTS:02}"][key] = rows
        return {name: Part.of_quantized(**block) for name, block in blocks.items()}

    @classmethod
    def from_model(cls, model: Model) -> Self:
        positions = {_key_of(item): position for position, item in enumerate(model.manifest.items)}
        parts = [
            model.part(name) for name in model.manifest.parts if name.startswith("prototypes-")
        ]
        return cls(
            {positions[key]: rows for part in parts for key, rows in part.quantized().items()}
        )

    def match(self, item: int, surfaces: Floats, looks: Scorers) -> Floats:
        """For each photo, its mean cosine with the item's nearest two: one might be a slip."""
        if item not in self._surfaces:
            own = surface_of(looks.whitened(self.by_item[item].floats()))
            self._surfaces[item] = QuantizedArray.of(own)
        cosines = np.sort(surfaces @ self._surfaces[item].floats().T, axis=1)
        return np.asarray(cosines[:, -2:].mean(axis=1), np.float32)


def _key_of(item: Item) -> str:
    """Unlike its position, this stays as it is when other items come and go."""
    return hashlib.sha256(item.id.encode()).hexdigest()[:16]
