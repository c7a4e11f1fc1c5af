"""The prototypes that a model keeps of each item, and their stored form."""

import hashlib
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from freshlane_vision.arrays import Floats, unit
from freshlane_vision.items import Item
from freshlane_vision.models.parts import Model, Part, QuantizedArray

# A correction changes one item's prototypes, so a lane downloads one of these parts again.
_PARTS = 64


@dataclass(frozen=True)
class Prototypes:
    """One item's vectors. Each is a single photo, or the centroid of several."""

    vectors: QuantizedArray
    counts: Floats
    """How many photos each stands for."""
    is_own: NDArray[np.bool_]
    """Whether it is the store's own, and not the chain's."""

    @classmethod
    def of(cls, vectors: Floats, counts: Floats, is_own: NDArray[np.bool_]) -> Self:
        return cls(QuantizedArray.of(vectors), counts.astype(np.float32), is_own)

    def without(self, vector: Floats) -> Self | None:
        """Return a copy without the prototype nearest to `vector`, or None if none would remain."""
        vectors = self.vectors.floats()
        kept = np.arange(len(vectors)) != np.argmax(unit(vectors) @ vector)
        return self.of(vectors[kept], self.counts[kept], self.is_own[kept]) if kept.any() else None


def prototype_parts(by_item: Mapping[int, Prototypes], items: Sequence[Item]) -> dict[str, Part]:
    """Return the model parts that hold the prototypes. An item is always in the same part."""
    blocks: dict[str, dict[str, NDArray[Any] | QuantizedArray]] = defaultdict(dict)
    for position, prototypes in by_item.items():
        key = stored_key(items[position])
        blocks[f"prototypes-{int(key, 16) % _PARTS:02}"] |= {
            key: prototypes.vectors,
            f"{key}.counts": prototypes.counts,
            f"{key}.is_own": prototypes.is_own,
        }
    return {name: Part.of_arrays(**block) for name, block in blocks.items()}


def read_prototypes(model: Model) -> dict[int, Prototypes]:
    """Return a model's prototypes, keyed by the item's position in the manifest."""
    positions = {stored_key(item): n for n, item in enumerate(model.manifest.items)}
    by_item = {}
    for part in model.parts_named("prototypes-"):
        arrays = part.arrays()
        for key, vectors in part.quantized().items():
            by_item[positions[key]] = Prototypes(
                vectors, arrays[f"{key}.counts"], arrays[f"{key}.is_own"]
            )
    return by_item


def stored_key(item: Item) -> str:
    """Return an item's key in a part. Unlike its position, it is the same in every model."""
    return hashlib.sha256(item.id.encode()).hexdigest()[:16]
