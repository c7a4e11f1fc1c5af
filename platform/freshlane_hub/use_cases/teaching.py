"""Teaching a store from a manager's labelled photos."""

import hashlib
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from django.core.files.base import ContentFile
from django.db import transaction
from django.template.defaultfilters import pluralize
from django.utils import timezone
from django.utils.text import get_text_list

from freshlane_hub.audit.log import COMMAND_LINE, Actor, Values, audit
from freshlane_hub.catalog.assortments import list_item, revise_listing
from freshlane_hub.catalog.codes import set_codes, variants_for
from freshlane_hub.catalog.models import Listing
from freshlane_hub.chain.models import Store
from freshlane_hub.jobs.requests import request_retrain
from freshlane_hub.learning.interventions import withdraw
from freshlane_hub.learning.models import Example, Intervention, Trust
from freshlane_hub.use_cases.assortments import audit_values, list_with_old_values
from freshlane_vision.arrays import pack_vector
from freshlane_vision.codes import code_key
from freshlane_vision.errors import PhotoError
from freshlane_vision.imaging.cropping import crop_produce
from freshlane_vision.imaging.folders import LabelledPhoto, OnSkip
from freshlane_vision.imaging.photos import decode_photo, encode_jpeg, read_photo
from freshlane_vision.items import Item
from freshlane_vision.learning.policy import Change
from freshlane_vision.progress import track
from freshlane_vision.recipes import get_recipe
from freshlane_vision.training import describe_photo

# Bounds both the crops held in memory and the time that lanes wait for the store's lock.
_PHOTOS_PER_TRANSACTION = 500

Effect = str
"""What became of a photo: "added", "relabelled" or "unchanged"."""


@dataclass(frozen=True)
class PreparedPhoto:
    """A labelled photo, ready to save: its hash, its JPEG crop, and vectors by descriptor."""

    item: Item
    sha256: str
    crop: bytes
    vectors: dict[str, bytes]


def prepare_photo(photo: bytes, item: Item, vectors: dict[str, bytes]) -> PreparedPhoto:
    """Crop a photo, outside any transaction. With no vectors, the next retrain describes it."""
    crop = encode_jpeg(crop_produce(decode_photo(photo)))
    return PreparedPhoto(item, hashlib.sha256(photo).hexdigest(), crop, vectors)


@transaction.atomic
def teach_photo(*, store: Store, photo: PreparedPhoto, by: Actor) -> Example:
    """Teach a store one photo, and return its example."""
    effects, moves = _log_photos(store, [photo], by=by)
    _audit(f"{store.name}, {photo.item}: {_describe(effects)}.", store, moves, by=by, new=effects)
    return store.examples.filter(photo_sha256=photo.sha256).latest("pk")


@transaction.atomic
def teach_item(
    *,
    store: Store,
    item: Item,
    photos: Sequence[PreparedPhoto],
    codes: Sequence[str] = (),
    description: str | None = None,
    by: Actor,
) -> Listing:
    """List an item in a store, add to its codes, and teach it from its photos."""
    listing, old = list_with_old_values(store, item.name, item.group, share=by.is_administrator)
    revise_listing(listing, description=description)
    notes, present = [], [code.value for code in variants_for(listing.item, store)]
    if set(map(code_key, codes)) - set(map(code_key, present)):
        notes = set_codes(item=listing.item, store=store, codes=[*present, *codes])
    effects, moves = _log_photos(store, photos, by=by)
    new = audit_values(listing)
    if set(effects) - {"unchanged"} or not old:
        text = f"Taught {store.name} {listing}: {_describe(effects) or 'its name alone'}."
    elif new != old:
        text = f"Changed the codes or plain words of {listing} in {store.name}. No photo is new."
    else:
        text = f"Nothing new: {store.name} already has {listing}"
        text += f", and {pluralize(photos, 'this photo,these photos')} of it." if photos else "."
    _audit(" ".join([text, *notes]), store, moves, by=by, old=old, new={**new, **effects})
    return listing


def import_photos(
    *, store: Store, photos: Sequence[LabelledPhoto], on_skip: OnSkip, by: Actor = COMMAND_LINE
) -> Counter[Effect]:
    """Teach a store from files, a batch at a time. It is safe to repeat, and so to resume."""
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
            effects.update(_import_batch(store, batch, by=by))
            batch = []
    if batch:
        effects.update(_import_batch(store, batch, by=by))
    return effects


@transaction.atomic
def _import_batch(store: Store, photos: Sequence[PreparedPhoto], *, by: Actor) -> Counter[Effect]:
    effects, moves = _log_photos(store, photos, by=by)
    _audit(f"Imported into {store.name}: {_describe(effects)}.", store, moves, by=by, new=effects)
    return effects


def _audit(
    text: str,
    store: Store,
    moves: Intervention | None,
    *,
    by: Actor,
    new: Values,
    old: Values | None = None,
) -> None:
    text = f"{text} {moves.summary}." if moves else text
    audit(text, by=by, stores=[store], old=old, new=new, undo=moves.pk if moves else None)


def _describe(effects: Counter[Effect]) -> str:
    return ", ".join(f"{count} photo{pluralize(count)} {name}" for name, count in effects.items())


def _log_photos(
    store: Store, photos: Sequence[PreparedPhoto], *, by: Actor
) -> tuple[Counter[Effect], Intervention | None]:
    """Add photos to the log, and return what became of them.

    Those that it has under another item are relabelled, by an intervention that can be taken back.
    """
    now = timezone.now()
    listings = {
        item: list_item(store=store, name=item.name, group=item.group, share=by.is_administrator)
        # In one order, so that two stores adding the same items cannot deadlock.
        for item in sorted(dict.fromkeys(photo.item for photo in photos), key=lambda one: one.id)
    }
    effects: Counter[Effect] = Counter()
    moves, moved_from = None, set[str]()
    for photo in photos:
        item_id = listings[photo.item].item_id
        earlier = store.examples.filter(photo_sha256=photo.sha256, withdrawn_at=None)
        if earlier.filter(item=item_id, is_retired=False).exists():
            effects["unchanged"] += 1
            continue
        if other := earlier.exclude(item=item_id).first():
            moves = moves or store.interventions.create(by=by.name)
            moved_from.add(str(other.item))
        withdraw(earlier, by=moves if other else None)
        effects["relabelled" if other else "added"] += 1
        example = Example.objects.create(
            store=store,
            item_id=item_id,
            operator="" if by == COMMAND_LINE else by.name,
            trust=Trust.MANAGER,
            seen_at=now,
            added_by=moves if other else None,
            crop=ContentFile(photo.crop, "crop.jpg"),
            photo_sha256=photo.sha256,
        )
        for descriptor, data in photo.vectors.items():
            example.vectors.create(descriptor=descriptor, data=data)
    if set(effects) - {"unchanged"}:
        request_retrain(store.pk, Change.PHOTOS)
    if moves:
        count, names = effects["relabelled"], get_text_list([*sorted(moved_from)], "and")
        moves.summary = f"Moved {count} photo{pluralize(count)} from {names}"
        moves.save(update_fields=["summary"])
    return effects, moves
