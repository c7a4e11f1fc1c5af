"""Scores a photo against each item's name, its mean and its nearest prototype.

With no photos this is zero-shot classification by name. Photos add three things:

- Aliases. If Floury Potato's photos read as "solid potato", that name counts for it too.
- A mean, which starts where the name suggests and moves to the photos as they accumulate. So an
  item with no photos has one too, and is not crowded out by those that have.
- A match with the nearest prototype, by appearance (colour and texture), which recognises this
  week's crate better than any mean.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from freshlane_vision.arrays import Floats, softmax, unit
from freshlane_vision.models.parts import QuantizedArray
from freshlane_vision.recipes.fusion.calibration import Calibration, Scores
from freshlane_vision.recipes.fusion.describer import appearance_of
from freshlane_vision.recipes.fusion.means import item_means
from freshlane_vision.recipes.fusion.prompts import Prompts
from freshlane_vision.recipes.fusion.prototypes import Prototypes
from freshlane_vision.recipes.fusion.whitening import Whitening
from freshlane_vision.recipes.interface import Prediction

# Only the likeliest items are matched, so that an answer's cost does not grow with the store.
_ITEMS_MATCHED = 12
# The store's own photos show its own camera and crates.
_OWN_PHOTO_WEIGHT = 3
# Items with no photos get a head start, to offset what having photos adds to the others' logits.
# Most of that comes with the first few photos.
_HEAD_START_OFFSET = 4
# How far an item ranks behind all else if it has no photo and the encoder reads no names.
_UNSCORED_PENALTY = 20
# Beyond this, a larger lead says no more about being right.
_LARGEST_LEAD = 12
# Of the zero-shot probability of an item's photos.
_LOOK_ALIKE_SHARE = 0.1


@dataclass(frozen=True)
class TaughtItem:
    """An item's prototypes and their averages, in which the store's own photos weigh more."""

    prototypes: Prototypes
    count: float
    mean: Floats
    aliases: Floats
    """Shape (prompts,): each prompt's mean zero-shot probability over the item's photos."""

    @classmethod
    def of(cls, prototypes: Prototypes, prompts: Prompts) -> Self:
        vectors, count = prototypes.vectors.floats(), float(prototypes.counts.sum())
        weights = prototypes.counts * np.where(prototypes.is_own, _OWN_PHOTO_WEIGHT, 1)
        shares = np.asarray(weights / weights.sum(), np.float32)
        return cls(prototypes, count, shares @ vectors, shares @ softmax(prompts.logits(vectors)))


class FusionClassifier:
    """The head of `fusion` and `light` models. `taught` is keyed by the item's position."""

    def __init__(
        self,
        prompts: Prompts,
        taught: Mapping[int, TaughtItem],
        whitening: Whitening,
        calibration: Calibration,
    ) -> None:
        self.prompts, self.taught, self.whitening = prompts, taught, whitening
        self.calibration, self.similarity = calibration, calibration.similarity
        self.reads_names = bool(prompts.items.any())

        items, length = len(prompts.items), whitening.directions.shape[1]
        self._counts = np.zeros(items, np.float32)
        photo_means = np.zeros((items, length), np.float32)
        self._aliases = np.zeros((items, items + len(prompts.negatives)), np.float32)
        for item, one in taught.items():
            self._counts[item], photo_means[item] = one.count, one.mean
            self._aliases[item] = one.aliases * self.reads_names * one.count / (one.count + 1)
        # An item's own name counts in full, and its aliases more as its photos accumulate.
        np.fill_diagonal(self._aliases, 1)

        self._is_scored = (self._counts > 0) | self.reads_names
        # The square root of the share of items that have photos.
        scored = int(self._is_scored.sum())
        self._coverage = np.sqrt([len(taught) / max(scored, 1)], dtype=np.float32)
        usual_count = self._counts.sum() / max(len(taught), 1)
        self._head_start = (self._counts == 0) * np.log(usual_count + _HEAD_START_OFFSET)
        self._centre, means = item_means(prompts.items, photo_means, self._counts)
        self._means = self._normalized(means)
        self._appearances: dict[int, QuantizedArray] = {}

    def knows(self, item: int) -> bool:
        """Return whether the item has a photo or a readable name."""
        return bool(self._counts[item] > 0 or self.prompts.is_readable[item])

    def predict(self, vector: Floats) -> Prediction:
        """Return the logits for one vector, and the confidence in the best item."""
        if not self._is_scored.any():
            return Prediction(np.append(self._counts - _UNSCORED_PENALTY, np.float32(0)), 0)
        scores = self.scores(vector)
        prediction = Prediction(self._logits(scores), 0)
        best = prediction.best
        confidence = self.calibration.confidence_of(self.confidence_features(best, scores))
        # A lone photo may be a cashier's slip, so until there are two the name must justify `sure`.
        if self._counts[best] < 2 and not self.prompts.is_readable[best]:
            confidence = 0
        elif 0 < self._counts[best] < 2:
            by_name = self._lead_features(best, scores.by_name_alone())
            confidence = min(confidence, self.calibration.confidence_of(by_name))
        return replace(prediction, confidence=confidence)

    def contradicts_name(self, vector: Floats, item: int) -> bool:
        """Return whether a negative prompt fits the photo best, and far better than the name."""
        (prompt,) = self.prompts.contradictions(vector[None], np.array([item]))
        return prompt is not None and prompt >= len(self._counts)

    def untaught_look_alikes(self, item: int) -> list[int]:
        """Return the items that have no photos, and whose names fit this item's photos."""
        aliases = self._aliases[item, : len(self._counts)]
        is_alike = (aliases > _LOOK_ALIKE_SHARE) & (self._counts == 0)
        return [int(other) for other in np.flatnonzero(is_alike) if other != item]

    def scores(self, vector: Floats) -> Scores:
        """Return the unweighted terms of each item's logit. Only the likeliest get a match."""
        logits = self.prompts.logits(vector)
        name, negatives = np.split(logits, [len(self._counts)])
        probabilities = softmax(logits)
        normalized = self._normalized(vector)
        scores = Scores(
            name=name,
            alias=np.log(self._aliases @ probabilities / probabilities[: len(name)]),
            mean=self._means @ normalized,
            match=np.zeros_like(name),
            second_match=np.zeros_like(name),
            has_photos=np.sign(self._counts),
            head_start=self._head_start,
            negative=np.logaddexp.reduce(negatives, keepdims=True, initial=0),
            coverage=self._coverage,
        )
        ranking = np.argsort(-self._logits(scores)[:-1])
        appearance = appearance_of(normalized)
        for item in ranking[self._counts[ranking] > 0][:_ITEMS_MATCHED]:
            scores.match[item], scores.second_match[item] = self._two_best_matches(item, appearance)
        return scores

    def confidence_features(self, best: int, scores: Scores) -> dict[str, float]:
        """Return the inputs of the confidence regression, for the item that ranks first.

        Its match is taken from its second nearest photo, since the nearest may be mislabelled.
        """
        match = scores.match.copy()
        match[best] = scores.second_match[best]
        return self._lead_features(best, replace(scores, match=match))

    def without(self, item: int, vector: Floats) -> Self:
        """Return a copy with one of an item's training photos left out."""
        taught, whitening = dict(self.taught), self.whitening
        before = taught.pop(item, None)
        if before and (rest := before.prototypes.without(vector)):
            taught[item] = TaughtItem.of(rest, self.prompts)
            share = taught[item].count / before.count
            whitening = whitening.without(share**0.5 * (vector - taught[item].mean))
        return type(self)(self.prompts, taught, whitening, self.calibration)

    def _logits(self, scores: Scores) -> Floats:
        logits = self.calibration.weights.logits(scores)
        logits[:-1][~self._is_scored] = logits.min() - _UNSCORED_PENALTY
        return logits

    def _lead_features(self, item: int, scores: Scores) -> dict[str, float]:
        """Return an item's margins: over all else, over "none of these", and in its match."""
        logits = self._logits(scores)
        leads = {
            "constant": 1,
            "lead": logits[item] - np.logaddexp.reduce(np.delete(logits, item)),
            "lead_over_none": logits[item] - logits[-1],
            "match_lead": scores.match[item] - np.delete(scores.match, item).max(initial=0),
        }
        return {name: float(min(lead, _LARGEST_LEAD)) for name, lead in leads.items()}

    def _normalized(self, vectors: Floats) -> Floats:
        return unit(self.whitening(vectors - self._centre))

    def _two_best_matches(self, item: int, appearance: Floats) -> tuple[float, float]:
        """Return the cosines with an item's two nearest photos, squared to stress close matches.

        A centroid counts once for each of its photos. A lone photo gives both values.
        """
        prototypes = self.taught[item].prototypes
        if item not in self._appearances:
            own = self._normalized(prototypes.vectors.floats())
            self._appearances[item] = QuantizedArray.of(appearance_of(own))
        cosines = self._appearances[item].floats() @ appearance
        matches = np.sort(np.repeat(cosines.clip(0) ** 2, np.ceil(prototypes.counts).astype(int)))
        return matches[-1], matches[-2 if self._counts[item] >= 2 else -1]
