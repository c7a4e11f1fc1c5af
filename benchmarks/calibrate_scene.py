"""Fits an encoder's scene probes on the tuning photos, and writes them beside its description."""

import argparse
import zlib
from collections import Counter

import numpy as np
from sklearn.linear_model import LogisticRegression

from benchmarks.photo_sets import DATA, PRODUCE, found, species
from benchmarks.scenes import (
    Shot,
    bare_corners,
    composites,
    counter_shots,
    faded,
    other_goods,
    small_and_faded,
    steel_shots,
    with_fixtures,
)
from freshlane_vision.arrays import unit
from freshlane_vision.models.parts import Part
from freshlane_vision.progress import track
from freshlane_vision.recipes import get_recipe
from freshlane_vision.recipes.fusion.recipe import Fusion
from freshlane_vision.training import describe_photo

KINDS = [
    *("apple", "banana", "tomato", "potato", "carrots"),
    *("broccoli", "pear", "onion", "bell pepper", "lemon"),
]
PLAIN = ["a pile of {}", "a photo of {}"]
# Captions with each thing, and without. Their difference is the probe's prior direction.
CAPTIONS = {
    "bag": (["{} in a plastic bag"], PLAIN),
    "hand": (["a hand holding {}", "fingers touching {}"], PLAIN),
    "mixed": (["a photo of {} and {}"], ["a photo of {}"]),
    "empty": (
        [
            *("an empty stainless steel scale", "an empty counter"),
            *("an empty metal tray", "a bare glass surface"),
        ],
        ["{} on a stainless steel scale", "{} in a plastic bag"],
    ),
}
# A false `mixed` costs a `sure`, and a false `empty` holds up a sale.
MIN_LOG_ODDS = {"bag": 0, "hand": 0, "mixed": 1, "empty": 1.5}
# The prior direction is scaled up, so that the penalty holds its weight back less than the others.
PRIOR_SCALE = 10
INVERSE_PENALTY = 30
FOLDS = 4
MIN_ACCURACY = 0.6


def tuning_shots() -> dict[str, list[Shot]]:
    """Return the real and the simulated tuning shots, by where they come from."""
    real = {"steel": steel_shots(tuning=True)} | {
        name: counter_shots(name, tuning=True)
        for name in ("tray", "counted", "bags", "supermarket-produce")
    }
    aisles = found(
        [DATA / "grocery" / split / one for split in ("train", "val") for one in PRODUCE]
    )
    counts = {"steel": 160, "tray": 80, "bags": 60, "supermarket-produce": 160}
    bare = [one for one in real["steel"] if one.empty]
    small = small_and_faded(real["tray"] + real["supermarket-produce"][::8], bare, 120)
    return (
        real
        | {"small pieces on steel": list(small), "other goods": other_goods(bare, tuning=True)}
        | {"with fixtures": list(with_fixtures(real["steel"] + real["tray"] + bare, 150))}
        | {
            "grocery": [
                Shot(p.path.read_bytes(), species(p.item), p.item.id, None, None) for p in aisles
            ]
        }
        | {f"composites of {name}": list(composites(real[name], n)) for name, n in counts.items()}
        | {f"corners of {name}": list(bare_corners(real[name], 25)) for name in counts}
        | {f"faded {name}": list(faded(real[name], 50)) for name in ("steel", "tray", "counted")}
    )


def prior_direction(recipe: Fusion, name: str) -> np.ndarray:
    """Return the direction that the captions give, or zeros if the encoder reads none."""
    direction = np.zeros(recipe.vector_length)
    if encoder := recipe.text_encoder():
        pairs = [(kind, KINDS[place - 3]) for place, kind in enumerate(KINDS)]
        present, absent = (
            np.mean([encoder.embed(one.format(*pair)) for one in captions for pair in pairs], 0)
            for captions in CAPTIONS[name]
        )
        direction[: len(present)] = unit(present - absent)
    return direction


def fit_probe(
    vectors: np.ndarray, labels: np.ndarray, sources: np.ndarray, prior: np.ndarray
) -> np.ndarray:
    """Return a probe's weights and bias. Both classes count alike, and large sets count less."""
    sizes = Counter(zip(sources, labels, strict=True))
    weights = np.array([sizes[pair] ** -0.5 for pair in zip(sources, labels, strict=True)])
    for label in (False, True):
        weights[labels == label] *= 100 / weights[labels == label].sum()
    features = np.c_[vectors, PRIOR_SCALE * vectors @ prior]
    fitted = LogisticRegression(C=INVERSE_PENALTY, max_iter=500).fit(features, labels, weights)
    *free, along_prior = fitted.coef_[0]
    return np.r_[free + PRIOR_SCALE * along_prior * prior, fitted.intercept_]


def calibrated_probe(
    recipe: Fusion, name: str, rows: list[tuple[str, Shot, np.ndarray]]
) -> np.ndarray | None:
    """Fit one probe to the shots that have its label, and print its cross-validated accuracy.

    Return None if it is too often wrong on any one source to be of use.
    """
    sources, shots, vectors = map(np.array, zip(*rows, strict=True))
    labels, prior = np.array([getattr(one, name) for one in shots]), prior_direction(recipe, name)
    folds = np.array([zlib.crc32(one.sitting.encode()) % FOLDS for one in shots])

    def fit(kept: np.ndarray) -> np.ndarray:
        probe = fit_probe(vectors[kept], labels[kept], sources[kept], prior)
        probe[-1] -= MIN_LOG_ODDS[name]
        return probe

    is_right = np.zeros(len(labels), bool)
    for fold in range(FOLDS):
        probe, held_out = fit(folds != fold), folds == fold
        is_right[held_out] = (vectors[held_out] @ probe[:-1] + probe[-1] > 0) == labels[held_out]
    shares = []
    for source, label in dict.fromkeys(zip(sources, labels, strict=True)):
        shares.append(share := is_right[(sources == source) & (labels == label)].mean())
        print(f"{name:6}{'with' if label else 'without':8}{source:35}{share:7.1%}")
    return fit(folds >= 0).astype(np.float32) if min(shares) >= MIN_ACCURACY else None


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--recipe", default="fusion")
    recipe = get_recipe(parser.parse_args().recipe)
    shots = [(source, shot) for source, some in tuning_shots().items() for shot in some]
    rows = [
        (source, shot, describe_photo(recipe, shot.photo))
        for source, shot in track(shots, "Describing", "photos")
    ]
    probes = {
        name: calibrated_probe(recipe, name, [r for r in rows if getattr(r[1], name) is not None])
        for name in CAPTIONS
    }
    kept = {name: probe for name, probe in probes.items() if probe is not None}
    recipe.scene_file.write_bytes(Part.of_arrays(**kept).read())
    print(f"Wrote {', '.join(kept)} to {recipe.scene_file}")


if __name__ == "__main__":
    main()
