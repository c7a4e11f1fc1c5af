"""Cuts the produce out of a picture of a counter. When in doubt, it keeps the whole frame."""

from dataclasses import dataclass

import cv2
import numpy as np

from freshlane_vision.arrays import Floats, Mask, Picture

CROP_SIDE = 384
CROP_VERSION = 1
"""Raise this when decoding or cropping changes, so that cached vectors are made again."""

_GRID = 80
_IS_BORDER = np.pad(np.zeros((_GRID - 10, _GRID - 10), bool), 5, constant_values=True)
_X, _Y = np.meshgrid(*[np.linspace(-1, 1, _GRID, dtype=np.float32)] * 2)
_SURFACE_TERMS = np.stack([np.ones_like(_X), _X, _Y, _X * _Y, _X**2, _Y**2], axis=-1)
# Shadows change lightness a lot and colour little, so lightness counts for less.
_LAB_WEIGHTS = np.array([0.25, 1, 1], np.float32)
_COUNTER_TOLERANCE = 4.0
_MAX_DRIFT = 15.0
_EMPTY_CONTRAST = 3.5
_PRODUCE_CONTRAST = 8.0
_SHARE_OF_PEAK = 0.3
_MIN_PATCH_STRENGTH = 0.08
_MIN_PLAIN_BORDER = 0.7
_MIN_PRODUCE_AREA = 0.004
_MARGIN = 0.15
_MIN_CROP_SHARE = 0.35
_LAMP_GAIN = 25
_BAG_GLOW = 70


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


def look_at(
    picture: Picture,
    empty_scale: Picture | None = None,
    *,
    lamp_off: Picture | None = None,
    weight_g: float | None = None,
) -> View:
    """Find the produce in a picture and crop to it, or keep the whole frame if that fails.

    `empty_scale` is the same camera's picture of the empty scale, and `lamp_off` is the same scene
    with the lamp off. Segmentation uses the lamp if it can, then the empty scale, then a smooth
    background fitted to the picture's border.
    """
    if lamp_off is not None:
        lit = lit_by_lamp(picture, lamp_off)
        # Frames that hardly differ may mean a dead lamp, so they do not prove an empty scale.
        if lit.mean() >= _MIN_PRODUCE_AREA:
            return _view_of(picture, lit, weight_g, is_exact=True)
    colours = _coarse_colours(picture)
    contrast = None
    if empty_scale is not None:
        contrast = _contrast_with_empty_scale(colours, _coarse_colours(empty_scale))
    if contrast is None:
        contrast = _contrast_with_counter(colours)
    if contrast is None or (mask := _produce_mask(contrast)) is None:
        is_empty = contrast is not None and np.quantile(contrast, 0.998) < _EMPTY_CONTRAST
        return View(_shrunk(picture), bool(is_empty), weight_g=weight_g)
    return _view_of(picture, mask, weight_g)


def crop_produce(picture: Picture) -> Picture:
    """Return only the crop that `look_at` finds."""
    return look_at(picture).crop


def lit_by_lamp(lamp_on: Picture, lamp_off: Picture) -> Mask:
    """Return the mask of the produce from a lit and an unlit frame, as VeggieVision does.

    Produce is near the lamp, which brightens it. A bag is brightened too, but it is left out
    because the room's light shines through it when the lamp is off.
    """
    height, width = lamp_on.shape[:2]
    lit, dark = (
        cv2.cvtColor(frame, cv2.COLOR_RGB2GRAY).astype(np.int16)
        for frame in (lamp_on, resize(lamp_off, width, height))
    )
    produce = ((lit - dark > _LAMP_GAIN) & (dark < _BAG_GLOW)).astype(np.uint8)
    return np.asarray(cv2.morphologyEx(produce, cv2.MORPH_OPEN, np.ones((3, 3))), bool)


def mask_on_counter(crop: Picture) -> Mask | None:
    """Return the mask of what stands out from the counter, or None if either cannot be seen."""
    contrast = _contrast_with_counter(_coarse_colours(crop))
    mask = None if contrast is None else _produce_mask(contrast)
    return None if mask is None else stretch_mask(mask, crop)


def stretch_mask(mask: Mask, picture: Picture) -> Mask:
    """Resize a mask to a picture's size."""
    return resize(mask.astype(np.uint8) * 255, picture.shape[1], picture.shape[0]) > 127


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
    )


def resize(picture: Picture, width: int, height: int) -> Picture:
    shrinks = width * height < picture.shape[0] * picture.shape[1]
    method = cv2.INTER_AREA if shrinks else cv2.INTER_LINEAR
    return np.asarray(cv2.resize(picture, (width, height), interpolation=method), np.uint8)


def _shrunk(picture: Picture) -> Picture:
    height, width = picture.shape[:2]
    scale = CROP_SIDE / max(height, width)
    if scale >= 1:
        return picture
    return resize(picture, max(1, round(width * scale)), max(1, round(height * scale)))


def _coarse_colours(picture: Picture) -> Floats:
    """Return the picture in weighted Lab colours, of shape (_GRID, _GRID, 3)."""
    lab = cv2.cvtColor(resize(picture, _GRID, _GRID), cv2.COLOR_RGB2LAB)
    return np.asarray(lab * _LAB_WEIGHTS, np.float32)


def _contrast_with_empty_scale(colours: Floats, empty: Floats) -> Floats | None:
    """Return each cell's colour distance from the empty scale.

    Returns None if too little of the scale shows, because it is covered or the camera has moved.
    """
    difference = colours - empty
    # Exposure and white balance shift the whole frame.
    drift = np.median(difference[_IS_BORDER], axis=0)
    if np.linalg.norm(drift) > _MAX_DRIFT:
        return None
    return _if_border_is_clear(np.linalg.norm(difference - drift, axis=-1))


def _contrast_with_counter(colours: Floats) -> Floats | None:
    """Return each cell's colour distance from a quadratic surface fitted to the border.

    Returns None if the border is not a plain counter.
    """
    edge, terms = colours[_IS_BORDER], _SURFACE_TERMS[_IS_BORDER]
    expected = np.median(edge, axis=0)
    for _ in range(3):
        # Produce may touch the border, so each fit leaves out what the last one explained worst.
        counter = np.linalg.norm(edge - expected, axis=-1).argsort()[
            : int(len(edge) * _MIN_PLAIN_BORDER)
        ]
        surface = np.linalg.lstsq(terms[counter], edge[counter], rcond=None)[0]
        expected = terms @ surface
    return _if_border_is_clear(np.linalg.norm(colours - _SURFACE_TERMS @ surface, axis=-1))


def _if_border_is_clear(contrast: Floats) -> Floats | None:
    is_clear = np.mean(contrast[_IS_BORDER] < _COUNTER_TOLERANCE) >= _MIN_PLAIN_BORDER
    return contrast if is_clear else None


def _produce_mask(contrast: Floats) -> Mask | None:
    """Threshold the contrast and drop weak patches. Return None if too little remains."""
    threshold = max(_PRODUCE_CONTRAST, _SHARE_OF_PEAK * float(np.quantile(contrast, 0.995)))
    stands_out = (contrast > threshold).astype(np.uint8)
    _, patches = cv2.connectedComponents(
        cv2.morphologyEx(stands_out, cv2.MORPH_OPEN, np.ones((3, 3)))
    )
    # A dark corner or a crumb stands out too, but far less than the produce does.
    strength = np.bincount(patches.ravel(), contrast.ravel() ** 2)
    strength[0] = 0
    mask: Mask = (strength > _MIN_PATCH_STRENGTH * strength.max())[patches]
    return mask if mask.mean() >= _MIN_PRODUCE_AREA else None
