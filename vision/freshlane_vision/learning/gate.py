"""The gate's two tests of a candidate model: a comparison with a baseline, and sanity checks."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from scipy.stats import binomtest

from freshlane_vision.arrays import Floats
from freshlane_vision.recognizer import Classifier

MIN_EVIDENCE = 20

# What is held out was once answered rightly, which favours the baseline. So the test is strict.
_SIGNIFICANCE = 0.01
_MIN_LOSS = 0.02
_SANITY_SAMPLE = 20
_MIN_OWN_RECOGNISED = 0.25

Examples = Sequence[tuple[str, Floats]]


@dataclass(frozen=True)
class Comparison:
    """How many held-out weighings the candidate lost and won against the baseline."""

    weighings: int
    lost: int
    won: int

    @property
    def is_worse(self) -> bool:
        """Whether the net loss is over 2%, and significant by a one-sided sign test."""
        is_large = self.lost - self.won > _MIN_LOSS * self.weighings
        if self.weighings < MIN_EVIDENCE or not is_large:
            return False
        test = binomtest(self.lost, self.lost + self.won, alternative="greater")
        return bool(test.pvalue < _SIGNIFICANCE)

    def __str__(self) -> str:
        if self.weighings < MIN_EVIDENCE:
            return "Too few checked weighings to compare it on. It passed the sanity checks."
        return (
            f"Of {self.weighings} checked weighings kept out of training, it got {self.lost} "
            f"wrong that the model before it got right, and put {self.won} right."
        )


def compare(baseline: Sequence[bool], candidate: Sequence[bool]) -> Comparison:
    """Compare two models, given whether each got each weighing right."""
    pairs = list(zip(baseline, candidate, strict=True))
    return Comparison(len(pairs), pairs.count((True, False)), pairs.count((False, True)))


def first_choices_right(classifier: Classifier, examples: Examples) -> list[bool]:
    return [
        [candidate.item.id for candidate in classifier.answer(vector).candidates[:1]] == [item]
        for item, vector in examples
    ]


def defect_of(candidate: Classifier, taught: Examples) -> str | None:
    """Run the sanity checks on a sample of the training photos, and describe any failure."""
    sample = taught[:: max(len(taught) // _SANITY_SAMPLE, 1)]
    answers = [(item, candidate.answer(vector).candidates) for item, vector in sample]
    if not all(math.isfinite(one.probability) for _, candidates in answers for one in candidates):
        return "It gives probabilities that are not numbers."
    known = sum(item in [one.item.id for one in candidates] for item, candidates in answers)
    if known < _MIN_OWN_RECOGNISED * len(sample):
        return "It does not recognise the photos that it was trained on."
    return None
