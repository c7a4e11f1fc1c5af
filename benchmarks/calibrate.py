"""Fits an encoder's calibration on the tuning photos, and writes it beside its description."""

import argparse
from collections.abc import Collection
from dataclasses import dataclass, fields
from functools import partial
from itertools import compress

import numpy as np
from scipy.optimize import minimize
from sklearn.linear_model import LogisticRegression
from sklearn.utils.extmath import randomized_svd

from benchmarks.augmentations import augmented
from benchmarks.photo_sets import DATA, PRODUCE, counter, found, grocery, species
from benchmarks.situations import Situation, situations
from freshlane_vision.arrays import softmax
from freshlane_vision.encoders.cache import cached_vector
from freshlane_vision.imaging.cropping import View, crop_produce
from freshlane_vision.imaging.photos import decode_photo
from freshlane_vision.learning.thresholds import SURE_AND_WRONG_BUDGET
from freshlane_vision.models.parts import Part
from freshlane_vision.progress import track
from freshlane_vision.recipes import get_recipe, load_head
from freshlane_vision.recipes.fusion.calibration import Calibration, Scores, Weights
from freshlane_vision.recipes.fusion.classifier import FusionClassifier
from freshlane_vision.recipes.fusion.recipe import Fusion
from freshlane_vision.recipes.interface import SimilarityThresholds
from freshlane_vision.training import describe_photo, train_model

ROUNDS = 4
AUGMENTED_PHOTOS = 900
AUGMENTATION_DIRECTIONS = 64
UNSOLD_BUDGET = 0.05
"""The share of produce that a store does not sell that may be rung up as something else."""
# A few hopeless photos must not set the weights.
LEAST_LIKELIHOOD = 1e-3
NEED_NAMES = ("name", "alias", "photos", "head_start", "none_coverage", "unnamed")
FIRST_GUESS = Weights(
    name=1,
    alias=0.7,
    mean=12,
    match=10,
    photos=0,
    head_start=1,
    none=0,
    none_coverage=3,
    unnamed=8,
)
MIN_VARIANCES = (5e-5, 2e-4, 8e-4)


@dataclass(frozen=True)
class Trial:
    """A simulated store, the classifier trained for it, and the scores of its test photos."""

    situation: Situation
    classifier: FusionClassifier
    scores: list[Scores]
    right: np.ndarray
    """Shape (photos, items + 1): which answers are right. The last is "none of these"."""


def trial_of(recipe: Fusion, situation: Situation) -> Trial:
    taught = {item.id for item in (situation.own + situation.chain).items}
    is_known = [recipe.reads_names or item.id in taught for item in situation.items]
    items = list(compress(situation.named_items, is_known))
    model = train_model(recipe, items, situation.own.examples, from_chain=situation.chain.examples)
    classifier, matches = load_head(model), situation.matches[:, is_known]
    scores = [classifier.scores(vector) for vector in situation.shown.vectors]
    return Trial(situation, classifier, scores, np.c_[matches, ~matches.any(axis=1)])


def fit_weights(trials: list[Trial], zeroed: Collection[str] = ()) -> tuple[Weights, float]:
    """Return the most likely weights, regularised towards the first guess, and their loss."""
    names, guess = zip(*(one for one in FIRST_GUESS if one[0] not in zeroed), strict=True)
    zeros = dict.fromkeys(zeroed, 0)
    stacked = [
        Scores(*(np.array([getattr(one, f.name) for one in trial.scores]) for f in fields(Scores)))
        for trial in trials
    ]

    def loss(values: np.ndarray) -> float:
        weights = Weights(**zeros, **dict(zip(names, values, strict=True)))
        likelihoods = [
            np.sum(softmax(weights.logits(scores).astype(float)) * trial.right, axis=1)
            for scores, trial in zip(stacked, trials, strict=True)
        ]
        misfit = -np.log(np.concatenate(likelihoods) + LEAST_LIKELIHOOD).mean()
        return misfit + 1e-5 * np.sum((values - guess) ** 2)

    fitted = minimize(loss, guess, method="BFGS", options={"eps": 1e-3, "gtol": 1e-4})
    return Weights(**zeros, **dict(zip(names, fitted.x.round(2), strict=True))), fitted.fun


