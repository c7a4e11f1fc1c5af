"""Joins all the descriptors in one vector, so that learners can change without describing again."""

from dataclasses import dataclass

import numpy as np

from freshlane_vision.arrays import Floats, unit
from freshlane_vision.imaging.cropping import View
from freshlane_vision.recipes.rocha import statistics
from freshlane_vision.recipes.rocha.appearance import VOCABULARY_SIZE, codings_of, patches_of
from freshlane_vision.recipes.rocha.background import foreground
from freshlane_vision.recipes.rocha.settings import Background

VERSION = 1

_STATISTICS = {"gch": 64, "ccv": 64, "bic": 128, "unser": 39}
_PARTS = {"parts-similarity": VOCABULARY_SIZE, "parts-presence": VOCABULARY_SIZE}
_PART_WEIGHT = VOCABULARY_SIZE**-0.5
# The square root of each measure over this is of the order of a histogram's.
_MEASURE_SCALES = np.array([1000, 1500, 2, 0.02, 20_000, 20_000, 30])


@dataclass(frozen=True)
class RochaDescriber:
    """The describer of `rocha`. With no vocabulary, it leaves out the appearance descriptor."""

    background: Background
    vocabulary: Floats | None

    @property
    def descriptor(self) -> str:
        return f"rocha-v{VERSION}-{self.background}" + ("" if self.vocabulary is None else "-parts")

    @property
    def vector_length(self) -> int:
        return sum((_STATISTICS if self.vocabulary is None else _STATISTICS | _PARTS).values())

    def describe(self, view: View) -> Floats:
        crop = view.crop
        has_mask = view.mask is not None and view.mask.any()
        mask = (
            view.mask if view.mask is not None and has_mask else foreground(crop, self.background)
        )
        greys = statistics.sums_and_differences(crop, mask)
        measures = np.array(list(statistics.unser_measures(*greys).values())) / _MEASURE_SCALES
        values = np.concatenate(
            [
                statistics.global_colour_histogram(crop, mask),
                statistics.colour_coherence(crop, mask),
                statistics.border_interior(crop, mask),
                statistics.unser_histogram(*greys),
                measures,
            ]
        )
        # Square roots keep a histogram's fullest bins from drowning the others.
        blocks = [np.sign(values) * np.sqrt(np.abs(values))]
        if self.vocabulary is not None:
            codings = codings_of(patches_of(crop, mask), self.vocabulary)
            blocks += [_PART_WEIGHT * coding for coding in codings]
        return unit(np.concatenate(blocks))


def features_of(vectors: Floats, descriptor: str) -> Floats:
    """Extract one descriptor, or several joined by `+`, at a scale independent of the others."""
    lengths = _STATISTICS | _PARTS
    blocks = np.split(vectors, np.cumsum(list(lengths.values()))[:-1], axis=-1)
    by_name = dict(zip(lengths, blocks, strict=True))
    # The roots of the GCH had length 1 before the whole vector was scaled.
    scale = np.maximum(np.linalg.norm(by_name["gch"], axis=-1, keepdims=True), 1e-6)
    joined = np.concatenate([by_name[name] for name in descriptor.split("+")], axis=-1)
    return np.asarray(joined / scale, np.float32)
