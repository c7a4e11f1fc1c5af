"""Fits an encoder's calibration on the tuning photos, and writes it beside its description."""

import argparse
from collections import defaultdict
from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, softmax

from benchmarks.photo_sets import counter, grocery, species
from benchmarks.situations import Situation, situations
from freshlane_vision.corrections import is_plausible
from freshlane_vision.earning import SURE_AND_WRONG_BUDGET
from freshlane_vision.recipes import get_recipe
from freshlane_vision.recipes.fusion.head import Calibration, confidence_signs, logits_of, weighed
from freshlane_vision.recipes.fusion.knowledge import Signs, is_known, item_signs, stranger_signs
from freshlane_vision.recipes.fusion.recipe import Fusion
from freshlane_vision.recipes.interface import Judgement, Likeness

ROUNDS = 3
UNSOLD_BUDGET = 0.07
"""The share of things that the store does not sell that may be rung up as something else."""
# Wrongly ringing up what the store does not sell, or what a new rig shows, is the costly mistake.
WEIGHTS_FOR_CONFIDENCE = {"ten left out": 3, "another rig": 3, "cartons, unsold": 3}
UNSOLD_KINDS = ("ten left out", "cartons, unsold")


@dataclass(frozen=True)
class Trial:
    kind: str
    of_items: Signs
    of_strangers: Signs
    right: np.ndarray


def trial_of(recipe: Fusion, situation: Situation) -> Trial:
    positions = {item: index for index, item in enumerate(situation.items)}
    labels = np.array([positions[label] for label in situation.taught.labels], np.intp)
    known = recipe.learn(situation.named_items, situation.taught.vectors, labels)
    shown = situation.shown.vectors
    # "None of these" is right for what is not sold, and for what the model has no way to know.
    matches = situation.matches & is_known(*known)
    right = np.c_[matches, ~matches.any(axis=1)]
    return Trial(situation.kind, item_signs(*known, shown), stranger_signs(*known, shown), right)


def fit_logit_weights(trials: list[Trial]) -> dict[str, float]:
    """Maximum likelihood of the right answers, under a softmax over items and strangers."""
    names = list(trials[0].of_items | trials[0].of_strangers)

    def stacked(signs: Signs) -> np.ndarray:
        return np.stack([signs.get(name, np.zeros_like(signs["name"])) for name in names], axis=-1)

    tables = [np.hstack([stacked(one.of_items), stacked(one.of_strangers)]) for one in trials]
    rights = [np.c_[one.right, one.right[:, -1], one.right[:, -1]] for one in trials]
    count = sum(map(len, tables))

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        total, slope = 0.0, np.zeros(len(names))
        for table, right in zip(tables, rights, strict=True):
            flat = table.reshape(-1, len(names))
            shares = softmax(
                (flat @ weights.astype(np.float32)).reshape(right.shape).astype(float), 1
            )
            won = (shares * right).sum(axis=1, keepdims=True)
            floored = won + 1e-5  # A few hopeless photos must not set the weights.
            total -= np.log(floored).sum()
            slope += (shares * (won - right) / floored).astype(np.float32).ravel() @ flat
        return total / count + 1e-4 * weights @ weights, slope / count + 2e-4 * weights

    fitted = minimize(loss, np.zeros(len(names)), jac=True, method="L-BFGS-B")
    print(f"Mean log loss {fitted.fun:.4f} over {count} answers in {len(trials)} simulated stores")
    return dict(zip(names, fitted.x.round(3).tolist(), strict=True))


def fit_confidence_weights(
    signs: Signs, is_right: np.ndarray, weight: np.ndarray
) -> dict[str, float]:
    """Logistic regression, by Newton's method."""
    table = np.stack(list(signs.values()), axis=-1).astype(float)
    fitted = np.zeros(len(signs))
    for _ in range(30):
        chance = expit(table @ fitted)
        curvature = (table.T * (weight * chance * (1 - chance))) @ table + np.eye(len(signs))
        fitted += np.linalg.solve(curvature, table.T @ (weight * (is_right - chance)) - fitted)
    return dict(zip(signs, fitted.round(3).tolist(), strict=True))


def measure_likeness(recipe: Fusion) -> Likeness:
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
    return Likeness(similar=similar, same=round((1 + similar) / 2, 3))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--recipe", default="fusion")
    recipe = get_recipe(parser.parse_args().recipe)
    trials = [trial_of(recipe, one) for one in situations(recipe, ROUNDS)]
    logit_weights = fit_logit_weights(trials)

    columns = defaultdict(list)
    for trial in trials:
        logits = logits_of(trial.of_items, trial.of_strangers, logit_weights)
        rows, truth = np.arange(len(logits)), np.where(trial.right, logits, -np.inf).argmax(axis=1)
        found = confidence_signs(trial.of_items, logits) | {
            "kind": np.full(len(rows), trial.kind),
            "is_right": trial.right[rows, logits[:, :-1].argmax(axis=1)],
            "is_sold": ~trial.right[:, -1],
            "plausible": [
                is_plausible(Judgement(z, 0), t) for z, t in zip(logits, truth, strict=True)
            ],
        }
        for name, values in found.items():
            columns[name].append(values)
    signs = {name: np.concatenate(values) for name, values in columns.items()}
    kind, is_right, is_sold, plausible = map(
        signs.pop, ("kind", "is_right", "is_sold", "plausible")
    )
    weight = np.array([WEIGHTS_FOR_CONFIDENCE.get(one, 1) for one in kind])
    confidence_weights = fit_confidence_weights(signs, is_right, weight)
    confidence = expit(weighed(signs, confidence_weights))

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
        sure_above=sure_above,
        likeness=measure_likeness(recipe),
    )
    recipe.calibration_file.write_text(calibration.model_dump_json(indent=2) + "\n", "utf-8")
    print(f"Wrote {recipe.calibration_file}")


if __name__ == "__main__":
    main()
