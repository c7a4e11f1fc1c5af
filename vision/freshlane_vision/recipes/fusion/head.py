"""Weighs the signs in a photo into probabilities, and into confidence in the best item."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from pydantic import BaseModel

from freshlane_vision.arrays import Floats
from freshlane_vision.recipes.fusion.knowledge import Names, Scorers, is_known
from freshlane_vision.recipes.fusion.prototypes import Prototypes
from freshlane_vision.recipes.fusion.signs import Signs, item_signs, stranger_signs
from freshlane_vision.recipes.interface import Prediction, SimilarityThresholds

_LARGEST_SIGN = 15


class Units(BaseModel, frozen=True):
    """A few tanh units over the signs, for what a weighted sum cannot say."""

    inputs: dict[str, list[float]] = {}
    biases: list[float] = []
    outputs: list[float] = []

    def __call__(self, signs: Signs) -> Floats | float:
        if not self.outputs:
            return 0
        hidden = np.tanh(sign_table(signs, list(self.inputs)) @ self._weights + self.biases)
        return np.asarray(hidden @ self.outputs, np.float32)

    @cached_property
    def _weights(self) -> Floats:
        return np.array(list(self.inputs.values()), np.float32)


class Calibration(BaseModel, frozen=True):
    """The weights for one encoder, fitted across stores and rigs. Each model carries a copy."""

    logit_weights: dict[str, float]
    confidence_weights: dict[str, float]
    confidence_units: Units = Units()
    sure_above: float
    earns_by_probability: bool = False
    """Below `sure_above`, confidence then follows the best item's probability. What holds it down
    otherwise is the fear of things not sold, which a store's own checks can measure."""
    likeness: SimilarityThresholds


@dataclass(frozen=True)
class FusionHead:
    names: Names
    looks: Scorers
    prototypes: Prototypes
    calibration: Calibration

    @property
    def similarity(self) -> SimilarityThresholds:
        return self.calibration.likeness

    def knows(self, item: int) -> bool:
        return bool(is_known(self.names, self.looks)[item])

    def predict(self, vector: Floats) -> Prediction:
        calibration = self.calibration
        of_items = item_signs(self.names, self.looks, self.prototypes, vector[None])
        of_strangers = stranger_signs(self.names, self.looks, vector[None])
        logits = logits_of(of_items, of_strangers, calibration.logit_weights)
        if not len(self.names.items):
            return Prediction(logits[0], confidence=0)
        signs = confidence_signs(of_items, logits)
        odds = weighed(signs, calibration.confidence_weights) + calibration.confidence_units(signs)
        prediction = Prediction(logits[0], confidence=float(1 / (1 + np.exp(-odds[0]))))
        if prediction.confidence >= calibration.sure_above or not calibration.earns_by_probability:
            return prediction
        best = min(float(prediction.probabilities[:-1].max()), 0.999)
        return Prediction(logits[0], calibration.sure_above * best)


def weighed(signs: Signs, weights: dict[str, float]) -> Floats:
    return np.asarray(
        sum(weights.get(name, 0) * values for name, values in signs.items()), np.float32
    )


def sign_table(signs: Signs, names: list[str]) -> Floats:
    """The signs along a last axis. One that does not apply is zero."""
    absent = np.zeros_like(signs["name"])
    table = np.stack([signs.get(name, absent) for name in names], axis=-1, dtype=np.float32)
    return table.clip(-_LARGEST_SIGN, _LARGEST_SIGN)


def logits_of(of_items: Signs, of_strangers: Signs, weights: dict[str, float]) -> Floats:
    """Shape (photos, items + 1). The last column is "none of these"."""
    none = np.logaddexp.reduce(weighed(of_strangers, weights), axis=1, keepdims=True)
    return np.hstack([weighed(of_items, weights), none])


def confidence_signs(of_items: Signs, logits: Floats) -> Signs:
    """Shape (photos,). A clear winner may still be unlike the item's own photos."""
    rows, best = np.arange(len(logits)), logits[:, :-1].argmax(axis=1)
    others = logits.copy()
    others[rows, best] = -np.inf
    lead = np.clip(logits[rows, best] - np.logaddexp.reduce(others, axis=1), -9, 9)
    match = of_items.get("match", np.zeros_like(of_items["name"]))
    rivals = match.copy()
    rivals[rows, best] = 0
    return {
        "constant": np.ones_like(lead),
        "lead": lead,
        "narrow_lead": np.minimum(lead, 1),
        "lead_over_none": np.clip(logits[rows, best] - logits[:, -1], -12, 12),
        **{name: values[rows, best] for name, values in of_items.items()},
        "match_lead": match[rows, best] - rivals.max(axis=1),
        "name_lag": of_items["name"].max(axis=1) - of_items["name"][rows, best],
    }
