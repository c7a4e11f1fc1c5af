"""Converts a model of format 1, 2 or 3 to the current format, as it is loaded.

Those formats hold the same vectors under other names. Their weights belong to another classifier,
so the model takes those of the shipped encoder of its kind.
"""

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from freshlane_vision.arrays import Floats, unit
from freshlane_vision.encoders.description import description_file
from freshlane_vision.models.parts import Model
from freshlane_vision.recipes.fusion.calibration import Calibration
from freshlane_vision.recipes.fusion.prompts import Prompts
from freshlane_vision.recipes.fusion.prototypes import Prototypes, prototype_parts, stored_key
from freshlane_vision.recipes.fusion.whitening import Whitening
from freshlane_vision.recipes.interface import SimilarityThresholds

FIRST_CURRENT_FORMAT = 4


def migrated(model: Model) -> Model:
    """Return the model with the parts and calibration that `FusionClassifier` needs."""
    manifest = model.manifest
    names = model.part("names").floats()
    if manifest.format == 1:
        prototypes, noise = (
            _means_of_format_1(model),
            np.zeros((0, manifest.vector_length), np.float32),
        )
    else:
        names |= model.part("strangers").floats()
        prototypes, noise = _centroids_and_photos(model), model.part("ridge").floats()["noise"]
    prompts = Prompts(names["items"], np.vstack([names["other_produce"], names["other_things"]]))

    calibration = _calibration(
        manifest.settings["calibration"], reads_names=bool(prompts.items.any())
    )
    settings = manifest.settings | {"calibration": calibration.model_dump()}
    parts = prompts.as_parts() | _whitening(noise).as_parts()
    model = replace(model, manifest=manifest.model_copy(update={"settings": settings}))
    return model.with_parts(
        parts | prototype_parts(prototypes, manifest.items), in_place_of="prototypes-"
    )


def _calibration(stored: Mapping[str, Any], *, reads_names: bool) -> Calibration:
    """Take the shipped weights, and shift confidence to the scale of the model's own threshold."""
    encoder = "siglip2-base" if reads_names else "vit-small"
    shipped = Calibration.read(description_file(encoder).with_suffix(".calibration.json"))
    then, now = (
        math.log(one / (1 - one)) for one in (min(stored["sure_above"], 0.999), shipped.sure_above)
    )
    changes = {
        "confidence": shipped.confidence
        | {"constant": shipped.confidence["constant"] + then - now},
        "sure_above": stored["sure_above"],
        "similarity": SimilarityThresholds(**stored["likeness"]),
    }
    return shipped.model_copy(update=changes)


def _means_of_format_1(model: Model) -> dict[int, Prototypes]:
    """Rebuild each item's mean, of which only the embedding was stored.

    The rest is taken to lie along the item's discriminant, on which its mean scores 1.
    """
    stored = model.part("looks").floats()
    counts, centre, discriminants = stored["counts"], stored["centre"], stored["discriminants"]
    if not counts.any():
        return {}
    embeddings, width = stored["mean_summaries"], stored["mean_summaries"].shape[1]
    embeddings = (
        embeddings * np.linalg.norm(centre[:width]) / np.linalg.norm(embeddings.mean(axis=0))
    )
    lacking = 1 - np.vecdot(embeddings - centre[:width], discriminants[:, :width])
    rest = discriminants[:, width:]
    steps = lacking.clip(0) / np.vecdot(rest, rest).clip(1e-9)
    means = np.hstack([embeddings, centre[width:] + steps[:, None] * rest])
    return {
        item: Prototypes.of(mean[None], counts[item, None], is_own=np.array([False]))
        for item, mean in zip(np.flatnonzero(counts).tolist(), means, strict=True)
    }


def _centroids_and_photos(model: Model) -> dict[int, Prototypes]:
    """Join each item's three centroids with the photos from its tills, which format 3 added."""
    counts = model.part("counts").floats()["counts"]
    blocks = [part.floats() for part in model.parts_named("looks-")]
    clusters = [one for b in blocks for one in zip(b["looks"], b["shares"], strict=True)]
    from_tills = {k: v for p in model.parts_named("prototypes-") for k, v in p.floats().items()}
    by_item = {}
    for item, (centroids, shares) in zip(np.flatnonzero(counts).tolist(), clusters, strict=True):
        photos = from_tills.get(stored_key(model.manifest.items[item]), centroids[:0])
        # The centroids cover the photos too, which must not count twice.
        weights = np.r_[shares / shares.sum() * (counts[item] - len(photos)), np.ones(len(photos))]
        vectors, kept = np.vstack([centroids, photos]), weights > 0
        is_own = np.arange(len(vectors)) >= len(centroids)
        by_item[item] = Prototypes.of(vectors[kept], weights[kept], is_own[kept])
    return by_item


def _whitening(noise: Floats) -> Whitening:
    """Return the whitening for a stored matrix N, whose inverse covariance is I - NᵀN.

    A photo's weight in it was not stored, so leaving one out does not change it.
    """
    discounts = np.vecdot(noise, noise).clip(0, 0.99)
    return Whitening(unit(noise), discounts / (1 - discounts), photo_weight=0)
