"""Classifies by the nearest prototype in weighted L1 distance, with the paper's three decisions."""

import numpy as np
from numpy.typing import NDArray

from freshlane_vision.arrays import Floats
from freshlane_vision.models.parts import Model
from freshlane_vision.recipes.interface import Prediction, SimilarityThresholds
from freshlane_vision.recipes.veggievision.describer import HistogramDescriber, histograms_of
from freshlane_vision.recipes.veggievision.settings import Settings

SIMILARITY = SimilarityThresholds(similar=0.985, same=0.992)
SURE_ABOVE = 0.9

_DISTANCE_PER_LOGIT = 0.04
_FARTHEST = 2.0


class Prototypes:
    """The stored examples, as histograms."""

    def __init__(self, vectors: Floats, settings: Settings) -> None:
        self._weights = settings.weight_of
        histograms = histograms_of(vectors)
        self._histograms = {feature: histograms[feature] for feature in self._weights}
        self._present = {feature: one.any(axis=1) for feature, one in self._histograms.items()}

    def distances_from(self, vectors: Floats) -> Floats:
        """Return the weighted mean L1 distances, of shape (vectors, prototypes).

        A feature counts only where both photos have it.
        """
        queries = histograms_of(vectors)
        total = weights = np.zeros(1)
        for feature, known in self._histograms.items():
            both = np.outer(queries[feature].any(axis=1), self._present[feature])
            weight = self._weights[feature] * both
            total = total + weight * np.abs(queries[feature][:, None] - known).sum(axis=2)
            weights = weights + weight
        means = np.divide(total, weights, out=np.full_like(total, _FARTHEST), where=weights > 0)
        return np.asarray(means, np.float32)


class NearestNeighbour:
    """The head of `veggievision` models. It is `sure` when the nearest few agree and are near."""

    similarity = SIMILARITY

    def __init__(
        self, vectors: Floats, labels: NDArray[np.intp], item_count: int, settings: Settings
    ) -> None:
        self._prototypes = Prototypes(vectors, settings)
        self._labels = labels
        self._counts = np.bincount(labels, minlength=item_count)
        self._settings = settings

    def knows(self, item: int) -> bool:
        return bool(self._counts[item])

    def predict(self, vector: Floats) -> Prediction:
        settings = self._settings
        if not len(self._labels):
            return Prediction(np.append(np.full(len(self._counts), -20), 0).astype(np.float32), 0)
        distances = self._prototypes.distances_from(vector[None])[0]
        by_item = np.full(len(self._counts), _FARTHEST, np.float32)
        np.minimum.at(by_item, self._labels, distances)
        nearest = np.argsort(distances, kind="stable")[
            : 2 if settings.forced else settings.neighbours
        ]
        agree = self._labels[nearest] == self._labels[nearest[0]]
        limit = _FARTHEST if settings.forced and agree.all() else settings.threshold

        logits = -by_item / _DISTANCE_PER_LOGIT
        # "None of these" passes one half just as the nearest prototype passes the threshold.
        none = np.logaddexp.reduce(logits) + (distances.min() - limit) / _DISTANCE_PER_LOGIT
        margin = 1 - float(distances[nearest].max()) / limit
        # The paper has no probability. This one orders the answers, so that a store can tighten.
        confidence = SURE_ABOVE + margin * (1 - SURE_ABOVE) if agree.all() and margin >= 0 else 0
        return Prediction(np.append(logits, none).astype(np.float32), confidence)


def load_head(model: Model) -> NearestNeighbour:
    vectors = model.part("prototypes").floats()["vectors"]
    labels = model.part("labels").arrays()["labels"].astype(np.intp)
    return NearestNeighbour(vectors, labels, len(model.manifest.items), _settings_of(model))


def load_describer(model: Model) -> HistogramDescriber:
    return HistogramDescriber(_settings_of(model).window)


def _settings_of(model: Model) -> Settings:
    return Settings.model_validate(model.manifest.settings["options"])
