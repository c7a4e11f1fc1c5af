"""The signs that a photo shows of each item, and of being none of them."""

import numpy as np

from freshlane_vision.arrays import Floats
from freshlane_vision.recipes.fusion.describer import summary_of
from freshlane_vision.recipes.fusion.knowledge import LOOKS_PER_ITEM, Names, Scorers, is_known

Signs = dict[str, Floats]
"""Each of shape (photos, items)."""

# These only bring the signs to a similar scale. The calibration gives them their weight.
_USUAL_NAME_COSINE = 0.12
_NAME_SCALE = 50
_USUAL_MEAN_COSINE = 0.88
_MEAN_SCALE = 20
_SCORE_SCALE = 5
_ITEMS_FOR_FULL_CONTRAST = 10
_FARTHEST_LOOK = 1.6


def item_signs(names: Names, looks: Scorers, vectors: Floats) -> Signs:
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
    if looks.look_lengths.size:
        signs |= _signs_of_nearest_look(looks, centred, scarcity)
    blank = np.ones_like(name) * ~is_known(names, looks)
    return {"name": name, "blank": blank} | {
        key: of_taught(values) for key, values in signs.items()
    }


def _signs_of_nearest_look(looks: Scorers, centred: Floats, scarcity: Floats) -> Signs:
    whitened = centred - centred @ looks.noise.T @ looks.noise
    distances = looks.look_lengths - 2 * centred @ looks.look_discriminants.T
    nearest = distances.reshape(len(centred), -1, LOOKS_PER_ITEM).min(axis=2)
    contest = _SCORE_SCALE * (nearest.min(axis=1, keepdims=True) - nearest) / (2 * looks.spread)
    gap = np.sqrt(np.maximum(nearest + np.vecdot(whitened, centred)[:, None], 0) / looks.spread)
    # A photo close to any look comes from a rig that the model has seen, where looks count most.
    nearness = np.maximum(1 - gap / _FARTHEST_LOOK, 0)
    at_home = nearness.max(axis=1, keepdims=True)
    return {
        "look_contest": contest,
        "scarce_look_contest": contest * scarcity,
        "home_look_contest": contest * at_home,
        "nearness": _SCORE_SCALE * nearness,
        "at_home": _SCORE_SCALE * at_home,
    }


def stranger_signs(names: Names, looks: Scorers, vectors: Floats) -> Signs:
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
