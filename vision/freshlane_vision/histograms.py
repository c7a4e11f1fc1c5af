"""Colour and texture histograms, after VeggieVision (Bolle and others, 1996).

Each sums to 1, so it does not depend on how much produce there is or where it lies.
"""

import cv2
import numpy as np
from numpy.typing import ArrayLike

from freshlane_vision.arrays import Floats, Picture

_HUE_BINS = 32
_LEVEL_BINS = 16
_TEXTURE_BINS = 16
_BARS = ([-1, 2, -1], [-1, -1, 2, 2, -1, -1])
_BLOCK = 5


def colour_histograms(picture: Picture) -> list[Floats]:
    """Hue, saturation, intensity, and hue against saturation."""
    hsv = cv2.cvtColor(picture, cv2.COLOR_RGB2HSV_FULL).reshape(-1, 3).astype(np.intp)
    hue, saturation, intensity = hsv.T
    return [
        # The hue of a grey pixel is noise, so each counts by its saturation.
        _shares(hue * _HUE_BINS // 256, _HUE_BINS, saturation + 1),
        _shares(saturation * _LEVEL_BINS // 256, _LEVEL_BINS),
        _shares(intensity * _LEVEL_BINS // 256, _LEVEL_BINS),
        _shares(hue * _HUE_BINS // 256 * 4 + saturation // 64, _HUE_BINS * 4),
    ]


def texture_histograms(picture: Picture) -> list[Floats]:
    """The green channel's response to bars of two sizes, and its deviation from the local mean."""
    green = picture[..., 1].astype(np.float32)
    responses = []
    for weights in _BARS:
        bar = np.array([weights], np.float32) / len(weights)
        responses.append(np.hypot(cv2.filter2D(green, -1, bar), cv2.filter2D(green, -1, bar.T)))
    coarse = green[::2, ::2]
    responses.append(np.abs(coarse - cv2.blur(coarse, (_BLOCK, _BLOCK))))
    # Most responses are faint, so the bins widen: two and a half to each doubling.
    return [
        _shares(np.minimum(2.5 * np.log2(1 + response), _TEXTURE_BINS - 1), _TEXTURE_BINS)
        for response in responses
    ]


def _shares(bins: ArrayLike, count: int, weights: ArrayLike | None = None) -> Floats:
    totals = np.bincount(np.asarray(bins).astype(np.intp).ravel(), weights, count)
    return np.asarray(totals / totals.sum(), np.float32)
