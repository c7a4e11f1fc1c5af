"""Trains a model from labelled vectors or photos, with or without a hub."""

from collections.abc import Mapping, Sequence
from datetime import UTC, datetime

import numpy as np

from freshlane_vision.arrays import Floats
from freshlane_vision.encoders.cache import cached_vector
from freshlane_vision.errors import FreshlaneError, PhotoError
from freshlane_vision.imaging.cropping import CROP_VERSION, look_at
from freshlane_vision.imaging.folders import LabelledPhoto, OnSkip
from freshlane_vision.imaging.photos import decode_photo, read_photo
from freshlane_vision.items import Item
from freshlane_vision.learning.corrections import MAX_CORRECTIONS, Correction
from freshlane_vision.learning.piece_weights import PieceWeight
from freshlane_vision.models.corrections import correction_parts
from freshlane_vision.models.manifest import FORMAT, Manifest
from freshlane_vision.models.parts import Model
from freshlane_vision.models.piece_weights import piece_weight_parts
from freshlane_vision.models.prior import prior_parts
from freshlane_vision.progress import track
from freshlane_vision.recipes.interface import Recipe, TrainingSet


def describe_photo(recipe: Recipe, photo: bytes) -> Floats:
    """Decode and crop a photo, and return its vector. Results are cached by the photo's content."""
    return cached_vector(
        f"{recipe.descriptor}/crop{CROP_VERSION}",
        photo,
        lambda: recipe.describe(look_at(decode_photo(photo))),
    )


def train_model(
    recipe: Recipe,
    items: Sequence[Item],
    examples: Sequence[tuple[str, Floats]],
    *,
    from_chain: Sequence[tuple[str, Floats]] = (),
    corrections: Sequence[Correction] = (),
    prior: Sequence[float] = (),
    piece_weights: Sequence[PieceWeight | None] = (),
    store: str | None = None,
    lane_watermarks: Mapping[str, int] | None = None,
    sure_above: float | None = None,
    spot_check_share: float = 0,
    last: Model | None = None,
) -> Model:
    """Fit a recipe to the examples, and return the model, unsigned.

    An example is an item's id and a vector. `examples` are the store's own, and `from_chain` are
    other stores'. `prior` and `piece_weights` have an entry for each item. `last` is an earlier
    model, which may save work.
    """
    positions = {item.id: index for index, item in enumerate(items)}
    both = [*examples, *from_chain]
    vectors = np.array([vector for _, vector in both], np.float32)
    training = TrainingSet(
        vectors=vectors.reshape(-1, recipe.vector_length),
        labels=np.array([positions[item_id] for item_id, _ in both], np.intp),
        is_own=np.arange(len(both)) < len(examples),
    )
    fitted = recipe.fit(items, training, last)
    parts = (
        fitted.parts
        | correction_parts(corrections[-MAX_CORRECTIONS:])
        | prior_parts(prior)
        | piece_weight_parts(piece_weights)
    )
    manifest = Manifest(
        format=FORMAT,
        recipe=recipe.name,
        descriptor=recipe.descriptor,
        vector_length=recipe.vector_length,
        trained_at=datetime.now(UTC),
        store=store,
        items=list(items),
        sure_above=sure_above or recipe.sure_above,
        spot_check_share=spot_check_share,
        settings=fitted.settings,
        parts={name: part.reference for name, part in parts.items()},
        considered=dict(lane_watermarks or {}),
    )
    return Model(manifest, {part.reference: part for part in parts.values()}.__getitem__)


def train_on_photos(
    recipe: Recipe,
    photos: Sequence[LabelledPhoto],
    names: Sequence[Item],
    on_skip: OnSkip,
    last: Model | None = None,
) -> Model:
    """Train a model from photo files and item names. Unreadable photos go to `on_skip`."""
    items: dict[str, Item] = {}
    for item in [*names, *(photo.item for photo in photos)]:
        items.setdefault(item.id, item)
    if not items:
        raise FreshlaneError("There is nothing to learn: give a photo folder or a names file.")
    if not photos and not recipe.reads_names:
        raise FreshlaneError(f"The {recipe.name} recipe cannot read names, so it needs photos.")
    recipe.prepare()
    examples = []
    for photo in track(photos, "Describing photos", "photos"):
        try:
            examples.append((photo.item.id, describe_photo(recipe, read_photo(photo.path))))
        except PhotoError as error:
            on_skip(photo.path, str(error))
    if photos and not examples:
        raise FreshlaneError("None of the photos could be read.")
    return train_model(recipe, list(items.values()), examples, last=last)
