"""Examples' vectors, made from their crops where the hub has none of the right descriptor."""

import logging
from collections.abc import Iterator, Sequence

from django.db.models import Exists, OuterRef, QuerySet

from freshlane_hub.jobs.slices import TimeSlice
from freshlane_hub.learning.models import Example, Vector
from freshlane_vision.arrays import Floats, pack_vector, unpack_vector
from freshlane_vision.errors import PhotoError
from freshlane_vision.imaging.cropping import View
from freshlane_vision.imaging.photos import decode_photo
from freshlane_vision.recipes.interface import Recipe

logger = logging.getLogger(__name__)

_IDS_PER_QUERY = 5000


def stored_vectors(ids: Sequence[int], descriptor: str) -> dict[int, Floats]:
    """Return the vectors of this descriptor that the hub has, by example id."""
    vectors: dict[int, Floats] = {}
    for start in range(0, len(ids), _IDS_PER_QUERY):
        rows = Vector.objects.filter(
            example__in=ids[start : start + _IDS_PER_QUERY], descriptor=descriptor
        )
        vectors |= {pk: unpack_vector(data) for pk, data in rows.values_list("example", "data")}
    return vectors


def vectors_of(ids: Sequence[int], recipe: Recipe) -> dict[int, Floats]:
    """Return the examples' vectors by id, describing the crops of those that have none.

    An example with neither a vector nor a readable crop is left out. If the describing takes more
    than a time slice, this raises `OutOfTimeError`, and the next call goes on from there.
    """
    vectors = stored_vectors(ids, recipe.descriptor)
    time_slice = TimeSlice()
    for pk, vector in describe_crops([pk for pk in ids if pk not in vectors], recipe):
        if vector is not None:
            vectors[pk] = vector
            time_slice.check()
    return vectors


def undescribed(examples: QuerySet[Example], recipe: Recipe) -> list[int]:
    """Return the ids of the examples that have a crop, but no vector for this recipe."""
    vector = Vector.objects.filter(example=OuterRef("pk"), descriptor=recipe.descriptor)
    return list(examples.filter(~Exists(vector)).exclude(crop="").values_list("pk", flat=True))


def describe_crops(ids: Sequence[int], recipe: Recipe) -> Iterator[tuple[int, Floats | None]]:
    """Describe each example's crop and save the vector. Yield its id, with None if unreadable."""
    for start in range(0, len(ids), _IDS_PER_QUERY):
        examples = Example.objects.filter(pk__in=ids[start : start + _IDS_PER_QUERY])
        for example in examples.exclude(crop="").only("crop").order_by("pk"):
            try:
                data = pack_vector(recipe.describe(View(decode_photo(read_crop(example)))))
            except PhotoError as error:
                logger.warning("The crop of example %d cannot be read: %s", example.pk, error)
                yield example.pk, None
                continue
            example.vectors.get_or_create(descriptor=recipe.descriptor, defaults={"data": data})
            yield example.pk, unpack_vector(data)


def read_crop(example: Example) -> bytes:
    """Return an example's JPEG, or raise `PhotoError` if it is gone."""
    try:
        with example.crop.open("rb") as file:
            crop: bytes = file.read()
    except (ValueError, FileNotFoundError) as error:
        raise PhotoError("the hub no longer has it") from error
    return crop
