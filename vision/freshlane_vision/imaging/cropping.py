"""Cuts the produce out of a picture of a counter. When in doubt, it keeps the whole frame."""

from dataclasses import dataclass

import cv2
import numpy as np

from freshlane_vision.arrays import Mask, Picture
from freshlane_vision.imaging.resizing import resize, stretch_mask
from freshlane_vision.imaging.segmentation import MIN_PRODUCE_AREA, lit_by_lamp, segment

CROP_SIDE = 384
CROP_VERSION = 2
"""Raise this when decoding or cropping changes, so that cached vectors are made again."""

_MARGIN = 0.15
_MIN_CROP_SHARE = 0.35


@dataclass(frozen=True)
class View:
    """A crop, and whatever else is known about its photo. A crop from the hub has nothing else."""

    crop: Picture
    """The produce with a margin, no larger than `CROP_SIDE`."""
    is_empty: bool = False
    mask: Mask | None = None
    """Which of the crop's pixels are produce. Known only if there was a lamp-off frame."""
    frame_share: float | None = None
    """The share of the camera's frame that the crop covers, from 0 to 1."""
    centre: tuple[float, float] | None = None
    """Where in the frame the produce lies, from 0 to 1 across and down."""
    weight_g: float | None = None
    frame: Picture | None = None
    """The picture that the crop was cut from. None if the crop is all of it."""

    def uncropped(self) -> View:
        return self if self.frame is None else View(_shrunk(self.frame), weight_g=self.weight_g)


def look_at(
    picture: Picture,
    empty_scale: Picture | None = None,
    *,
    lamp_off: Picture | None = None,
    weight_g: float | None = None,
) -> View:
    """Find the produce in a picture and crop to it, or keep the whole frame if that fails.

    `empty_scale` is the same camera's picture of the empty scale, and `lamp_off` is the same scene
    with the lamp off. Segmentation uses the lamp if it can.
    """
    if lamp_off is not None:
        lit = lit_by_lamp(picture, lamp_off)
        # Frames that hardly differ may mean a dead lamp, so they do not prove an empty scale.
        if lit.mean() >= MIN_PRODUCE_AREA:
            return _view_of(picture, lit, weight_g, is_exact=True)
    found = segment(picture, empty_scale)
    if found.mask is None:
        return View(_shrunk(picture), found.is_empty, weight_g=weight_g)
    return _view_of(picture, found.mask, weight_g)


def crop_produce(picture: Picture) -> Picture:
    """Return only the crop that `look_at` finds."""
    return look_at(picture).crop


def _view_of(picture: Picture, mask: Mask, weight_g: float | None, is_exact: bool = False) -> View:
    """Crop a square round the mask. `is_exact` means that the mask is at full resolution."""
    height, width = picture.shape[:2]
    box = np.array(cv2.boundingRect(mask.astype(np.uint8))) * ([width, height] * 2)
    left, top, across, down = box / (mask.shape[::-1] * 2)
    side = max(max(across, down) * (1 + 2 * _MARGIN), _MIN_CROP_SHARE * min(height, width))

    def span(centre: float, limit: int) -> slice:
        length = min(round(side), limit)
        start = min(max(round(centre - length / 2), 0), limit - length)
        return slice(start, start + length)

    x, y = float(left + across / 2), float(top + down / 2)
    square = span(y, height), span(x, width)
    crop = _shrunk(picture[square])
    return View(
        crop,
        mask=stretch_mask(mask[square], crop) if is_exact else None,
        frame_share=picture[square].size / picture.size,
        centre=(x / width, y / height),
        weight_g=weight_g,
        frame=picture,
    )


def _shrunk(picture: Picture) -> Picture:
    height, width = picture.shape[:2]
    scale = CROP_SIDE / max(height, width)
    if scale >= 1:
        return picture
    return resize(picture, max(1, round(width * scale)), max(1, round(height * scale)))
