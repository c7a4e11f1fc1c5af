"""Training proper: closed-form, so that it is quick and gives the same result for the same log."""

import tomllib
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import scipy.linalg
from numpy.typing import NDArray

from freshlane_vision.arrays import Floats, unit
from freshlane_vision.recipes.fusion.knowledge import LOOKS_PER_ITEM, Looks, Names, Scorers
from freshlane_vision.recipes.interface import SimilarityThresholds

STRANGERS = tomllib.loads(Path(__file__).with_name("negative_prompts.toml").read_text("utf-8"))

_RIDGE_PENALTY = 5e-5
_PRIOR_EXAMPLES = 200
_MIN_VARIANCE = 1.6e-4
_NOISE_DIRECTIONS = 128
_DISTURBANCE_IN_RIDGE = 0.15
_DISTURBANCE_IN_NOISE = 0.5
_SYNONYM_COSINE = 0.93
_OWN_NAME_LEAD = 0.005


def fit_looks(
    vectors: Floats,
    labels: NDArray[np.intp],
    item_count: int,
    *,
    similarity: SimilarityThresholds,
    augmentations: Floats,
) -> Looks:
    """`disturbances` are rows whose scatter is how light, framing and bags move a vector."""
    counts = np.bincount(labels, minlength=item_count).astype(np.float32)
    taught = np.flatnonzero(counts)
    length = vectors.shape[1]
    looks = np.zeros((len(taught), LOOKS_PER_ITEM, length), np.float32)
    shares = np.zeros((len(taught), LOOKS_PER_ITEM), np.float32)
    if not len(taught):
        return Looks(counts, looks, shares, vectors, vectors)

    means, residuals = np.zeros((len(taught), length), np.float32), np.empty_like(vectors)
    for row, item in enumerate(taught):
        is_own = labels == item
        own = vectors[is_own]
        cosines = own @ own.T
        # Ten photos of one heap count for little more than one, and every item weighs the same.
        weights = 1 / np.exp((cosines - 1) / (0.8 * (1 - similarity.similar))).sum(axis=1)
        weights /= weights.sum()
        members = _clusters(cosines, weights) * weights
        found = members.sum(axis=1)
        shares[row, : len(found)] = found
        # Spare places repeat a look, which leaves the nearest one as it is.
        looks[row] = np.resize(members @ own / found[:, None], looks.shape[1:])
        means[row] = weights @ own
        residuals[is_own] = (own - means[row]) * np.sqrt(weights * len(vectors) / len(taught))[
            :, None
        ]
    within = residuals.T @ residuals / (len(vectors) - len(taught) + _PRIOR_EXAMPLES)
    augmented = augmentations.T @ augmentations

    offsets = means - means.mean(axis=0)
    total = within + offsets.T @ offsets / len(taught) + _DISTURBANCE_IN_RIDGE * augmented
    total[np.diag_indices(length)] += _RIDGE_PENALTY
    ridge = scipy.linalg.cho_solve(scipy.linalg.cho_factor(total), offsets.T / len(taught)).T
    return Looks(counts, looks, shares, ridge, _noise(within + _DISTURBANCE_IN_NOISE * augmented))


def _clusters(cosines: Floats, weights: Floats) -> NDArray[np.bool_]:
    """(clusters, examples): k-means, begun from the most central example and the least like it."""
    seeds = [(cosines @ weights).argmax()]
    while len(seeds) < min(LOOKS_PER_ITEM, len(cosines)):
        seeds.append(cosines[:, seeds].max(axis=1).argmin())
    nearest = cosines[:, seeds].argmax(axis=1)
    for _ in range(3):
        members = nearest == np.unique(nearest)[:, None]
        means = members / members.sum(axis=1, keepdims=True)
        similarity = cosines @ means.T
        nearest = (2 * similarity - np.sum(means * similarity.T, axis=1)).argmax(axis=1)
    found: NDArray[np.bool_] = nearest == np.unique(nearest)[:, None]
    return found


def _noise(covariance: Floats) -> Floats:
    """Rows N such that I - NᵀN is the covariance's inverse, up to a factor and but for its tail."""
    length = len(covariance)
    count = min(_NOISE_DIRECTIONS, length // 2)
    basis = np.random.default_rng(0).standard_normal((length, count + 16), np.float32)
    for _ in range(3):
        basis = scipy.linalg.qr(covariance @ basis, mode="economic")[0]
    variances, turn = np.linalg.eigh(basis.T @ covariance @ basis)
    variances, directions = np.maximum(variances[-count:], 0), (basis @ turn[:, -count:]).T
    tail = max(np.trace(covariance) - variances.sum(), 0) / (length - count)
    discounts = 1 - (tail + _MIN_VARIANCE) / (variances + _MIN_VARIANCE)
    return np.asarray(directions * np.sqrt(np.maximum(discounts, 0))[:, None], np.float32)


def fit_names(
    words: Sequence[str], looks: Scorers, embed: Callable[[Sequence[str]], Floats] | None
) -> Names:
    width = looks.mean_summaries.shape[1]
    if embed is None or not words:
        nothing = np.zeros((0, width), np.float32)
        return Names(np.zeros((len(words), width), np.float32), nothing, nothing)

    items = embed(words)
    own_fit = np.sum(looks.mean_summaries * items[looks.counts > 0], axis=1, keepdims=True)

    def strangers(names: list[str]) -> Floats:
        """Without those that are only another name for an item, by their words or its photos."""
        vectors = embed(names)
        is_mentioned = [any(name.removesuffix("s") in item for item in words) for name in names]
        is_synonym = (vectors @ items.T).max(axis=1) > _SYNONYM_COSINE
        fits_better = (looks.mean_summaries @ vectors.T > own_fit - _OWN_NAME_LEAD).any(axis=0)
        return unit(vectors[~(is_mentioned | is_synonym | fits_better)])

    return Names(items, strangers(STRANGERS["produce"]), strangers(STRANGERS["other"]))
