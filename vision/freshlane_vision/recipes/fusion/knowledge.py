"""What training knows of the items, and the signs that it reads in a photo."""

from dataclasses import dataclass, fields
from typing import Self

import numpy as np
from numpy.typing import NDArray

from freshlane_vision.arrays import STORED_FLOAT, Floats
from freshlane_vision.models.parts import Part
from freshlane_vision.recipes.fusion.describer import summary_of

Signs = dict[str, Floats]
"""Each of shape (photos, items)."""

# These only bring the signs to a similar scale. The calibration gives them their weight.
_USUAL_NAME_COSINE = 0.12
_NAME_SCALE = 50
_USUAL_MEAN_COSINE = 0.88
_MEAN_SCALE = 20
_SCORE_SCALE = 5
_ITEMS_FOR_FULL_CONTRAST = 10


@dataclass(frozen=True)
class _Arrays:
    def as_part(self) -> Part:
        arrays = {field.name: getattr(self, field.name) for field in fields(self)}
        return Part.of_arrays(
            **{name: array.astype(STORED_FLOAT) for name, array in arrays.items()}
        )

    @classmethod
    def from_part(cls, part: Part) -> Self:
        return cls(**{name: array.astype(np.float32) for name, array in part.arrays().items()})


@dataclass(frozen=True)
class Names(_Arrays):
    """Text vectors, one a row. Those of the items are zero if the encoder has no text side."""

    items: Floats
    other_produce: Floats
    other_things: Floats


@dataclass(frozen=True)
class Looks(_Arrays):
    """What the examples show. Rows are the items that have any, in order."""

    counts: Floats
    """Of examples, for every item."""
    centre: Floats
    mean_summaries: Floats
    ridge: Floats
    """Scores 1 on an item's own examples and 0 on the others, less the mean score."""
    discriminants: Floats
    """Linear discriminants, scaled so that each item's mean scores 1."""
    distinctness: Floats
    """How far each item's mean lies from the centre, against the average item's."""


def is_known(names: Names, looks: Looks) -> NDArray[np.bool_]:
    """For each item, whether there is a name or a photo to go by."""
    return np.logical_or(looks.counts > 0, names.items.any(axis=1))


def item_signs(names: Names, looks: Looks, vectors: Floats) -> Signs:
    summaries = summary_of(vectors)
    taught = looks.counts > 0
    name = _name_scores(summaries, names.items)

    def of_taught(values: Floats | float) -> Floats:
        spread = np.zeros_like(name)
        spread[:, taught] = values
        return spread

    centred = vectors - looks.centre
    reach = centred @ looks.discriminants.T
    contest = (reach - 0.5) * looks.distinctness
    contest -= contest.max(axis=1, keepdims=True, initial=-np.inf)
    # Telling a few items apart says little about whether the photo is any of them.
    contrast = _SCORE_SCALE * min(taught.sum() / _ITEMS_FOR_FULL_CONTRAST, 1)
    ridge = contrast * (centred @ looks.ridge.T + 1 / max(taught.sum(), 1))
    likeness = _MEAN_SCALE * (summaries @ looks.mean_summaries.T - _USUAL_MEAN_COSINE)
    scarcity = looks.counts[taught] ** -0.5
    # A cryptic name scores low on the item's own photos too, which the calibration makes up for.
    own_names = names.items[taught]
    name_fit = _scaled(np.vecdot(looks.mean_summaries, own_names), own_names)
    signs = {
        "taught": 1.0,
        "scarcity": scarcity,
        "taught_name": name[:, taught],
        "name_fit": name_fit,
        "name_misfit": np.minimum(name_fit + 0.5, 0),
        "ridge": ridge,
        "scarce_ridge": ridge * scarcity,
        "contest": _SCORE_SCALE * contest,
        "scarce_contest": _SCORE_SCALE * contest * scarcity,
        "reach": np.clip(reach, 0, 1) * contrast,
        "likeness": likeness,
        "scarce_likeness": likeness * scarcity,
        "best_likeness": likeness.max(axis=1, keepdims=True, initial=-np.inf),
    }
    blank = np.ones_like(name) * ~is_known(names, looks)
    return {"name": name, "blank": blank} | {
        key: of_taught(values) for key, values in signs.items()
    }


def stranger_signs(names: Names, looks: Looks, vectors: Floats) -> Signs:
    """For three ways to be none of the items: other produce, another thing, or nothing named."""
    summaries = summary_of(vectors)
    name = np.zeros((len(vectors), 3), np.float32)
    for column, group in enumerate((names.other_produce, names.other_things)):
        scores = 2 * _name_scores(summaries, group)
        name[:, column] = np.logaddexp.reduce(scores, axis=1, initial=-20) / 2
    kinds = np.eye(3, dtype=np.float32)[:, None] * np.ones_like(name)
    return {
        "name": name,
        **dict(zip(("other_produce", "other_thing", "unnamed"), kinds, strict=True)),
        "share_taught": np.full_like(
            name, np.count_nonzero(looks.counts) / max(len(looks.counts), 1)
        ),
    }


def _name_scores(summaries: Floats, names: Floats) -> Floats:
    return _scaled(summaries @ names.T, names)


def _scaled(cosines: Floats, names: Floats) -> Floats:
    """A name that the encoder cannot read scores nothing."""
    scores = _NAME_SCALE * (cosines - _USUAL_NAME_COSINE)
    return np.asarray(scores * names.any(axis=1), np.float32)
