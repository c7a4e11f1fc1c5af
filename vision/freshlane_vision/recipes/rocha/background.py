"""Background subtraction on the saturation channel: the paper's Algorithm 1, or Otsu's method."""

import cv2
import numpy as np
from numpy.typing import NDArray

from freshlane_vision.arrays import Mask, Picture
from freshlane_vision.imaging.resizing import resize, stretch_mask
from freshlane_vision.recipes.rocha.settings import Background

_DISK = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (15, 15))
_MIN_SHARE = 0.01
_BACKGROUND_OF_BORDER = 0.98


def foreground(picture: Picture, method: Background) -> Mask:
    """Return the mask of the produce, or of the whole picture if segmentation finds too little."""
    height, width = picture.shape[:2]
    whole = np.ones((height, width), bool)
    if method == "none":
        return whole
    small = resize(picture, max(width // 2, 1), max(height // 2, 1))
    saturation = np.asarray(cv2.cvtColor(small, cv2.COLOR_RGB2HSV)[..., 1], np.uint8)
    if method == "otsu":
        threshold = cv2.threshold(saturation, 0, 1, cv2.THRESH_OTSU)[0]
    else:
        threshold = _two_means_threshold(saturation)
    saturated = saturation > threshold
    # Produce is the more saturated part, unless it is pale and lies on a coloured counter.
    border = np.r_[saturated[0], saturated[-1], saturated[:, 0], saturated[:, -1]]
    if border.mean() > max(_BACKGROUND_OF_BORDER, saturated.mean()):
        saturated = ~saturated
    closed = cv2.morphologyEx(
        stretch_mask(saturated, picture).astype(np.uint8), cv2.MORPH_CLOSE, _DISK
    )
    return closed.astype(bool) if closed.mean() >= _MIN_SHARE else whole


def _two_means_threshold(values: NDArray[np.uint8]) -> float:
    """Return the boundary that k-means with k = 2 finds, working on the values' histogram."""
    counts, levels = np.bincount(values.ravel(), minlength=256), np.arange(256)
    threshold, before = float(values.mean()), -1.0
    while int(threshold) != int(before) and counts[levels > threshold].any():
        sides = (levels <= threshold, levels > threshold)
        means = [np.average(levels, weights=counts * side) for side in sides]
        threshold, before = float(np.mean(means)), threshold
    return threshold
