"""Fits an encoder's calibration on the tuning photos, and writes it beside its description."""

import argparse
import re
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.special import expit

from benchmarks.augmentations import augmented
from benchmarks.photo_sets import DATA, PRODUCE, counter, found, grocery, species
from benchmarks.situations import Situation, situations
from benchmarks.weights import fit_logistic, fit_softmax, fit_units
from freshlane_vision.cache import cached_vector
from freshlane_vision.cropping import View, crop_produce
from freshlane_vision.learning.corrections import is_plausible
from freshlane_vision.learning.thresholds import SURE_AND_WRONG_BUDGET
from freshlane_vision.models.parts import Part
from freshlane_vision.photos import decode_photo
from freshlane_vision.progress import track
from freshlane_vision.recipes import get_recipe
from freshlane_vision.recipes.fusion.head import (
    Calibration,
    confidence_signs,
    logits_of,
    weighed,
)
from freshlane_vision.recipes.fusion.knowledge import Scorers, is_known
from freshlane_vision.recipes.fusion.recipe import Fusion
from freshlane_vision.recipes.fusion.signs import Signs, item_signs, stranger_signs
from freshlane_vision.recipes.interface import Prediction, SimilarityThresholds, TrainingSet
from freshlane_vision.training import describe_photo

ROUNDS = 2
DISTURBED_PHOTOS = 900
DISTURBANCE_DIRECTIONS = 64
UNSOLD_BUDGET = 0.05
"""The share of things that the store does not sell that may be rung up as something else.

It is measured on the photos that the weights were fitted to, so other photos give more.
"""
UNSOLD_KINDS = ("ten left out", "trading, some left out", "cartons, unsold")
# Wrongly ringing up what the store does not sell, or what a new rig shows, is the costly mistake.
WEIGHTS_FOR_CONFIDENCE = dict.fromkeys((*UNSOLD_KINDS, "another rig"), 3)


@dataclass(frozen=True)
class Trial:
    kind: str
    of_items: Signs
    of_strangers: Signs
    right: np.ndarray


def trial_of(recipe: Fusion, situation: Situation, similarity: SimilarityThresholds) -> Trial:
    positions = {item: index for index, item in enumerate(situation.items)}
    labels = np.array([positions[label] for label in situation.taught.labels], np.intp)
    from_tills = np.arange(len(labels)) >= len(labels) - situation.from_tills
    examples = TrainingSet(situation.taught.vectors, labels, from_tills)
    names, looks, own = recipe.learn(situation.named_items, examples, similarity)
    known = names, Scorers.of(looks)
    shown = situation.shown.vectors
    # "None of these" is right for what is not sold, and for what the model has no way to know.
    matches = situation.matches & is_known(*known)
    right = np.c_[matches, ~matches.any(axis=1)]
    return Trial(
        situation.kind, item_signs(*known, own, shown), stranger_signs(*known, shown), right
    )


def fit_logit_weights(trials: list[Trial]) -> dict[str, float]:
    """A softmax over the items and the three kinds of stranger."""
    names = list({name: None for one in trials for name in one.of_items | one.of_strangers})

    def stacked(signs: Signs) -> np.ndarray:
        return np.stack([signs.get(name, np.zeros_like(signs["name"])) for name in names], axis=-1)

    tables = [np.hstack([stacked(one.of_items), stacked(one.of_strangers)]) for one in trials]
    rights = [np.c_[one.right, one.right[:, -1], one.right[:, -1]] for one in trials]
    return dict(zip(names, fit_softmax(tables, rights).round(3).tolist(), strict=True))


def joined(parts: list[Signs]) -> Signs:
    """A store with no photos shows none of the signs of a look or a prototype."""
    return {
        name: np.concatenate([part.get(name, np.zeros_like(part["name"])) for part in parts])
        for name in max(parts, key=len)
    }


def measure_likeness(recipe: Fusion) -> SimilarityThresholds:
    """Similar is closer than 999 in 1,000 pairs of different species, on the hardest rig."""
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


