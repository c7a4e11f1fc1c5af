"""Weighs the signs in a photo into probabilities, and into confidence in the best item."""

from dataclasses import dataclass

import numpy as np
from pydantic import BaseModel

from freshlane_vision.arrays import Floats
from freshlane_vision.recipes.fusion.knowledge import (
    Looks,
    Names,
    Signs,
    is_known,
    item_signs,
    stranger_signs,
)
from freshlane_vision.recipes.interface import Judgement, Likeness


class Calibration(BaseModel, frozen=True):
    """A few weights for one encoder, fitted across stores and rigs. Each model carries a copy."""

    logit_weights: dict[str, float]
    confidence_weights: dict[str, float]
    sure_above: float
    likeness: Likeness


@dataclass(frozen=True)
class FusionHead:
    names: Names
    looks: Looks
    calibration: Calibration

    @property
    def likeness(self) -> Likeness:
        return self.calibration.likeness

    def knows(self, item: int) -> bool:
        return bool(is_known(self.names, self.looks)[item])

    def judge(self, vector: Floats) -> Judgement:
        of_items = item_signs(self.names, self.looks, vector[None])
        of_strangers = stranger_signs(self.names, self.looks, vector[None])
        logits = logits_of(of_items, of_strangers, self.calibration.logit_weights)
        if not len(self.names.items):
            return Judgement(logits[0], confidence=0)
        odds = weighed(confidence_signs(of_items, logits), self.calibration.confidence_weights)
        return Judgement(logits[0], confidence=float(1 / (1 + np.exp(-odds[0]))))


def weighed(signs: Signs, weights: dict[str, float]) -> Floats:
    return np.asarray(
        sum(weights.get(name, 0) * values for name, values in signs.items()), np.float32
    )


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
    own = ("name", "taught", "taught_name", "scarcity", "ridge", "reach", "likeness")
    return {
        "constant": np.ones_like(lead),
        "lead": lead,
        "narrow_lead": np.minimum(lead, 1),
        "lead_over_none": np.clip(logits[rows, best] - logits[:, -1], -12, 12),
        **{name: of_items[name][rows, best] for name in own},
    }
