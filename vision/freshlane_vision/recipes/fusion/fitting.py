"""Training: choosing negative prompts, condensing photos into prototypes, and whitening."""

import tomllib
import warnings
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
from scipy.cluster.vq import kmeans2

from freshlane_vision.arrays import Floats
from freshlane_vision.recipes.fusion.prompts import Prompts
from freshlane_vision.recipes.fusion.prototypes import Prototypes
from freshlane_vision.recipes.fusion.whitening import Whitening
from freshlane_vision.recipes.interface import TrainingSet

_LISTS = tomllib.loads(Path(__file__).with_name("negative_prompts.toml").read_text("utf-8"))
NEGATIVE_PROMPTS: list[str] = [*_LISTS["produce"], *_LISTS["other"]]
PLACEHOLDER_NAMES: list[str] = _LISTS["placeholders"]

_SYNONYM_COSINE = 0.93

_CENTROIDS_FROM_THE_CHAIN = 3
_MAX_OWN_PROTOTYPES = 64

_RANK = 160
_AUGMENTATION_WEIGHT = 0.8
_BETWEEN_ITEMS_WEIGHT = 0.2
# A covariance from a few photos or items is shrunk, as if there were more.
_PRIOR_PHOTOS = 200
_MIN_ITEMS = 60


def fit_prompts(words: Sequence[str], embed: Callable[[Sequence[str]], Floats]) -> Prompts:
    """Embed the items' names, and the negative prompts that are not another name for an item.

    A name is marked unreadable if it is nearer to a placeholder than to any negative prompt. Its
    distance from the prompts alone cannot tell: "art 12" is nearer to them than "pink lady apple".
    """
    items, negatives = embed(words), embed(NEGATIVE_PROMPTS)
    is_mentioned = [
        any(one.removesuffix("s") in item for item in words) for one in NEGATIVE_PROMPTS
    ]
    cosines = items @ negatives.T
    is_synonym = cosines.max(axis=0) > _SYNONYM_COSINE
    is_unreadable = (items @ embed(PLACEHOLDER_NAMES).T).max(axis=1) > cosines.max(axis=1)
    return Prompts(
        items,
        negatives[~(is_mentioned | is_synonym)],
        unreadable=np.flatnonzero(is_unreadable).tolist(),
    )


def fit_prototypes(training: TrainingSet) -> dict[int, Prototypes]:
    """Return each item's prototypes by its position.

    They are up to 64 of the store's own photos, and 3 of the chain's. Any more are reduced to that
    many k-means centroids.
    """
    by_item = {}
    for item in np.unique(training.labels).tolist():
        rows = training.labels == item
        vectors, is_own = training.vectors[rows], training.is_own[rows]
        own = _centroids(vectors[is_own], _MAX_OWN_PROTOTYPES)
        others = _centroids(vectors[~is_own], _CENTROIDS_FROM_THE_CHAIN)
        kept, counts = map(np.concatenate, zip(own, others, strict=True))
        by_item[item] = Prototypes.of(kept, counts, np.arange(len(kept)) < len(own[0]))
    return by_item


def fit_whitening(training: TrainingSet, augmentations: Floats, min_variance: float) -> Whitening:
    """Fit the whitening to a pooled covariance: within items, of augmentations, and between items.

    The small between-item share keeps broad differences, which the names already capture, from
    outweighing fine ones. `augmentations` has shape (directions, vector length), and its scatter is
    how light, framing and bags move a vector.
    """
    from sklearn.utils.extmath import randomized_svd  # Here, since it is slow to import.

    vectors, length = training.vectors, training.vectors.shape[1]
    if not len(vectors):
        return Whitening(vectors, np.zeros(0, np.float32), 0)
    taught, rows = np.unique(training.labels, return_inverse=True)
    means = np.array([vectors[rows == row].mean(axis=0) for row in range(len(taught))])
    photo_weight = 1 / (len(vectors) - len(means) + _PRIOR_PHOTOS)
    item_weight = _BETWEEN_ITEMS_WEIGHT / max(len(means), _MIN_ITEMS)
    between = (means - means.mean(axis=0)) * item_weight**0.5
    scatter = np.vstack([vectors, between, augmentations * _AUGMENTATION_WEIGHT**0.5])
    # In place, since a large store's vectors take 100 MB.
    within = scatter[: len(vectors)]
    for row, mean in enumerate(means):
        within[rows == row] -= mean
    within *= photo_weight**0.5
    rank = min(_RANK, len(scatter), length // 2)
    _, deviations, directions = randomized_svd(scatter, rank, n_iter=1, random_state=0)
    # The directions that are not kept stay as they are, so the kept ones shrink to their level.
    variances, weakest = deviations**2, deviations[-1] ** 2
    floor = float(weakest + min_variance)
    return Whitening(directions, (variances - weakest) / floor, photo_weight / floor)


def _centroids(vectors: Floats, most: int) -> tuple[Floats, Floats]:
    """Return at most this many k-means centroids, and how many vectors each stands for."""
    if len(vectors) <= most:
        return vectors, np.ones(len(vectors), np.float32)
    # Evenly spaced seeds give the same centroids for the same photos.
    seeds = vectors[np.linspace(0, len(vectors) - 1, most, dtype=int)]
    with warnings.catch_warnings(action="ignore"):  # Copies of one photo leave a cluster empty.
        centroids, nearest = kmeans2(vectors, seeds, iter=5, minit="matrix", check_finite=False)
    counts = np.bincount(nearest, minlength=most).astype(np.float32)
    return centroids[counts > 0], counts[counts > 0]
