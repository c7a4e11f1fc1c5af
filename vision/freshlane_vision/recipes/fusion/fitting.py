"""Training proper: closed-form, so that it is quick and gives the same result for the same log."""

import tomllib
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from freshlane_vision.arrays import Floats, unit
from freshlane_vision.recipes.fusion.describer import summary_of
from freshlane_vision.recipes.fusion.knowledge import Looks, Names

STRANGERS = tomllib.loads(Path(__file__).with_name("strangers.toml").read_text("utf-8"))

_RIDGE_PENALTY = 0.07
_PRIOR_EXAMPLES = 200
_MIN_VARIANCE = 1.4e-4
_SYNONYM_COSINE = 0.93
_OWN_NAME_LEAD = 0.005


def fit_looks(vectors: Floats, labels: NDArray[np.intp], item_count: int) -> Looks:
    counts = np.bincount(labels, minlength=item_count).astype(np.float32)
    taught, rows = np.unique(labels, return_inverse=True)
    length = vectors.shape[1]
    if not len(taught):
        return Looks(
            counts, np.zeros(length, np.float32), summary_of(vectors), vectors, vectors, counts[:0]
        )

    own_counts = counts[taught]
    means = np.zeros((len(taught), length), np.float32)
    np.add.at(means, rows, vectors / own_counts[rows, None])
    centre = means.mean(axis=0)
    offsets = means - centre
    # Every item weighs the same, however many examples it has.
    residuals = (vectors - means[rows]) * np.sqrt(own_counts.mean() / own_counts[rows, None])
    scatter = residuals.T @ residuals
    identity = np.eye(length, dtype=np.float32)

    between = own_counts.mean() * offsets.T @ offsets
    ridge = np.linalg.solve(
        scatter + between + _RIDGE_PENALTY * identity, own_counts.mean() * offsets.T
    )
    covariance = scatter / (len(vectors) - len(taught) + _PRIOR_EXAMPLES) + _MIN_VARIANCE * identity
    directions = np.linalg.solve(covariance, offsets.T).T
    distances = np.maximum(np.sum(directions * offsets, axis=1), 1e-3)
    return Looks(
        counts=counts,
        centre=centre,
        mean_summaries=summary_of(means),
        ridge=ridge.T.astype(np.float32),
        discriminants=(directions / distances[:, None]).astype(np.float32),
        distinctness=distances / distances.mean(),
    )


def fit_names(
    words: Sequence[str], looks: Looks, embed: Callable[[Sequence[str]], Floats] | None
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
