"""Turns a crop into one vector, which joins three blocks.

They are the encoder's embedding, its detail (the mean token of a middle block), and colour and
texture histograms. The first two each have the encoder's width.
"""

from dataclasses import dataclass

import numpy as np

from freshlane_vision.arrays import Floats, unit
from freshlane_vision.encoders.runtime import Graph
from freshlane_vision.imaging.cropping import View
from freshlane_vision.imaging.histograms import colour_histograms, texture_histograms
from freshlane_vision.imaging.resizing import resize

# Stored vectors and models depend on all that `describe` does. A change needs a new version, and
# this one kept for the models that were trained with it.
VERSION = 1
HISTOGRAM_LENGTH = 240

_DETAIL_WEIGHT = 0.6
_HISTOGRAM_WEIGHT = 0.25
_HISTOGRAM_WEIGHT_IN_APPEARANCE = 0.55


@dataclass(frozen=True)
class FusionDescriber:
    """The describer of `fusion` and `light` models."""

    descriptor: str
    graph: Graph

    def describe(self, view: View) -> Floats:
        """Return the crop's unit vector, of shape (2 * width + HISTOGRAM_LENGTH,)."""
        side = self.graph.input_shape[0]
        square = resize(view.crop, side, side)
        embedding, detail = self.graph.run(square)
        # Square roots keep a histogram's fullest bins from drowning the others.
        histograms = np.sqrt(np.concatenate(colour_histograms(square) + texture_histograms(square)))
        parts = [embedding, _DETAIL_WEIGHT * detail, _HISTOGRAM_WEIGHT * unit(histograms)]
        return unit(np.concatenate(parts))


def embedding_of(vectors: Floats) -> Floats:
    """Return the embedding block, of shape (..., width), which can be compared with text."""
    return unit(vectors[..., : _width(vectors)])


def appearance_of(vectors: Floats) -> Floats:
    """Return the detail and histogram blocks as a unit vector: the photo's colour and texture.

    These tell one crate of an item from another, whereas the embedding tells kinds apart.
    """
    detail, histograms = np.split(vectors[..., _width(vectors) :], [-HISTOGRAM_LENGTH], axis=-1)
    return unit(
        np.concatenate([unit(detail), _HISTOGRAM_WEIGHT_IN_APPEARANCE * unit(histograms)], axis=-1)
    )


def _width(vectors: Floats) -> int:
    return int(vectors.shape[-1] - HISTOGRAM_LENGTH) // 2
