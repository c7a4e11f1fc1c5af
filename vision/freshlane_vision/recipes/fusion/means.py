"""Estimates where each item's photos lie, from its name and the photos that it has."""

import numpy as np

from freshlane_vision.arrays import Floats

# Two items' photos differ by about this share of the difference between their names.
_NAME_SLOPE = 0.3
_RIDGE_PENALTY = 0.3
_PRIOR_WEIGHT_IN_PHOTOS = 2
# The origin counts a little towards the centre, so that a lone item still has a direction.
_ORIGIN_WEIGHT = 0.1


def item_means(names: Floats, photo_means: Floats, counts: Floats) -> tuple[Floats, Floats]:
    """Return the centre of the assortment, and each item's posterior mean.

    The prior mean is a ridge regression from names to photos, fitted on the items that have both.
    It carries over what they share, such as the counter, and what items of similar name look like.

    `names` has shape (items, width), `photo_means` (items, vector length), and `counts` (items,).
    """
    taught = counts > 0
    if not taught.any():
        return np.zeros(photo_means.shape[1], np.float32), photo_means
    names = names - names[taught].mean(axis=0)
    # A photo's vector begins with the embedding, which lies in the names' space.
    by_name = np.zeros_like(photo_means)
    by_name[:, : names.shape[1]] = _NAME_SLOPE * names

    intercept = photo_means[taught].mean(axis=0)
    residuals = (photo_means - by_name - intercept)[taught]
    kernel = names @ names[taught].T
    penalty = _RIDGE_PENALTY * np.eye(len(residuals), dtype=np.float32)
    priors = intercept + by_name + np.linalg.solve(kernel[taught] + penalty, kernel.T).T @ residuals

    photo_weights = (counts / (counts + _PRIOR_WEIGHT_IN_PHOTOS))[:, None]
    means = photo_weights * photo_means + (1 - photo_weights) * priors
    return means.sum(axis=0) / (len(means) + _ORIGIN_WEIGHT), means
