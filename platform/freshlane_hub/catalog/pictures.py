"""The pictures that managers approve for items."""

import hashlib

import numpy as np
from django.db.models import F, Q, QuerySet
from PIL import Image

from freshlane_hub.catalog.models import Item, Picture
from freshlane_hub.chain.models import Store
from freshlane_hub.chain.stores import lock_stores
from freshlane_vision.imaging.photos import decode_photo, encode_jpeg

_SIDE = 480


def as_tile(photo: bytes) -> bytes:
    """Return a photo as a JPEG for a till's screen: upright, small and without metadata."""
    image = Image.fromarray(decode_photo(photo))
    image.thumbnail((_SIDE, _SIDE))
    return encode_jpeg(np.asarray(image))


def approved_pictures(store: Store | None) -> QuerySet[Picture]:
    """Return the pictures that apply in a store: its own first, then the chain's."""
    pictures = Picture.objects.filter(Q(store=store) | Q(store=None))
    return pictures.order_by(F("store").asc(nulls_last=True))


def set_picture(*, item: Item, store: Store | None, jpeg: bytes | None) -> bool:
    """Give an item its picture in one store or in all, or remove it. Returns whether it changed."""
    stored = Picture.objects.filter(item=item, store=store)
    digest = None if jpeg is None else hashlib.sha256(jpeg).hexdigest()
    if stored.values_list("sha256", flat=True).first() == digest:
        return False
    announce_pictures([store.pk] if store else list(item.listings.values_list("store", flat=True)))
    stored.delete()
    if jpeg and digest:
        Picture.objects.create(item=item, store=store, jpeg=jpeg, sha256=digest)
    return True


def announce_pictures(store_ids: list[int]) -> None:
    """Have these stores' lanes fetch their pictures at the next poll."""
    lock_stores(store_ids)
    Store.objects.filter(pk__in=store_ids).update(pictures_revision=F("pictures_revision") + 1)
