"""What training knows of the items, and its stored form."""

from dataclasses import dataclass, field
from typing import Self

import numpy as np
from numpy.typing import NDArray

from freshlane_vision.arrays import STORED_FLOAT, Floats
from freshlane_vision.models.parts import Model, Part
from freshlane_vision.recipes.fusion.describer import summary_of

LOOKS_PER_ITEM = 3

# An item's looks depend on its own examples alone, so a retrain leaves most of these parts as is.
_ITEMS_PER_PART = 12


@dataclass(frozen=True)
class Names:
    """Text vectors, one a row. Those of the items are zero if the encoder has no text side."""

    items: Floats
    other_produce: Floats
    other_things: Floats

    def as_parts(self) -> dict[str, Part]:
        return {
            "names": Part.of_arrays(items=self.items.astype(STORED_FLOAT)),
            "strangers": Part.of_arrays(
                other_produce=self.other_produce.astype(STORED_FLOAT),
                other_things=self.other_things.astype(STORED_FLOAT),
            ),
        }

    @classmethod
    def from_model(cls, model: Model) -> Self:
        arrays = model.part("names").floats()
        if model.manifest.format > 1:
            arrays |= model.part("strangers").floats()
        return cls(**arrays)


@dataclass(frozen=True)
class Looks:
    """What the examples show. Rows are the items that have any, in order."""

    counts: Floats
    """Of examples, for every item."""
    looks: Floats
    """(rows, LOOKS_PER_ITEM, length): the means of clusters, such as loose and bagged."""
    shares: Floats
    """(rows, LOOKS_PER_ITEM): each look's share of its item."""
    ridge: Floats
    """Scores 1 on an item's own examples and 0 on the others, less the mean score."""
    noise: Floats
    """The directions in which one item's photos vary. Discounting them whitens a vector."""

    def as_parts(self) -> dict[str, Part]:
        parts = {"ridge": Part.of_quantized(ridge=self.ridge, noise=self.noise)}
        blocks = np.flatnonzero(self.counts) // _ITEMS_PER_PART
        for block in np.unique(blocks):
            rows = blocks == block
            parts[f"looks-{block:04}"] = Part.of_quantized(
                looks=self.looks[rows], shares=self.shares[rows]
            )
        return parts | {"counts": Part.of_arrays(counts=self.counts)}

    @classmethod
    def from_model(cls, model: Model) -> Self:
        whole = model.part("counts").floats() | model.part("ridge").floats()
        names = sorted(name for name in model.manifest.parts if name.startswith("looks-"))
        blocks = [model.part(name).floats() for name in names]
        none = np.zeros((0, LOOKS_PER_ITEM, model.manifest.vector_length), np.float32)
        return cls(
            looks=np.concatenate([none, *(block["looks"] for block in blocks)]),
            shares=np.concatenate([none[..., 0], *(block["shares"] for block in blocks)]),
            **whole,
        )


@dataclass(frozen=True)
class Scorers:
    """`Looks`, worked out so that scoring a photo takes a few products. Format 1 stores this."""

    counts: Floats
    centre: Floats
    mean_summaries: Floats
    ridge: Floats
    discriminants: Floats
    """Linear discriminants, scaled so that each item's mean scores 1."""
    distinctness: Floats
    """How far each item's mean lies from the centre, against the average item's."""
    noise: Floats = field(default_factory=lambda: np.zeros(0, np.float32))
    look_summaries: Floats = field(default_factory=lambda: np.zeros(0, np.float32))
    look_discriminants: Floats = field(default_factory=lambda: np.zeros(0, np.float32))
    look_lengths: Floats = field(default_factory=lambda: np.zeros(0, np.float32))
    """Each look's squared distance from the centre, once whitened."""
    spread: float = 1
    """The same for the average item's mean."""

    @classmethod
    def of(cls, looks: Looks) -> Self:
        shares = looks.shares / looks.shares.sum(axis=1, keepdims=True)
        means = np.einsum("il,ild->id", shares, looks.looks)
        centre = means.sum(axis=0) / max(len(means), 1)
        offsets = (looks.looks - centre).reshape(-1, len(centre))
        of_looks = _discounted(offsets, looks.noise).reshape(looks.looks.shape)
        of_means = np.einsum("il,ild->id", shares, of_looks)
        lengths = np.maximum(np.vecdot(of_means, means - centre), 1e-7)
        spread = float(lengths.sum() / max(len(means), 1))
        return cls(
            counts=looks.counts,
            centre=centre,
            mean_summaries=summary_of(means),
            ridge=looks.ridge,
            discriminants=of_means / lengths[:, None],
            distinctness=lengths / spread,
            noise=looks.noise,
            look_discriminants=of_looks.reshape(offsets.shape),
            look_lengths=np.vecdot(of_looks.reshape(offsets.shape), offsets),
            look_summaries=summary_of(looks.looks),
            spread=spread,
        )

    @classmethod
    def from_model(cls, model: Model) -> Self:
        if model.manifest.format > 1:
            return cls.of(Looks.from_model(model))
        return cls(spread=1, **model.part("looks").floats())

    def whitened(self, vectors: Floats) -> Floats:
        return _discounted(vectors - self.centre, self.noise)


def is_known(names: Names, scorers: Scorers) -> NDArray[np.bool_]:
    """For each item, whether there is a name or a photo to go by."""
    return np.logical_or(scorers.counts > 0, names.items.any(axis=1))


def _discounted(offsets: Floats, noise: Floats) -> Floats:
    return offsets - offsets @ noise.T @ noise
