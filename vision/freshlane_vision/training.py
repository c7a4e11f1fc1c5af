"""Trains a model from labelled vectors or photos, with or without a hub."""

import hashlib
import logging
import os
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from pathlib import Path

import numpy as np

from freshlane_vision.arrays import Floats
from freshlane_vision.encoders.cache import cached_vector
from freshlane_vision.errors import EncoderUnavailableError, FreshlaneError, PhotoError
from freshlane_vision.imaging.cropping import CROP_VERSION, look_at
from freshlane_vision.imaging.folders import LabelledPhoto, OnSkip
from freshlane_vision.imaging.photos import decode_photo, read_photo
from freshlane_vision.items import Item
from freshlane_vision.kinds.matching import with_kinds
from freshlane_vision.learning.corrections import MAX_CORRECTIONS, Correction
from freshlane_vision.learning.piece_weights import PieceWeight
from freshlane_vision.learning.second_look import SecondLookSet, choose_photos, second_look_set
from freshlane_vision.models.corrections import correction_parts
from freshlane_vision.models.manifest import FORMAT, Manifest
from freshlane_vision.models.parts import Model
from freshlane_vision.models.piece_weights import piece_weight_parts
from freshlane_vision.models.prior import prior_parts
from freshlane_vision.models.second_look import with_second_look
from freshlane_vision.progress import track
from freshlane_vision.recipes.interface import Recipe, SecondLookRecipe, TrainingSet

logger = logging.getLogger(__name__)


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
    barcode_patterns: Sequence[str] = (),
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
        barcode_patterns=list(barcode_patterns),
        sure_above=sure_above or recipe.sure_above,
        spot_check_share=spot_check_share,
        settings=fitted.settings,
        parts={name: part.reference for name, part in parts.items()},
        considered=dict(lane_watermarks or {}),
    )
    return Model(manifest, {part.reference: part for part in parts.values()}.__getitem__)


def add_second_look(model: Model, taught: SecondLookSet) -> Model:
    """Train a second look, and return the model with it."""
    own, chain = taught.examples(taught.own), taught.examples(taught.chain)
    second = train_model(taught.recipe, taught.items, own, from_chain=chain)
    return with_second_look(model, second)


def add_second_look_from_photos(
    model: Model,
    recipe: SecondLookRecipe,
    photos: Sequence[tuple[str, Path]],
    *,
    from_chain: Sequence[tuple[str, Path]] = (),
) -> Model:
    """Fetch the second look's encoder, and teach it the model's names and some of its photos.

    A photo is an item's id and a file that can be read.
    """
    items = model.manifest.items
    recipe.fetch()
    names = recipe.names_to_embed(items)
    list(track(recipe.embed_each(names), "Second look: item names", "names", total=len(names)))
    own, chain = ({_id_of(*one): one[0] for one in some} for some in (photos, from_chain))
    paths = {_id_of(item, path): path for item, path in [*photos, *from_chain]}
    chosen = [pk for some in choose_photos(own, chain).values() for pk in some]
    vectors = {
        pk: describe_photo(recipe, read_photo(paths[pk]))
        for pk in track(chosen, "Second look: photos", "photos")
    }
    taught = second_look_set(recipe, items, own, chain, lambda *_: vectors)
    return add_second_look(model, taught) if taught else model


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
    examples, readable = [], []
    for photo in track(photos, "Describing photos", "photos"):
        try:
            examples.append((photo.item.id, describe_photo(recipe, read_photo(photo.path))))
        except PhotoError as error:
            on_skip(photo.path, str(error))
        else:
            readable.append((photo.item.id, photo.path))
    if photos and not examples:
        raise FreshlaneError("None of the photos could be read.")
    model = train_model(recipe, with_kinds(list(items.values())), examples, last=last)
    if recipe.second_look:
        try:
            return add_second_look_from_photos(model, recipe.second_look, readable)
        except EncoderUnavailableError as error:
            logger.warning("The model goes without a second look. %s", error)
    return model


def _id_of(item_id: str, photo: Path) -> int:
    """Return an id that shuffles an item's photos, since neighbours look alike.

    It is the same in every run, so the photos that were described last time are chosen again.
    """
    name = f"{item_id}/".encode() + os.fsencode(photo.name)
    return int.from_bytes(hashlib.sha256(name).digest()[:8])
