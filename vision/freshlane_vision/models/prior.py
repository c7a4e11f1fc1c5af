"""Stores a store's sales prior as a model part, and reads it back."""

from collections.abc import Sequence

import numpy as np

from freshlane_vision.arrays import Floats
from freshlane_vision.models.parts import Model, Part

_NAME = "sales-prior"


def prior_parts(logits: Sequence[float]) -> dict[str, Part]:
    """Return the part that holds a logit for each item, or no part if they are all zero."""
    return {_NAME: Part.of_arrays(logits=np.array(logits, np.float32))} if any(logits) else {}


def read_prior(model: Model) -> Floats:
    """Return a logit for each item. They are all zero if no sale is known."""
    if _NAME not in model.manifest.parts:
        return np.zeros(len(model.manifest.items), np.float32)
    return model.part(_NAME).floats()["logits"]
