"""Checks the int8 graph against golden float vectors, since int8 results differ between CPUs."""

import logging
from collections.abc import Callable, Collection

import numpy as np

from freshlane_vision.arrays import Picture
from freshlane_vision.encoders.runtime import Graph
from freshlane_vision.errors import ModelError
from freshlane_vision.models.parts import Part

logger = logging.getLogger(__name__)

FLOAT_GRAPH = "encoder-float"
INT8_GRAPH = "encoder-int8"
GOLDEN = "encoder-golden"

_MIN_COSINE = 0.96
_PICTURES = 3


def golden_part(exact: Graph) -> Part:
    """Return a part with a few synthetic pictures, and their vectors from the float graph."""
    pictures = np.array(
        [_synthetic_picture(exact.input_shape[0], seed) for seed in range(_PICTURES)]
    )
    return Part.of_arrays(pictures=pictures, vectors=np.array([exact.run(p) for p in pictures]))


def checked_graph(names: Collection[str], part: Callable[[str], Part]) -> Graph:
    """Load the int8 graph if it reproduces the golden vectors on this CPU, else the float one.

    `part` fetches one of the parts in `names`. The float graph is fetched only if it is needed.
    """
    golden = part(GOLDEN).arrays()
    for name in (one for one in (INT8_GRAPH, FLOAT_GRAPH) if one in names):
        graph = Graph(part(name).content)
        vectors = np.array([graph.run(picture) for picture in golden["pictures"]])
        cosine = np.sum(vectors * golden["vectors"], axis=-1).mean(axis=0).min()
        if cosine >= _MIN_COSINE:
            return graph
        logger.warning("%s is inexact on this CPU (cosine %.3f), so it is not used.", name, cosine)
    raise ModelError("its encoder gives wrong vectors on this CPU")


def _synthetic_picture(side: int, seed: int) -> Picture:
    """Draw shaded, speckled discs, which exercise the network much as produce does."""
    rng = np.random.default_rng(seed)
    y, x = np.mgrid[:side, :side] / side
    picture = np.full((side, side, 3), 180.0)
    colour = rng.uniform(30, 255, 3)
    for left, top, radius in rng.uniform((0, 0, 0.12), (1, 1, 0.25), (12, 3)):
        height = 1 - (np.hypot(x - left, y - top) / radius) ** 2
        disc = height > 0
        picture[disc] = (0.4 + 0.6 * height[disc, None] ** 0.5) * (colour + rng.normal(0, 15, 3))
    picture += rng.normal(0, 6, (side, side, 1))
    return np.asarray(picture.clip(0, 255), np.uint8)
