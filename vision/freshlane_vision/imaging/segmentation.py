"""Finds which parts of a picture of a counter are produce."""

from dataclasses import dataclass

import cv2
import numpy as np

from freshlane_vision.arrays import Floats, Mask, Picture
from freshlane_vision.imaging.resizing import resize, stretch_mask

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
MIN_PRODUCE_AREA = 0.004
_MAX_GREY_CHROMA = 10
_MIN_GREY_BORDER = 0.5
_MIN_PRODUCE_CHROMA = 15
_MIN_COLOURFUL_AREA = 0.01
_LAMP_GAIN = 25
_BAG_GLOW = 70


@dataclass(frozen=True)
class Segmentation:
    """Where the produce lies in a picture."""

    mask: Mask | None
    """Of shape (80, 80), whatever the picture's. None if nothing stands out."""
    is_empty: bool = False
    """Whether the background is in view, and clearly has nothing on it."""


def segment(picture: Picture, empty_scale: Picture | None = None) -> Segmentation:
    """Find the produce by the first of three backgrounds that fits the picture's border.

    They are the picture of the empty scale, a plain counter, and anything grey. The last is for
    steel and glass, whose glare and patterns change in lightness but have no colour.
    """
    colours = _coarse_colours(picture)
    if empty_scale is not None:
        change = _change_from_empty_scale(colours, _coarse_colours(empty_scale))
        if change is not None:
            # Glare moves when produce is put down, so a change of colour is the better guide.
            by_colour = _colourful_mask(change[..., 1:])
            by_contrast = _by_contrast(np.linalg.norm(change, axis=-1))
            return by_contrast if by_colour is None else Segmentation(by_colour)
    contrast = _contrast_with_counter(colours)
    return Segmentation(_mask_on_grey(colours)) if contrast is None else _by_contrast(contrast)


def shows_the_scale(picture: Picture, empty_scale: Picture) -> bool:
    """Return whether most of the picture's border matches that of the empty scale."""
    colours, empty = _coarse_colours(picture), _coarse_colours(empty_scale)
    return _change_from_empty_scale(colours, empty) is not None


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


def _coarse_colours(picture: Picture) -> Floats:
    """Return the picture in weighted Lab colours, of shape (_GRID, _GRID, 3)."""
    lab = cv2.cvtColor(resize(picture, _GRID, _GRID), cv2.COLOR_RGB2LAB)
    return np.asarray(lab * _LAB_WEIGHTS, np.float32)


def _by_contrast(contrast: Floats) -> Segmentation:
    is_empty = bool(np.quantile(contrast, 0.998) < _EMPTY_CONTRAST)
    return Segmentation(_produce_mask(contrast), is_empty)


def _change_from_empty_scale(colours: Floats, empty: Floats) -> Floats | None:
    """Return each cell's difference in colour from the empty scale.

    Returns None if too little of the scale shows, because it is covered or the camera has moved.
    """
    difference = colours - empty
    # Exposure and white balance shift the whole frame.
    drift = np.median(difference[_IS_BORDER], axis=0)
    if np.linalg.norm(drift) > _MAX_DRIFT:
        return None
    change: Floats = difference - drift
    return change if _is_border_clear(np.linalg.norm(change, axis=-1)) else None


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
    contrast: Floats = np.linalg.norm(colours - _SURFACE_TERMS @ surface, axis=-1)
    return contrast if _is_border_clear(contrast) else None


def _mask_on_grey(colours: Floats) -> Mask | None:
    """Return the mask of what is colourful, or None if the border is not mostly grey."""
    chroma = colours[..., 1:] - 128
    is_grey = _IS_BORDER & (np.linalg.norm(chroma, axis=-1) < _MAX_GREY_CHROMA)
    if is_grey.sum() < _MIN_GREY_BORDER * _IS_BORDER.sum():
        return None
    return _colourful_mask(chroma - np.median(chroma[is_grey], axis=0))


def _colourful_mask(chroma: Floats) -> Mask | None:
    """Return the mask of what is colourful, given each cell's a and b less the background's.

    Pale produce has too little colour to be found in this way, so a faint or small patch counts for
    nothing: it may be a sticker beside a bag of garlic.
    """
    contrast = np.linalg.norm(chroma, axis=-1)
    is_colourful = np.mean(contrast > _MIN_PRODUCE_CHROMA) >= _MIN_COLOURFUL_AREA
    return _produce_mask(contrast) if is_colourful else None


def _is_border_clear(contrast: Floats) -> bool:
    return bool(np.mean(contrast[_IS_BORDER] < _COUNTER_TOLERANCE) >= _MIN_PLAIN_BORDER)


def _produce_mask(contrast: Floats) -> Mask | None:
    """Threshold the contrast and drop weak patches. Return None if too little remains."""
    threshold = max(_PRODUCE_CONTRAST, _SHARE_OF_PEAK * float(np.quantile(contrast, 0.995)))
    stands_out = (contrast > threshold).astype(np.uint8)
    opened = cv2.morphologyEx(stands_out, cv2.MORPH_OPEN, np.ones((3, 3)))
    patches = np.asarray(cv2.connectedComponents(opened)[1], np.int32)
    # A dark corner or a crumb stands out too, but far less than the produce does.
    strength = np.bincount(patches.ravel(), contrast.ravel() ** 2)
    strength[0] = 0
    mask: Mask = (strength > _MIN_PATCH_STRENGTH * strength.max())[patches]
    return mask if mask.mean() >= MIN_PRODUCE_AREA else None
