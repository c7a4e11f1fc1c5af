"""The second look: a slower encoder's opinion of a crop, for when the first look is in doubt."""

import logging
import math
import threading
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Self

import numpy as np

from freshlane_vision.arrays import Floats, sigmoid
from freshlane_vision.errors import ModelError
from freshlane_vision.imaging.cropping import View
from freshlane_vision.models.manifest import Manifest
from freshlane_vision.models.parts import Model
from freshlane_vision.models.second_look import second_look_of
from freshlane_vision.recipes import load_describer, load_head
from freshlane_vision.recipes.interface import Describer, Prediction

logger = logging.getLogger(__name__)

DescriberSource = Callable[[Manifest], Describer | None]
"""Given a second look's manifest, returns its loaded encoder, or None to go without."""


@dataclass(frozen=True)
class Rule:
    """When a second look is taken, and how it counts. `benchmarks.tune_second_look` chose these."""

    doubt_below: float = 0.9
    """The first look is in doubt below this confidence."""
    weight: float = 0.6
    """The second look's share in the mean of the two."""

    def joint_confidence(self, first: float, second: float) -> float:
        """Return the confidence of two looks that agree. A zero from either is a veto."""
        if not (first and second):
            return 0
        first, second = (math.log(one / max(1 - one, 1e-9)) for one in (first, second))
        return sigmoid((1 - self.weight) * first + self.weight * second)


class SecondLook:
    """The second look's head, and the rule that joins its prediction to the first look's."""

    def __init__(self, model: Model, manifest: Manifest) -> None:
        self.manifest, self.rule = manifest, Rule()
        self._head = load_head(Model(manifest, model.fetch))
        positions = {item.id: index for index, item in enumerate(model.manifest.items)}
        # Where each of its logits lies among the first look's. The last is "none of these".
        self._positions = np.array([*(positions[item.id] for item in manifest.items), -1])

    @classmethod
    def from_model(cls, model: Model) -> Self | None:
        manifest = second_look_of(model.manifest)
        return cls(model, manifest) if manifest else None

    def is_needed(self, first: Prediction) -> bool:
        """Return whether the first look is in doubt."""
        return first.confidence < self.rule.doubt_below or not first.familiar

    def combine(self, first: Prediction, vector: Floats) -> Prediction:
        """Return the weighted mean of both looks' logits, given the slower encoder's vector.

        An item that this look has not learned keeps its probability. The result is confident only
        if each look, by itself, chose the same item.
        """
        second, shared = self._head.predict(vector), first.logits[self._positions]
        mean = (1 - self.rule.weight) * shared + self.rule.weight * second.logits
        logits = first.logits.copy()
        logits[self._positions] = mean + np.logaddexp.reduce(shared) - np.logaddexp.reduce(mean)
        best, confidence = Prediction(logits, 0).best, 0.0
        if best == first.best and best not in self._positions:
            confidence = first.confidence
        elif best == first.best == self._positions[second.best]:
            confidence = self.rule.joint_confidence(first.confidence, second.confidence)
        return Prediction(logits, confidence)


class LazyVector:
    """A crop's vector, made when it is first asked for. It is safe to share between threads."""

    def __init__(self, view: View) -> None:
        self._view = view
        self._lock = threading.Lock()
        self._by_descriptor: dict[str, Floats] = {}

    def by(self, describer: Describer) -> Floats:
        with self._lock:
            if describer.descriptor not in self._by_descriptor:
                self._by_descriptor[describer.descriptor] = describer.describe(self._view)
            return self._by_descriptor[describer.descriptor]


def loading_on_demand(model: Model) -> DescriberSource:
    """Return a source that loads the model's slower encoder at the first doubt."""

    @cache
    def load() -> Describer | None:
        manifest = second_look_of(model.manifest)
        try:
            return load_describer(Model(manifest, model.fetch)) if manifest else None
        except ModelError as error:
            logger.warning("The model answers without its second look: %s.", error)
            return None

    return lambda _: load()
