"""Trains a `rocha` model, reusing the last model's learners where their examples are unchanged."""

import hashlib
from collections.abc import Mapping, Sequence

import numpy as np
import sklearn
from numpy.typing import NDArray

from freshlane_vision.arrays import STORED_FLOAT, Floats
from freshlane_vision.errors import ModelError
from freshlane_vision.items import Item
from freshlane_vision.models.parts import Model, Part
from freshlane_vision.recipes.interface import Fitted, TrainingSet
from freshlane_vision.recipes.rocha.appearance import VOCABULARY_FILE
from freshlane_vision.recipes.rocha.describer import VERSION, RochaDescriber, features_of
from freshlane_vision.recipes.rocha.inference import SIMILARITY, part_name
from freshlane_vision.recipes.rocha.learners import train_learner
from freshlane_vision.recipes.rocha.settings import Settings

ALL_PAIRS_UP_TO = 60
RIVALS_PER_ITEM = 10

Pair = tuple[bytes, bytes]
"""The digests of two items' examples, which is all that their learner depends on."""


class Rocha:
    """The `rocha` recipe."""

    name = "rocha"
    second_look = None
    reads_names = False
    similarity = SIMILARITY
    sure_above = 0.95

    def __init__(self, options: Mapping[str, str]) -> None:
        self._settings = Settings.read(self.name, options)
        self._vocabulary = (
            {"vocabulary": Part(VOCABULARY_FILE)} if self._settings.needs_parts else {}
        )
        parts = next((part.floats()["parts"] for part in self._vocabulary.values()), None)
        describer = RochaDescriber(self._settings.background, parts)
        self.descriptor, self.describe = describer.descriptor, describer.describe
        self.vector_length = describer.vector_length

    def prepare(self) -> None:
        """Do nothing, since this recipe needs no download."""

    def fit(self, items: Sequence[Item], training: TrainingSet, last: Model | None) -> Fitted:
        vectors, labels = training.vectors, training.labels
        taught = np.unique(labels)
        examples = [vectors[labels == item] for item in taught]
        digests = [hashlib.sha256(one.tobytes()).digest()[:12] for one in examples]
        everything = "+".join(descriptor for descriptor, _ in self._settings.voters)
        means = np.array([features_of(one, everything).mean(axis=0) for one in examples])
        pairs = self._pairs(means)
        parts = self._vocabulary | {
            "pairs": Part.of_arrays(
                taught=taught.astype(np.int32),
                means=means.astype(STORED_FLOAT),
                pairs=pairs.astype(np.int32),
                digests=np.frombuffer(b"".join(digests), np.uint8).reshape(-1, 12),
            )
        }
        for descriptor, learner in self._settings.voters:
            name = part_name(descriptor, learner)
            known = _learners_in(last, name)
            features = [features_of(one, descriptor) for one in examples]
            # Checking its arguments takes scikit-learn longer than training so small a learner.
            with sklearn.config_context(assume_finite=True, skip_parameter_validation=True):
                learners = [
                    known[key]
                    if (key := (digests[first], digests[second])) in known
                    else train_learner(learner, features[first], features[second])
                    for first, second in pairs
                ]
            parts[name] = Part.of_arrays(
                learners=np.array(learners, STORED_FLOAT),
                examples=_padded(features if learner == "knn" else []),
            )
        return Fitted({"version": VERSION, "options": self._settings.model_dump()}, parts)

    def _pairs(self, means: Floats) -> NDArray[np.intp]:
        """Return the pairs of items that get learners, of shape (pairs, 2)."""
        count, chosen = len(means), self._settings.pairs
        wanted = np.ones((count, count), bool)
        if count and (chosen == "confused" or (chosen == "auto" and count > ALL_PAIRS_UP_TO)):
            distances = np.sum(means**2, axis=1) - 2 * means @ means.T
            wanted = distances.argsort(axis=1).argsort(axis=1) <= RIVALS_PER_ITEM
        return np.argwhere(np.triu(wanted | wanted.T, 1))


def _learners_in(model: Model | None, name: str) -> dict[Pair, Floats]:
    """Return the learners in one part of an earlier model, by the examples they were trained on."""
    if model is None or name not in model.manifest.parts:
        return {}
    try:
        table, learners = model.part("pairs").arrays(), model.part(name).floats()["learners"]
    except ModelError:
        return {}  # A damaged model only costs the time that it would have saved.
    digests = [row.tobytes() for row in table["digests"]]
    pairs = ((digests[first], digests[second]) for first, second in table["pairs"])
    return dict(zip(pairs, learners, strict=True))


def _padded(features: list[Floats]) -> NDArray[np.float16]:
    """Stack each item's examples into shape (items, examples, features), padded with infinity."""
    most = max(map(len, features), default=0)
    padded = [
        np.pad(one, [(0, most - len(one)), (0, 0)], constant_values=np.inf) for one in features
    ]
    return np.array(padded, STORED_FLOAT)
