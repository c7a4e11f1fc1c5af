"""Asks the encoder which kind a name resembles, where the list's own words found none.

It knows more languages than the list, but is right only about half of the time. So its answer is
offered to a person, and never applied.
"""

from collections.abc import Iterable
from itertools import islice
from pathlib import Path

import numpy as np

from freshlane_vision.arrays import Floats, unit
from freshlane_vision.encoders.building import is_built
from freshlane_vision.encoders.description import description_file, load_encoder
from freshlane_vision.encoders.text import TextEncoder
from freshlane_vision.models.parts import Part

_MIN_COSINE = 0.43
_MAX_NAMES = 25
"""Each takes a tenth of a second."""


def suggest_kinds(names: Iterable[str], *, encoder: str) -> dict[str, str]:
    """Return a kind for some of the first names. It gives none until the encoder is downloaded."""
    asked, described = list(islice(dict.fromkeys(names), _MAX_NAMES)), load_encoder(encoder)
    if not (asked and described.text and kinds_file(encoder).exists() and is_built(described)):
        return {}
    reader, by_kind = TextEncoder(described, described.text), Part(kinds_file(encoder)).floats()
    kinds, vectors = list(by_kind), np.array(list(by_kind.values()))
    # All captions are alike, so they are compared by how they differ from the mean.
    mean = vectors.mean(axis=0)
    cosines = unit(np.array([read(reader, one) for one in asked]) - mean) @ unit(vectors - mean).T
    return {
        name: kinds[row.argmax()]
        for name, row in zip(asked, cosines, strict=True)
        if row.max() >= _MIN_COSINE
    }


def kinds_file(encoder: str) -> Path:
    """Return the path of the kinds' vectors, which `benchmarks.kinds vectors` writes."""
    return description_file(encoder).with_suffix(".kinds.safetensors")


def read(reader: TextEncoder, name: str) -> Floats:
    return reader.embed(f"a photo of {name.lower()}.")
