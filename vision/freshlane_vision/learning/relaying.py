"""Adds new corrections to a released model without training it, and puts that through the gate."""

from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np

from freshlane_vision.learning.corrections import MAX_CORRECTIONS
from freshlane_vision.learning.gate import Comparison, compare, first_choices_right
from freshlane_vision.learning.labels import Label
from freshlane_vision.learning.split import held_out_among
from freshlane_vision.models.corrections import read_corrections, with_corrections
from freshlane_vision.models.parts import Model
from freshlane_vision.recipes.interface import SimilarityThresholds
from freshlane_vision.recognizer import Classifier


def add_corrections(
    released: Model,
    new: Sequence[Label],
    *,
    withdrawn: Collection[str],
    confirmations: Sequence[Label],
    similarity: SimilarityThresholds,
    now: float,
) -> tuple[Model, Comparison]:
    """Return the model with `new` corrections, and how it compares with one that lacks them.

    `withdrawn` holds the events whose corrections are removed from both. `confirmations` are the
    store's recent ones, from which the held-out weighings are drawn as for a retrain.
    """
    gone = {*withdrawn, *(one.event for one in new)}
    kept = [one for one in read_corrections(released) if one.event not in gone]
    corrections = [*kept, *new][-MAX_CORRECTIONS:]
    held_out = held_out_among(confirmations, now)
    # A correction acts only on similar photos, so both models agree on the rest.
    vectors = np.array([one.vector for one in new]).reshape(-1, released.manifest.vector_length)
    affected = [
        (one.item, one.vector)
        for one in held_out
        if (vectors @ one.vector > similarity.similar).any()
    ]
    comparison = compare([], [])
    if affected:
        classifier = Classifier(released)
        comparison = compare(
            first_choices_right(classifier.with_corrections(kept), affected),
            first_choices_right(classifier.with_corrections(corrections), affected),
        )
    return with_corrections(released, corrections), replace(comparison, weighings=len(held_out))
