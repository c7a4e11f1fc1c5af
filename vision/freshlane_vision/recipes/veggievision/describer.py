"""Computes the paper's extended histogram. A vector holds its square roots, to suit cosines."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import ArrayLike

from freshlane_vision.arrays import Floats, Mask, unit
from freshlane_vision.imaging.cropping import View
from freshlane_vision.imaging.histograms import (
    HUE_BINS,
    LEVEL_BINS,
    TEXTURE_BINS,
    colour_histograms,
    texture_histograms,
)
from freshlane_vision.imaging.segmentation import mask_on_counter
from freshlane_vision.recipes.veggievision.settings import Feature

VERSION = 1
CUE_BINS = 12
LENGTHS: dict[Feature, int] = {
    "hue": HUE_BINS,
    "saturation": LEVEL_BINS,
    "intensity": LEVEL_BINS,
    "texture-a": 2 * TEXTURE_BINS,
    "texture-b": TEXTURE_BINS,
    "size": CUE_BINS,
    "shape": CUE_BINS,
    "density": CUE_BINS,
}

# The cues seldom tell two photos of one heap apart, so they count for little in a cosine.
_CUE_WEIGHT = 0.1
_SMALLEST_PIECE = 0.05


@dataclass(frozen=True)
class HistogramDescriber:
    """The describer of `veggievision`. It uses the central `window` share of each side."""

    window: float

    @property
    def descriptor(self) -> str:
        return f"veggievision{VERSION}-{self.window:g}"

    def describe(self, view: View) -> Floats:
        mask = mask_on_counter(view.crop) if view.mask is None else view.mask
        rows, columns = (
            slice(cut := round(side * (1 - self.window) / 2), max(side - cut, cut + 1))
            for side in view.crop.shape[:2]
        )
        picture = np.ascontiguousarray(view.crop[rows, columns])
        within = (
            None if mask is None or not mask[rows, columns].any() else mask[rows, columns].copy()
        )
        histograms = colour_histograms(picture, within)[:3] + texture_histograms(picture, within)
        cues = [_CUE_WEIGHT * cue for cue in size_shape_and_density(view, mask)]
        return unit(np.sqrt(np.concatenate(histograms + cues)))


def histograms_of(vectors: Floats) -> dict[Feature, Floats]:
    """Split vectors into their histograms. Each sums to 1, or to 0 if its cue was unavailable."""
    blocks = np.split(vectors**2, np.cumsum(list(LENGTHS.values()))[:-1], axis=-1)
    return {
        feature: block / np.maximum(block.sum(axis=-1, keepdims=True), 1e-12)
        for feature, block in zip(LENGTHS, blocks, strict=True)
    }


def size_shape_and_density(view: View, mask: Mask | None) -> list[Floats]:
    """Return the size, shape and density histograms. Each is all zero if it cannot be measured.

    They are taken over the separate pieces, so they do not depend on how many there are.
    """
    absent = np.zeros(CUE_BINS, np.float32)
    if mask is None or not mask.any():
        return [absent] * 3
    count, pieces, stats, _ = cv2.connectedComponentsWithStats(mask.astype(np.uint8))
    areas = stats[:, cv2.CC_STAT_AREA]
    kept = [n for n in range(1, count) if areas[n] >= _SMALLEST_PIECE * areas[1:].max()]
    elongations = [_elongation(pieces == n) for n in kept]
    shape = _soft_histogram(np.log2(elongations) / 3, areas[kept])
    if view.frame_share is None:
        return [absent, shape, absent]
    # As shares of the frame, which a fixed camera makes a measure of true area.
    sizes = areas[kept] * view.frame_share / mask.size
    size = _soft_histogram(1 + np.log2(sizes) / 9, areas[kept])
    if not view.weight_g or view.weight_g < 0:
        return [size, shape, absent]
    return [size, shape, _soft_histogram([(np.log2(view.weight_g / sizes.sum()) - 8) / 7], [1])]


def _elongation(piece: Mask) -> float:
    """Return a piece's length over its width, from its second moments."""
    moments = cv2.moments(piece.astype(np.uint8), binaryImage=True)
    covariance = [[moments["mu20"], moments["mu11"]], [moments["mu11"], moments["mu02"]]]
    narrow, long = np.linalg.eigvalsh(covariance) + 1e-6
    return float(np.sqrt(long / narrow))


def _soft_histogram(positions: ArrayLike, weights: ArrayLike) -> Floats:
    """Return a histogram of positions from 0 to 1, each shared between its two nearest bins."""
    places = np.clip(positions, 0, 1)[:, None] * (CUE_BINS - 1)
    histogram = np.asarray(weights) @ np.maximum(1 - np.abs(places - np.arange(CUE_BINS)), 0)
    return np.asarray(histogram / histogram.sum(), np.float32)
