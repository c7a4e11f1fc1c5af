"""The signs that a photo shows of each item, and of being none of them."""

import numpy as np

from freshlane_vision.arrays import Floats
from freshlane_vision.recipes.fusion.describer import summary_of, surface_of
from freshlane_vision.recipes.fusion.knowledge import LOOKS_PER_ITEM, Names, Scorers, is_known
from freshlane_vision.recipes.fusion.prototypes import Prototypes

Signs = dict[str, Floats]
"""Each of shape (photos, items)."""

# These only bring the signs to a similar scale. The calibration gives them their weight.
_USUAL_NAME_COSINE = 0.12
_NAME_SCALE = 50
_USUAL_MEAN_COSINE = 0.88
_MEAN_SCALE = 20
_SCORE_SCALE = 5
_ITEMS_FOR_FULL_CONTRAST = 10
_POOR_FIT = 0.5
_FARTHEST_LOOK = 1.6
_CONTENDERS = 6


def item_signs(names: Names, looks: Scorers, own: Prototypes, vectors: Floats) -> Signs:
    summaries = summary_of(vectors)
    taught = looks.counts > 0
    name = _name_scores(summaries, names.items)

    centred = vectors - looks.centre
    reach = centred @ looks.discriminants.T
    contest = (reach - 0.5) * looks.distinctness
    contest -= contest.max(axis=1, keepdims=True, initial=-np.inf)
    # Telling a few items apart says little about whether the photo is any of them.
    contrast = _SCORE_SCALE * min(taught.sum() / _ITEMS_FOR_FULL_CONTRAST, 1)
    ridge = contrast * (centred @ looks.ridge.T + 1 / max(taught.sum(), 1))
    similarity = _MEAN_SCALE * (summaries @ looks.mean_summaries.T - _USUAL_MEAN_COSINE)
    scarcity = looks.counts[taught] ** -0.5
    # A cryptic name scores low on the item's own photos too, which the calibration makes up for.
    own_names = names.items[taught]
    name_fit = _scaled(np.vecdot(looks.mean_summaries, own_names), own_names)
    signs = {
        "taught": 1.0,
        "scarcity": scarcity,
        "taught_name": name[:, taught],
        "name_fit": name_fit,
        "name_misfit": np.minimum(name_fit + _POOR_FIT, 0),
        "ridge": ridge,
        "scarce_ridge": ridge * scarcity,
        "contest": _SCORE_SCALE * contest,
        "scarce_contest": _SCORE_SCALE * contest * scarcity,
        "reach": np.clip(reach, 0, 1) * contrast,
        "likeness": similarity,
        "scarce_likeness": similarity * scarcity,
        "best_likeness": similarity.max(axis=1, keepdims=True, initial=-np.inf),
    }
    if looks.look_lengths.size:
        whitened = looks.whitened(vectors)
        signs |= _signs_of_nearest_look(looks, own_names, centred, whitened, scarcity)
        if own.by_item:
            signs |= _signs_of_own_prototypes(looks, own, surface_of(whitened), signs)
    blank = np.ones_like(name) * ~is_known(names, looks)
    of_taught = np.empty((len(signs), len(vectors), len(scarcity)), np.float32)
    for row, values in enumerate(signs.values()):
        of_taught[row] = values
    of_all = np.zeros((len(signs), *name.shape), np.float32)
    of_all[..., taught] = of_taught
    return {"name": name, "blank": blank} | dict(zip(signs, of_all, strict=True))


def _signs_of_nearest_look(
    looks: Scorers, names: Floats, centred: Floats, whitened: Floats, scarcity: Floats
) -> Signs:
    distances = looks.look_lengths - 2 * centred @ looks.look_discriminants.T
    distances = distances.reshape(len(centred), -1, LOOKS_PER_ITEM)
    nearest = distances.min(axis=2)
    contest = _SCORE_SCALE * (nearest.min(axis=1, keepdims=True) - nearest) / (2 * looks.spread)
    gap = np.sqrt(np.maximum(nearest + np.vecdot(whitened, centred)[:, None], 0) / looks.spread)
    # A photo close to any look comes from a rig that the model has seen, where looks count most.
    nearness = np.maximum(1 - gap / _FARTHEST_LOOK, 0)
    at_home = nearness.max(axis=1, keepdims=True)
    # A name that suits the item's old look must not count against its new one.
    fits = _scaled(np.vecdot(looks.look_summaries, names[:, None]).T, names)
    name_fit = fits[distances.argmin(axis=2), np.arange(len(names))]
    return {
        "look_name_fit": name_fit,
        "look_name_misfit": np.minimum(name_fit + _POOR_FIT, 0),
        "near_look_name_fit": name_fit * _SCORE_SCALE * nearness,
        "look_contest": contest,
        "scarce_look_contest": contest * scarcity,
        "home_look_contest": contest * at_home,
        "nearness": _SCORE_SCALE * nearness,
        "at_home": _SCORE_SCALE * at_home,
    }


def _signs_of_own_prototypes(
    looks: Scorers, own: Prototypes, surfaces: Floats, so_far: Signs
) -> Signs:
    items = np.flatnonzero(looks.counts)
    counts = np.zeros(len(looks.counts), np.float32)
    counts[list(own.by_item)] = [len(rows.values) for rows in own.by_item.values()]
    counts = counts[items]
    contenders = np.argsort(-so_far["look_contest"], axis=1)[:, :_CONTENDERS]
    cosines = np.zeros((len(surfaces), len(items)), np.float32)
    for column in np.unique(contenders[counts[contenders] > 0]):
        rows = (contenders == column).any(axis=1)
        cosines[rows, column] = own.match(items[column], surfaces[rows], looks)
    # Squared, so that only a close match counts. One shows that the store has seen this crate.
    match = np.maximum(cosines, 0) ** 2
    best_match = match.max(axis=1, keepdims=True)
    # Where few items have prototypes, a match may only mean the same counter.
    coverage = len(own.by_item) / len(looks.counts)
    chances = np.log1p(counts)
    return {
        "has_own": np.sign(counts),
        "match": 2 * _SCORE_SCALE * match,
        "covered_match": 2 * _SCORE_SCALE * match * coverage,
        "chances_to_match": (chances - chances.mean()) * coverage,
        "best_match": _SCORE_SCALE * best_match,
        "matched_likeness": so_far["likeness"] * best_match,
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