def fit_confidence(trials: list[Trial]) -> tuple[dict[str, float], float]:
    """Return the regression's weights, and the lowest threshold that keeps every budget."""
    features, is_right, kinds = [], [], []
    for trial in trials:
        classifier = trial.classifier
        for scores, right in zip(trial.scores, trial.right, strict=True):
            best = classifier.calibration.weights.logits(scores)[:-1].argmax()
            features.append(classifier.confidence_features(best, scores))
            is_right.append(right[best])
            kinds.append(trial.situation.kind + ": not sold" * int(right[-1]))
    table = np.array([list(one.values()) for one in features])
    is_right, kinds = np.array(is_right), np.array(kinds)
    regression = LogisticRegression(fit_intercept=False, C=10, max_iter=1000).fit(table, is_right)
    confidence = regression.predict_proba(table)[:, 1]

    def is_safe(threshold: float) -> bool:
        sure_and_wrong = (confidence >= threshold) & ~is_right
        return all(
            sure_and_wrong[kinds == kind].mean()
            <= (UNSOLD_BUDGET if kind.endswith("not sold") else SURE_AND_WRONG_BUDGET)
            for kind in set(kinds)
        )

    sure_above = next(filter(is_safe, np.arange(0.9, 1.001, 0.001).round(3).tolist()))
    print(f"{'':38}photos  right   sure  sure and wrong")
    for kind in sorted(set(kinds)):
        right, sure = is_right[kinds == kind], confidence[kinds == kind] >= sure_above
        shares = (f"{share.mean():6.1%}" for share in (right, sure, sure & ~right))
        print(f"{kind:38}{len(right):6}", *shares)
    return dict(zip(features[0], regression.coef_[0].round(3).tolist(), strict=True)), sure_above


def measure_similarity(recipe: Fusion) -> SimilarityThresholds:
    """Return the thresholds at which two photos are similar, or the same.

    Similar is closer than 999 in 1,000 pairs of different species, in the photo set where those are
    closest. Same is halfway from there to 1.
    """
    sets = [
        grocery(recipe, "train"),
        *(counter(recipe, n, "tuning") for n in ("supermarket-produce", "bags")),
    ]
    limits = []
    for photos in sets:
        kinds = np.array([species(label) for label in photos.labels])
        limits.append(
            np.quantile((photos.vectors @ photos.vectors.T)[kinds[:, None] != kinds], 0.999)
        )
    similar = round(float(max(limits)), 3)
    return SimilarityThresholds(similar=similar, same=round((1 + similar) / 2, 3))


def measure_augmentations(recipe: Fusion) -> np.ndarray:
    """Return the main directions in which simulated light, framing and bags move a vector."""
    photos = found([DATA / "grocery" / "train" / section for section in PRODUCE])
    rng, shifts = np.random.default_rng(0), []
    for index in track(rng.permutation(len(photos))[:AUGMENTED_PHOTOS], "Augmenting", "photos"):
        photo = photos[index].path.read_bytes()
        picture = augmented(crop_produce(decode_photo(photo)), rng)
        moved = cached_vector(
            recipe.descriptor, picture.tobytes(), partial(recipe.describe, View(picture))
        )
        shifts.append(moved - describe_photo(recipe, photo))
    scatter = np.array(shifts) / len(shifts) ** 0.5
    _, sizes, directions = randomized_svd(scatter, AUGMENTATION_DIRECTIONS, random_state=0)
    return sizes[:, None] * directions


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--recipe", default="fusion")
    recipe = get_recipe(parser.parse_args().recipe)
    if not recipe.augmentations_file.exists():
        directions = measure_augmentations(recipe)
        recipe.augmentations_file.write_bytes(Part.of_quantized(directions=directions).read())

    stores, similarity, fits = list(situations(recipe, ROUNDS)), measure_similarity(recipe), []
    for min_variance in MIN_VARIANCES:
        recipe.calibration = Calibration(
            weights=FIRST_GUESS,
            confidence={},
            sure_above=1,
            min_variance=min_variance,
            similarity=similarity,
        )
        trials = [trial_of(recipe, one) for one in track(stores, "Scoring", "stores")]
        weights, loss = fit_weights(trials, () if recipe.reads_names else NEED_NAMES)
        print(f"With a least variance of {min_variance:g}, the loss is {loss:.4f}.")
        fits.append((loss, recipe.calibration.model_copy(update={"weights": weights}), trials))
    _, calibration, trials = min(fits, key=lambda fit: fit[0])
    for trial in trials:
        trial.classifier.calibration = calibration
    confidence, sure_above = fit_confidence(trials)

    fitted = calibration.model_copy(update={"confidence": confidence, "sure_above": sure_above})
    recipe.calibration_file.write_text(fitted.model_dump_json(indent=2) + "\n", "utf-8")
    print(f"Wrote {recipe.calibration_file}")


if __name__ == "__main__":
    main()
