"""The few numbers that weigh a photo's scores. They are fitted once for each encoder."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np
from pydantic import BaseModel, ValidationError

from freshlane_vision.arrays import Floats
from freshlane_vision.errors import EncoderUnavailableError
from freshlane_vision.recipes.interface import SimilarityThresholds


@dataclass(frozen=True)
class Scores:
    """What one photo shows of each item. Shapes are (items,), or (photos, items) when fitting."""

    name: Floats
    """The zero-shot logit of the item's name."""
    alias: Floats
    """What is gained by also counting the names that its photos are taken for. Never negative."""
    mean: Floats
    """The cosine with its mean."""
    match: Floats
    """The squared cosine with its nearest prototype, by appearance alone. Zero without photos."""
    second_match: Floats
    """The same with its second nearest photo. Equal to `match` if it has fewer than two."""
    has_photos: Floats
    head_start: Floats
    """For an item with no photos, it grows slowly with how many the others have. Otherwise zero."""
    negative: Floats
    """Shape (1,): the zero-shot logit of all the negative prompts together."""
    coverage: Floats
    """Shape (1,): the square root of the share of the items that have photos."""

    def by_name_alone(self) -> Self:
        """Zero coverage also turns off the mean and the head start."""
        nothing = np.zeros_like(self.name)
        return replace(self, alias=nothing, match=nothing, has_photos=nothing, coverage=nothing[:1])


class Weights(BaseModel, frozen=True, extra="forbid"):
    name: float
    alias: float
    mean: float
    match: float
    photos: float
    """An item is taught because it sells, so it is a little likelier than one that is not."""
    head_start: float
    """Makes up for the higher scores that photos give by themselves, whatever they show."""
    none: float
    none_coverage: float
    unnamed: float
    """The zero-shot logit below which a photo fits no prompt at all."""

    def logits(self, scores: Scores) -> Floats:
        """Shape (..., items + 1). The last is "none of these"."""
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
    """Each model carries a copy of its encoder's."""

    weights: Weights
    confidence: dict[str, float]
    """A logistic regression, over `FusionClassifier.confidence_features`."""
    sure_above: float
    min_variance: float
    """Whitening leaves alone the directions that vary less than this."""
    similarity: SimilarityThresholds

    def confidence_of(self, features: Mapping[str, float]) -> float:
        log_odds = sum(weight * features[name] for name, weight in self.confidence.items())
        return float(1 + np.tanh(log_odds / 2)) / 2

    @classmethod
    def read(cls, path: Path) -> Self:
        try:
            return cls.model_validate_json(path.read_bytes())
        except (OSError, ValidationError) as error:
            raise EncoderUnavailableError(
                f"The encoder's calibration, {path}, is missing, damaged or out of date. "
                "Calibrate the encoder again."
            ) from error
