"""The colour and texture descriptors, over the produce's own pixels."""

import cv2
import numpy as np
from numpy.typing import NDArray

from freshlane_vision.arrays import Floats, Mask, Picture
from freshlane_vision.imaging.histograms import normalized_histogram

UNSER_BINS = 16

# The paper leaves these open. CCV's colours are 8 hues, closest where produce's are, by 2
# saturations by 2 brightnesses. Unser's displacement is one pixel, across and down.
_HUES = (np.digitize(np.arange(256), [6, 14, 22, 30, 40, 55, 128, 235]) % 8).astype(np.uint8)
_COHERENT_SHARE = 0.005


def global_colour_histogram(picture: Picture, mask: Mask) -> Floats:
    """Return the GCH: a histogram of 4 x 4 x 4 RGB colours."""
    return normalized_histogram(_colours(picture)[mask], 64)


def border_interior(picture: Picture, mask: Mask) -> Floats:
    """Return the BIC histogram: 64 colours of border pixels, then 64 of interior ones.

    A pixel is interior if its four neighbours have its colour.
    """
    colours = _colours(picture)
    around = np.pad(colours, 1, "edge")
    neighbours = (around[:-2, 1:-1], around[2:, 1:-1], around[1:-1, :-2], around[1:-1, 2:])
    interior = np.logical_and.reduce([one == colours for one in neighbours])
    return normalized_histogram(colours[mask] + 64 * interior[mask], 128)


def colour_coherence(picture: Picture, mask: Mask) -> Floats:
    """Return the CCV: 32 colours of pixels in large uniform regions, then 32 of the rest."""
    hsv = np.asarray(cv2.cvtColor(cv2.blur(picture, (3, 3)), cv2.COLOR_RGB2HSV_FULL), np.uint8)
    colours = _HUES[hsv[..., 0]] * 4 + (hsv[..., 1] >> 7) * 2 + (hsv[..., 2] >> 7)
    counts = np.bincount(colours[mask], minlength=32)
    least = _COHERENT_SHARE * mask.size
    coherent = np.zeros(32)
    for colour in np.flatnonzero(counts >= least):
        regions = cv2.connectedComponentsWithStats(((colours == colour) & mask).view(np.uint8))[2]
        areas = regions[1:, cv2.CC_STAT_AREA]
        coherent[colour] = areas[areas >= least].sum()
    return np.asarray(np.r_[coherent, counts - coherent] / counts.sum(), np.float32)


def sums_and_differences(picture: Picture, mask: Mask) -> tuple[Floats, Floats]:
    """Return histograms of neighbouring greys' sums (0 to 510) and differences (0 to 255)."""
    grey = cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY).astype(np.int16)
    down, across = mask[1:] & mask[:-1], mask[:, 1:] & mask[:, :-1]
    first = np.r_[grey[1:][down], grey[:, 1:][across]]
    second = np.r_[grey[:-1][down], grey[:, :-1][across]]
    return normalized_histogram(first + second, 511), normalized_histogram(
        np.abs(first - second), 256
    )


def unser_histogram(sums: Floats, differences: Floats) -> Floats:
    """Reduce those histograms to 32 bins. Most differences are small, so their bins widen."""
    wide = np.minimum(2 * np.log2(1 + np.arange(256)), UNSER_BINS - 1).astype(np.intp)
    halves = [
        np.bincount(np.arange(511) * UNSER_BINS // 511, sums),
        np.bincount(wide, differences),
    ]
    return np.asarray(np.concatenate(halves) / 2, np.float32)


def unser_measures(sums: Floats, differences: Floats) -> dict[str, float]:
    """Return Unser's seven global texture measures, as in the paper's Table 1."""
    i, j = np.arange(len(sums)), np.arange(len(differences))
    mean = i @ sums / 2
    contrast, scatter = j**2 @ differences, (i - 2 * mean) ** 2 @ sums
    both = np.r_[sums[sums > 0], differences[differences > 0]]
    return {
        "mean": mean,
        "contrast": contrast,
        "homogeneity": differences @ (1 / (1 + j**2)),
        "energy": float((sums @ sums) * (differences @ differences)),
        "variance": (scatter + contrast) / 2,
        "correlation": (scatter - contrast) / 2,
        "entropy": -both @ np.log(both),
    }


def _colours(picture: Picture) -> NDArray[np.uint8]:
    red, green, blue = cv2.split(picture >> 6)
    return np.asarray(red * 16 + green * 4 + blue, np.uint8)
