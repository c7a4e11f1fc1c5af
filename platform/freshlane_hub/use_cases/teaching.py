"""A manager's labelled photos, into a store's log."""

import hashlib
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from django.core.files.base import ContentFile
from django.db import transaction
from django.utils import timezone

from freshlane_hub.catalog.assortments import list_item
from freshlane_hub.chain.models import Store
from freshlane_hub.jobs.requests import request_retrain
from freshlane_hub.learning.models import Example, Trust
from freshlane_hub.use_cases.interventions import withdraw
from freshlane_vision.arrays import pack_vector
from freshlane_vision.errors import PhotoError
from freshlane_vision.imaging.cropping import crop_produce
from freshlane_vision.imaging.folders import LabelledPhoto, OnSkip
from freshlane_vision.imaging.photos import decode_photo, encode_jpeg, read_photo
from freshlane_vision.items import Item
from freshlane_vision.progress import track
from freshlane_vision.recipes import get_recipe
from freshlane_vision.training import describe_photo

# Bounds both the crops held in memory and the time that lanes wait for the store's lock.
_PHOTOS_PER_TRANSACTION = 500

Effect = Literal["added", "relabelled", "unchanged"]


@dataclass(frozen=True)
class PreparedPhoto:
    item: Item
    sha256: str
    crop: bytes
    vectors: dict[str, bytes]


def prepare_photo(photo: bytes, item: Item, vectors: dict[str, bytes]) -> PreparedPhoto:
    """With no vectors, the next retrain describes the crop."""
    crop = encode_jpeg(crop_produce(decode_photo(photo)))
    return PreparedPhoto(item, hashlib.sha256(photo).hexdigest(), crop, vectors)


def import_photos(
    *, store: Store, photos: Sequence[LabelledPhoto], on_skip: OnSkip
) -> Counter[Effect]:
    """Safe to repeat, and so to resume after an interruption."""
    recipe = get_recipe(store.recipe)
    recipe.prepare()
    effects: Counter[Effect] = Counter()
    batch: list[PreparedPhoto] = []
    first_seen: dict[str, LabelledPhoto] = {}
    for photo in track(photos, "Importing photos", "photos"):
        try:
            data = read_photo(photo.path)
            vector = pack_vector(describe_photo(recipe, data))
            prepared = prepare_photo(data, photo.item, {recipe.descriptor: vector})
        except PhotoError as error:
            on_skip(photo.path, str(error))
            continue
        twin = first_seen.setdefault(prepared.sha256, photo)
        if twin.item.id != photo.item.id:
            on_skip(photo.path, f"it is a copy of {twin.path}, which is of another item")
            continue
        batch.append(prepared)
        if len(batch) == _PHOTOS_PER_TRANSACTION:
            effects.update(log_photos(store=store, photos=batch, share_new_items=True))
            batch = []
    effects.update(log_photos(store=store, photos=batch, share_new_items=True))
    return effects


@transaction.atomic
def log_photos(
    *, store: Store, photos: Sequence[PreparedPhoto], share_new_items: bool, operator: str = ""
) -> list[Effect]:
    """A photo that the log has under another item is relabelled."""
    now = timezone.now()
    listings = {
        item: list_item(store=store, name=item.name, group=item.group, share=share_new_items)
        # In one order, so that two stores adding the same items cannot deadlock.
        for item in sorted(dict.fromkeys(photo.item for photo in photos), key=lambda one: one.id)
    }
    effects: list[Effect] = []
    for photo in photos:
        item_id = listings[photo.item].item_id
        earlier = store.examples.filter(photo_sha256=photo.sha256, withdrawn_at=None)
        if earlier.filter(item=item_id, is_retired=False).exists():
            effects.append("unchanged")
            continue
        effects.append("relabelled" if withdraw(earlier) else "added")
        example = Example.objects.create(
            store=store,
            item_id=item_id,
            operator=operator,
            trust=Trust.MANAGER,
            seen_at=now,
            crop=ContentFile(photo.crop, "crop.jpg"),
            photo_sha256=photo.sha256,
        )
        for descriptor, data in photo.vectors.items():
            example.vectors.create(descriptor=descriptor, data=data)
    if set(effects) - {"unchanged"}:
        request_retrain(store.pk)
    return effects
