"""Resizes pictures and masks."""

import cv2
import numpy as np

from freshlane_vision.arrays import Mask, Picture


def resize(picture: Picture, width: int, height: int) -> Picture:
    shrinks = width * height < picture.shape[0] * picture.shape[1]
    method = cv2.INTER_AREA if shrinks else cv2.INTER_LINEAR
    return np.asarray(cv2.resize(picture, (width, height), interpolation=method), np.uint8)


def stretch_mask(mask: Mask, picture: Picture) -> Mask:
    """Resize a mask to a picture's size."""
    return resize(mask.astype(np.uint8) * 255, picture.shape[1], picture.shape[0]) > 127
