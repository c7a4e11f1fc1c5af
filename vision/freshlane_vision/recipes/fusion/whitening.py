"""Shrinks the directions in which photos vary most, such as light, framing and bags."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from freshlane_vision.arrays import Floats, unit
from freshlane_vision.models.parts import Model, Part, QuantizedArray


@dataclass(frozen=True)
class Whitening:
    """The inverse square root of a covariance that is low-rank plus a constant floor."""

    directions: Floats
    """Shape (rank, vector length), orthonormal."""
    variances: Floats
    """Shape (rank,): each direction's variance beyond the floor, as a multiple of the floor."""
    photo_weight: float
    """The weight of one photo's squared residual in those variances."""

    def __call__(self, vectors: Floats) -> Floats:
        along = vectors @ self.directions.T * self._shrinkage
        return np.asarray(vectors - along @ self.directions, np.float32)

    def without(self, residual: Floats) -> Self:
        """Return a copy with one photo's residual removed from the covariance."""
        along = self.directions @ residual
        variances, rotation = np.linalg.eigh(
            np.diag(self.variances) - self.photo_weight * np.outer(along, along)
        )
        return type(self)(rotation.T @ self.directions, variances.clip(0), self.photo_weight)

    def as_parts(self) -> dict[str, Part]:
        part = Part.of_arrays(
            directions=QuantizedArray.of(self.directions),
            variances=self.variances.astype(np.float32),
            photo_weight=np.array([self.photo_weight], np.float32),
        )
        return {"whitening": part}

    @classmethod
    def from_model(cls, model: Model) -> Self:
        arrays = model.part("whitening").floats()
        return cls(unit(arrays["directions"]), arrays["variances"], arrays["photo_weight"].item())

    @cached_property
    def _shrinkage(self) -> Floats:
        return np.asarray(1 - (1 + self.variances) ** -0.5, np.float32)
