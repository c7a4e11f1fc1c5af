"""Fuses the binary learners: a majority vote for each pair, then the nearest class code."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from freshlane_vision.arrays import Floats
from freshlane_vision.models.parts import Model
from freshlane_vision.recipes.interface import Prediction, SimilarityThresholds
from freshlane_vision.recipes.rocha.describer import RochaDescriber, features_of
from freshlane_vision.recipes.rocha.settings import LearnerName, Settings
from freshlane_vision.recipes.rocha.voting import Voter

SIMILARITY = SimilarityThresholds(similar=0.978, same=0.989)

# The paper gives only a ranking. `python -m benchmarks.papers calibrate` fits these.
_CONFIDENCE_WEIGHTS = {
    "constant": 5.849,
    "lost": -0.303,
    "dissent": -1.717,
    "distance": -5.884,
    "lead": 1.016,
}
_UNKNOWN_BEYOND = 0.75
_LOGIT_PER_PAIR = 2.0


@dataclass(frozen=True)
class PairwiseHead:
    """The head of `rocha` models: one-versus-one classification, decoded by class codes."""

    voters: list[Voter]
    item_count: int
    taught: NDArray[np.intp]
    """The positions of the items that have examples. `means` and `pairs` index into this."""
    means: Floats
    pairs: NDArray[np.intp]
    similarity: SimilarityThresholds = SIMILARITY

    def knows(self, item: int) -> bool:
        return item in self.taught

    def predict(self, vector: Floats) -> Prediction:
        logits = np.full(self.item_count + 1, -2 * _LOGIT_PER_PAIR * (self.item_count + 5))
        if not len(self.taught):
            logits[-1] = 0
            return Prediction(logits.astype(np.float32), 0)
        scores, features = self.score_items(vector)
        logits[self.taught] = _LOGIT_PER_PAIR * (scores - scores.max())
        # "None of these" passes one half as the winner's mean passes out of reach.
        logits[-1] = np.logaddexp.reduce(logits) + 12 * (features["distance"] - _UNKNOWN_BEYOND)
        odds = sum(_CONFIDENCE_WEIGHTS[name] * value for name, value in features.items())
        return Prediction(logits.astype(np.float32), float(1 / (1 + np.exp(-odds))))

    def score_items(self, vector: Floats) -> tuple[Floats, dict[str, float]]:
        """Return each taught item's score, and the features for the confidence in the winner."""
        query = concatenated_features(vector, self.voters)
        distances = np.linalg.norm(self.means - query, axis=1) / len(self.voters) ** 0.5
        # A pair that is never confused has no learner: the nearer mean wins it.
        support = np.sign(distances - distances[:, None])
        votes = [one.votes(features_of(vector, one.descriptor), self.pairs) for one in self.voters]
        first, second = self.pairs.T
        support[first, second] = np.mean(votes, axis=0)
        support[second, first] = -support[first, second]
        np.fill_diagonal(support, 1)
        # An item's code is 1 for each of its pairs, and "don't care" for all the others.
        from_code = np.sum(1 - np.sign(support), axis=1) / 2
        dissent = np.sum(1 - support, axis=1) / 2 - from_code
        # Dissent and distance only break ties, so together they stay under half a lost pair.
        scores = -from_code - 0.2 * np.tanh(dissent) - 0.05 * np.tanh(distances)
        best = scores.argmax()
        return scores, {
            "constant": 1,
            "lost": min(from_code[best], 2),
            "dissent": 1 - support[best].min() + np.tanh(dissent[best]),
            "distance": distances[best],
            "lead": min(np.delete(distances, best).min(initial=np.inf) - distances[best], 0.3),
        }


def concatenated_features(vectors: Floats, voters: list[Voter]) -> Floats:
    """Return the features of all the voters' descriptors, side by side."""
    return features_of(vectors, "+".join(voter.descriptor for voter in voters))


def part_name(descriptor: str, learner: LearnerName) -> str:
    return f"{descriptor}/{learner}"


def load_head(model: Model) -> PairwiseHead:
    voters = [
        Voter(descriptor, learner, **model.part(part_name(descriptor, learner)).floats())
        for descriptor, learner in _settings_of(model).voters
    ]
    table = model.part("pairs").arrays()
    return PairwiseHead(
        voters,
        len(model.manifest.items),
        taught=table["taught"].astype(np.intp),
        means=table["means"].astype(np.float32),
        pairs=table["pairs"].astype(np.intp),
    )


def load_describer(model: Model) -> RochaDescriber:
    settings = _settings_of(model)
    vocabulary = model.part("vocabulary").floats()["parts"] if settings.needs_parts else None
    return RochaDescriber(settings.background, vocabulary)


def _settings_of(model: Model) -> Settings:
    return Settings.model_validate(model.manifest.settings["options"])
