"""The parts that carry a store's recent corrections to its lanes."""

import json
from collections.abc import Sequence

import numpy as np

from freshlane_vision.learning.corrections import Correction
from freshlane_vision.models.parts import Model, Part

# Each field of a correction, and the key that it is stored under.
_KEYS = {"event": "event", "item": "item", "trusted": "trusted", "annotator": "witness", "at": "at"}


def correction_parts(corrections: Sequence[Correction]) -> dict[str, Part]:
    if not corrections:
        return {}
    facts = [{key: getattr(one, name) for name, key in _KEYS.items()} for one in corrections]
    vectors = np.array([correction.vector for correction in corrections], np.float32)
    return {
        "lessons": Part(json.dumps(facts).encode()),
        "lesson-vectors": Part.of_quantized(vectors=vectors),
    }


def read_corrections(model: Model) -> list[Correction]:
    if "lessons" not in model.manifest.parts:
        return []
    vectors = model.part("lesson-vectors").floats()["vectors"]
    facts = json.loads(model.part("lessons").read())
    return [
        Correction(vector=vector, **{name: one[key] for name, key in _KEYS.items()})
        for one, vector in zip(facts, vectors, strict=True)
    ]


def with_corrections(model: Model, corrections: Sequence[Correction]) -> Model:
    """Return a copy of the model that holds these corrections in place of its own."""
    return model.with_parts(correction_parts(corrections), in_place_of="lesson")
