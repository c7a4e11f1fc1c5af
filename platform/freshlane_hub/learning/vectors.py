"""Examples' vectors, made from their crops where the hub has none of the right descriptor."""

import logging
import time
from collections.abc import Sequence

from freshlane_hub.learning.models import Example, Vector
from freshlane_vision.arrays import Floats, pack_vector, unpack_vector
from freshlane_vision.errors import PhotoError
from freshlane_vision.imaging.cropping import View
from freshlane_vision.imaging.photos import decode_photo
from freshlane_vision.recipes.interface import Recipe

logger = logging.getLogger(__name__)

DESCRIBING_SECONDS = 20

_IDS_PER_QUERY = 5000


class OutOfTimeError(Exception):
    """There is more to describe, and other jobs should have a turn. What was done is kept."""


def stored_vectors(ids: Sequence[int], descriptor: str) -> dict[int, Floats]:
    vectors: dict[int, Floats] = {}
    for start in range(0, len(ids), _IDS_PER_QUERY):
        rows = Vector.objects.filter(
            example__in=ids[start : start + _IDS_PER_QUERY], descriptor=descriptor
        )
        vectors |= {pk: unpack_vector(data) for pk, data in rows.values_list("example", "data")}
    return vectors


def vectors_of(ids: Sequence[int], recipe: Recipe) -> dict[int, Floats]:
    """An example with neither a vector nor a readable crop is left out."""
    vectors = stored_vectors(ids, recipe.descriptor)
    deadline = time.monotonic() + DESCRIBING_SECONDS
    lacking = Example.objects.exclude(crop="").in_bulk([pk for pk in ids if pk not in vectors])
    for example in lacking.values():
        try:
            data = pack_vector(recipe.describe(View(decode_photo(read_crop(example)))))
        except PhotoError as error:
            logger.warning("The crop of example %d cannot be read: %s", example.pk, error)
            continue
        example.vectors.get_or_create(descriptor=recipe.descriptor, defaults={"data": data})
        vectors[example.pk] = unpack_vector(data)
        if time.monotonic() > deadline:
            raise OutOfTimeError
    return vectors


def read_crop(example: Example) -> bytes:
    try:
        with example.crop.open("rb") as file:
            crop: bytes = file.read()
    except (ValueError, FileNotFoundError) as error:
        raise PhotoError("the hub no longer has it") from error
    return crop
