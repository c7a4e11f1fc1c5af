"""Trains a `veggievision` model, which only selects and stores prototypes."""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from freshlane_vision.arrays import Floats
from freshlane_vision.items import Item
from freshlane_vision.models.parts import Model, Part
from freshlane_vision.recipes.interface import Fitted, TrainingSet
from freshlane_vision.recipes.veggievision.describer import LENGTHS, VERSION, HistogramDescriber
from freshlane_vision.recipes.veggievision.inference import SIMILARITY, SURE_ABOVE, Prototypes
from freshlane_vision.recipes.veggievision.settings import Settings


class VeggieVision:
    """The `veggievision` recipe."""

    name = "veggievision"
    second_look = None
    reads_names = False
    vector_length = sum(LENGTHS.values())
    similarity = SIMILARITY
    sure_above = SURE_ABOVE

    def __init__(self, options: Mapping[str, str]) -> None:
        self._settings = Settings.read(self.name, options)
        describer = HistogramDescriber(self._settings.window)
        self.descriptor, self.describe = describer.descriptor, describer.describe

    def prepare(self) -> None:
        """Do nothing, since this recipe needs no download."""

    def fit(self, items: Sequence[Item], training: TrainingSet, last: Model | None) -> Fitted:
        vectors, labels = training.vectors, training.labels
        kept = np.ones(len(labels), bool)
        if self._settings.selection:
            for item in np.unique(labels):
                kept[labels == item] = self._selected(vectors[labels == item])
        return Fitted(
            settings={"version": VERSION, "options": self._settings.model_dump()},
            parts={
                "prototypes": Part.of_quantized(vectors=vectors[kept]),
                "labels": Part.of_arrays(labels=labels[kept].astype(np.int32)),
            },
        )

    def _selected(self, vectors: Floats) -> NDArray[np.bool_]:
        """Return which of an item's examples to keep: those not close to one already kept."""
        distances = Prototypes(vectors, self._settings).distances_from(vectors)
        kept = np.zeros(len(vectors), bool)
        for index, row in enumerate(distances):
            kept[index] = np.all(row[kept] > self._settings.selection)
        return kept
