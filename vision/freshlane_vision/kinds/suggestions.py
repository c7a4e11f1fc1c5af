"""Asks the encoder which kind a name resembles, where the list's own words found none.

It knows more languages than the list, but is right only about half of the time. So its answer is
offered to a person, and never applied.
"""

from collections.abc import Iterable
from itertools import islice

import numpy as np

from freshlane_vision.arrays import unit
from freshlane_vision.recipes import DEFAULT_RECIPE, get_recipe
from freshlane_vision.recipes.fusion.recipe import Fusion

_MIN_COSINE = 0.43
_MAX_NAMES = 12
"""Each takes a quarter of a second."""


def suggest_kinds(names: Iterable[str]) -> dict[str, str]:
    """Return a kind for some of the first names. It gives none until the encoder is downloaded."""
    asked, recipe = list(islice(dict.fromkeys(names), _MAX_NAMES)), get_recipe(DEFAULT_RECIPE)
    if not (asked and isinstance(recipe, Fusion) and recipe.is_downloaded):
        return {}
    if not (recipe.kind_vectors and (reader := recipe.text_encoder())):
        return {}
    kinds, vectors = list(recipe.kind_vectors), np.array(list(recipe.kind_vectors.values()))
    # All captions are alike, so they are compared by how they differ from the mean.
    mean = vectors.mean(axis=0)
    read = np.array([reader.embed_name(name.lower()) for name in asked])
    cosines = unit(read - mean) @ unit(vectors - mean).T
    return {
        name: kinds[row.argmax()]
        for name, row in zip(asked, cosines, strict=True)
        if row.max() >= _MIN_COSINE
    }