def measure_disturbances(recipe: Fusion) -> np.ndarray:
    """The main directions in which simulated light, framing, counters and bags move a vector."""
    photos, random = (
        found([DATA / "grocery" / "train" / n for n in PRODUCE]),
        np.random.default_rng(0),
    )
    shifts = []
    for index in track(random.permutation(len(photos))[:DISTURBED_PHOTOS], "Disturbing", "photos"):
        photo = photos[index].path.read_bytes()
        picture = augmented(crop_produce(decode_photo(photo)), random)
        moved = cached_vector(
            recipe.descriptor, picture.tobytes(), partial(recipe.describe, View(picture))
        )
        shifts.append(moved - describe_photo(recipe, photo))
    _, sizes, directions = np.linalg.svd(np.array(shifts) / len(shifts) ** 0.5, full_matrices=False)
    return (sizes[:, None] * directions)[:DISTURBANCE_DIRECTIONS]


def calibrate(recipe: Fusion, trials: list[Trial], similarity: SimilarityThresholds) -> None:
    logit_weights = fit_logit_weights(trials)

    def judged(trial: Trial) -> Signs:
        logits = logits_of(trial.of_items, trial.of_strangers, logit_weights)
        rows, truth = np.arange(len(logits)), np.where(trial.right, logits, -np.inf).argmax(axis=1)
        return confidence_signs(trial.of_items, logits) | {
            "kind": np.full(len(rows), trial.kind),
            "is_right": trial.right[rows, logits[:, :-1].argmax(axis=1)],
            "is_sold": ~trial.right[:, -1],
            "plausible": np.array(
                [is_plausible(Prediction(z, 0), t) for z, t in zip(logits, truth, strict=True)]
            ),
        }

    signs = joined([judged(trial) for trial in trials])
    kind, is_right, is_sold, plausible = map(
        signs.pop, ("kind", "is_right", "is_sold", "plausible")
    )
    weight = np.array([WEIGHTS_FOR_CONFIDENCE.get(one, 1) for one in kind])
    confidence_weights = fit_logistic(signs, is_right, weight)
    odds = weighed(signs, confidence_weights)
    confidence_units = fit_units(signs, odds, is_right, weight)
    confidence = expit(odds + confidence_units(signs))

    # One pair of look-alikes, limes and green oranges, would otherwise set the bar for everyone.
    kind[np.isin(kind, ("another rig", "local photos for half"))] = "another rig"
    groups = {name: (kind == name) & is_sold for name in np.unique(kind[is_sold])}
    groups |= {f"{name}: not sold": (kind == name) & ~is_sold for name in UNSOLD_KINDS}

    def is_safe(bar: float) -> bool:
        sure_and_wrong = (confidence >= bar) & ~is_right
        return all(
            sure_and_wrong[rows].mean()
            <= (SURE_AND_WRONG_BUDGET if is_sold[rows].all() else UNSOLD_BUDGET)
            for rows in groups.values()
        )

    sure_above = next(filter(is_safe, np.arange(0.9, 1.001, 0.005).round(3).tolist()))
    print(f"{'':32}right   sure  sure and wrong  true item plausible")
    for name, rows in groups.items():
        sure = confidence[rows] >= sure_above
        shares = (is_right[rows], sure, sure & ~is_right[rows], plausible[rows])
        print(f"{name:30}", *(f"{share.mean():6.1%}" for share in shares))

    calibration = Calibration(
        logit_weights=logit_weights,
        confidence_weights=confidence_weights,
        confidence_units=confidence_units,
        sure_above=sure_above,
        earns_by_probability=True,
        likeness=similarity,
    )
    # Each list of weights on one line.
    text = re.sub(
        r"\[[^]]*]", lambda row: " ".join(row[0].split()), calibration.model_dump_json(indent=2)
    )
    recipe.calibration_file.write_text(text + "\n", "utf-8")
    print(f"Wrote {recipe.calibration_file}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--recipe", default="fusion")
    recipe = get_recipe(parser.parse_args().recipe)
    directions = measure_disturbances(recipe)
    recipe.augmentations_file.write_bytes(Part.of_quantized(directions=directions).read())
    similarity = measure_likeness(recipe)
    calibrate(
        recipe,
        [trial_of(recipe, one, similarity) for one in situations(recipe, ROUNDS)],
        similarity,
    )


if __name__ == "__main__":
    main()
