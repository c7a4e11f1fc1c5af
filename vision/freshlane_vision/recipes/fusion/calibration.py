"""The weights that turn a photo's scores into logits and a confidence, fitted once per encoder."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np
from pydantic import BaseModel, ValidationError

from freshlane_vision.arrays import Floats, sigmoid
from freshlane_vision.errors import EncoderUnavailableError
from freshlane_vision.recipes.interface import SimilarityThresholds


@dataclass(frozen=True)
class Scores:
    """The terms of each item's logit, of shape (items,), or (photos, items) when calibrating."""

    name: Floats
    """The zero-shot logit of the item's name."""
    alias: Floats
    """The log gain from also counting the names that its photos resemble. Never negative."""
    mean: Floats
    """The cosine with the item's mean, after centring and whitening."""
    match: Floats
    """The squared cosine with its nearest prototype, by appearance alone. Zero without photos."""
    second_match: Floats
    """The same with its second nearest photo. Equal to `match` if it has fewer than two."""
    has_photos: Floats
    """1 for an item with photos, otherwise 0."""
    head_start: Floats
    """For an item with no photos, about the log of how many the others have. Otherwise zero."""
    negative: Floats
    """Shape (1,): the zero-shot logit of all the negative prompts together."""
    coverage: Floats
    """Shape (1,): the square root of the share of the items that have photos."""

    def by_name_alone(self) -> Self:
        """Return the scores without any term that depends on photos.

        Zero coverage turns off the mean and the head start.
        """
        nothing = np.zeros_like(self.name)
        return replace(self, alias=nothing, match=nothing, has_photos=nothing, coverage=nothing[:1])


class Weights(BaseModel, frozen=True, extra="forbid"):
    """The weight of each of the `Scores`, and the terms of the "none of these" logit."""

    name: float
    alias: float
    mean: float
    match: float
    photos: float
    """A bias for items with photos. They were taught because they sell, so are likelier."""
    head_start: float
    """A bias for items without photos, since any photos at all raise the others' scores."""
    none: float
    none_coverage: float
    unnamed: float
    """The zero-shot logit below which a photo fits no prompt at all."""

    def logits(self, scores: Scores) -> Floats:
        """Return the logits, of shape (..., items + 1). The last is for "none of these"."""
        # Means rest on the centre of the store's photos, which a few items give only roughly.
        by_coverage = self.mean * scores.mean + self.head_start * scores.head_start
        items = (
            self.name * scores.name
            + self.alias * scores.alias
            + self.match * scores.match
            + self.photos * scores.has_photos
            + scores.coverage * by_coverage
        )
        none = (
            self.name * np.logaddexp(scores.negative, self.unnamed)
            + self.none
            + self.none_coverage * scores.coverage
        )
        return np.concatenate([items, none], axis=-1, dtype=np.float32)


class Calibration(BaseModel, frozen=True):
    """An encoder's fitted weights and thresholds. Each model carries a copy."""

    weights: Weights
    confidence: dict[str, float]
    """The weights of a logistic regression over `FusionClassifier.confidence_features`."""
    sure_above: float
    min_variance: float
    """Whitening leaves alone the directions that vary less than this."""
    similarity: SimilarityThresholds

    def confidence_of(self, features: Mapping[str, float]) -> float:
        """Return the estimated probability that the best item is right."""
        log_odds = sum(weight * features[name] for name, weight in self.confidence.items())
        return sigmoid(log_odds)

    @classmethod
    def read(cls, path: Path) -> Self:
        try:
            return cls.model_validate_json(path.read_bytes())
        except (OSError, ValidationError) as error:
            raise EncoderUnavailableError(
                f"The encoder's calibration, {path}, is missing, damaged or out of date. "
                "Calibrate the encoder again."
            ) from error
