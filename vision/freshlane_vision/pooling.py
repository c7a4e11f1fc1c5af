"""Answers from several frames of one placement, such as a bag that is turned over."""

from collections.abc import Sequence

import numpy as np

from freshlane_vision.answers import Answer
from freshlane_vision.arrays import Floats, unit
from freshlane_vision.recognizer import Classifier, SecondVector

_CLEAR_PROBABILITY = 0.8
# Produce that has been moved differs more from itself than two similar photos do.
_DISTANCE_OVER_SIMILAR = 2
_HAND_WEIGHT = 0.3


def pooled_answer(
    classifier: Classifier,
    newest: Floats,
    earlier: Sequence[Floats],
    weight_g: float | None = None,
    second: SecondVector | None = None,
) -> Answer:
    """Answer for the newest frame's vector, with the earlier frames' help if it is in doubt.

    The produce may have been swapped, so only frames that resemble the newest count, and they
    cannot overrule a clear view. Frames with a hand count for less. The scene and the second look
    are the newest's.
    """
    alone = classifier.answer(newest, weight_g, second=second)
    least_cosine = 1 - _DISTANCE_OVER_SIMILAR * (1 - classifier.similarity.similar)
    alike = [vector for vector in earlier if vector @ newest >= least_cosine]
    if not alike or any(one.probability >= _CLEAR_PROBABILITY for one in alone.candidates):
        return alone
    vectors = [*alike, newest]
    weights = [_HAND_WEIGHT if classifier.probes.detects("hand", one) else 1 for one in vectors]
    pooled = unit(np.dot(weights, vectors))
    return classifier.answer(pooled, weight_g, scene=alone.scene, second=second)
