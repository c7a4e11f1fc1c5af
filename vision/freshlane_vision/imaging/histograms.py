"""Colour and texture histograms, after VeggieVision (Bolle and others, 1996).

Each sums to 1, so it does not depend on how much produce there is or where it lies. With a mask,
only the produce's pixels count.
"""

import cv2
import numpy as np
from numpy.typing import ArrayLike

from freshlane_vision.arrays import Floats, Mask, Picture

HUE_BINS = 32
LEVEL_BINS = 16
TEXTURE_BINS = 16
_BAR_FILTERS = ([-1, 2, -1], [-1, -1, 2, 2, -1, -1])
_BLOCK = 5


def colour_histograms(picture: Picture, mask: Mask | None = None) -> list[Floats]:
    """Return histograms of hue (32 bins), saturation (16), intensity (16) and hue by saturation.

    The last has 32 x 4 bins.
    """
    hsv = cv2.cvtColor(picture, cv2.COLOR_RGB2HSV_FULL)
    where = None if mask is None else mask.view(np.uint8)
    joint = cv2.calcHist([hsv], [0, 1], where, [HUE_BINS, 256], [0, 256] * 2).astype(float)
    return [
        # The hue of a grey pixel is noise, so each counts by its saturation.
        _normalized(joint @ np.arange(1, 257)),
        _normalized(joint.sum(axis=0).reshape(LEVEL_BINS, -1).sum(axis=1)),
        _normalized(cv2.calcHist([hsv], [2], where, [LEVEL_BINS], [0, 256])),
        _normalized(joint.reshape(HUE_BINS, 4, -1).sum(axis=2)),
    ]


def texture_histograms(picture: Picture, mask: Mask | None = None) -> list[Floats]:
    """Return three 16-bin histograms of the green channel's texture.

    Two are of its response to bar filters of two sizes, and one of its deviation from the local
    mean.
    """
    green = picture[..., 1].astype(np.float32)
    responses = []
    for weights in _BAR_FILTERS:
        bar = np.array([weights], np.float32) / len(weights)
        magnitude = cv2.magnitude(cv2.filter2D(green, -1, bar), cv2.filter2D(green, -1, bar.T))
        responses.append(magnitude if mask is None else magnitude[mask])
    coarse = green[::2, ::2]
    deviation = np.abs(coarse - cv2.blur(coarse, (_BLOCK, _BLOCK)))
    responses.append(deviation if mask is None else deviation[mask[::2, ::2]])
    # Most responses are faint, so the bins widen: two and a half to each doubling.
    return [
        normalized_histogram(
            np.minimum(2.5 * np.log2(1 + response), TEXTURE_BINS - 1), TEXTURE_BINS
        )
        for response in responses
    ]


def normalized_histogram(bins: ArrayLike, count: int) -> Floats:
    """Return the share of the values in each of `count` bins. The values are bin numbers."""
    return _normalized(np.bincount(np.asarray(bins).astype(np.intp).ravel(), minlength=count))


def _normalized(counts: ArrayLike) -> Floats:
    flat = np.asarray(counts, float).ravel()
    return np.asarray(flat / max(flat.sum(), 1), np.float32)
