"""What a store's next model learns from, read out of its log and the chain's snapshot."""

import logging
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta

from django.db import transaction
from django.db.models import Max, OuterRef, QuerySet, Subquery

from freshlane_hub.catalog.assortments import assortment_of
from freshlane_hub.chain.models import Store
from freshlane_hub.chain.stores import lock_store
from freshlane_hub.learning.models import Example, Prototype, Snapshot, Trust, Vector
from freshlane_hub.learning.snapshots import current_snapshot
from freshlane_vision.arrays import Floats, pack_vector, unpack_vector
from freshlane_vision.errors import PhotoError
from freshlane_vision.items import Item
from freshlane_vision.learning.corrections import Lesson, with_confirmations, witness_of
from freshlane_vision.learning.prototypes import Sighting, select_prototypes
from freshlane_vision.photos import decode_photo
from freshlane_vision.recipes.interface import Likeness, Recipe

logger = logging.getLogger(__name__)

LESSON_LIFE = timedelta(days=30)


@dataclass(frozen=True)
class Curriculum:
    revision: int
    snapshot: Snapshot | None
    items: list[Item]
    considered: dict[str, int]
    prototypes: list[Prototype]
    examples: list[tuple[str, Floats]]
    lessons: list[Lesson]


def read_curriculum(*, store: Store, recipe: Recipe, now: datetime) -> Curriculum:
    # Only this much needs the lock. Examples are never edited, so the rest can be read after it.
    with transaction.atomic():
        revision = lock_store(store.pk).revision
        items = assortment_of(store)
        snapshot = current_snapshot()
        considered = {str(lane.pk): lane.watermark for lane in store.lanes.all()}
        last_example = store.examples.aggregate(last=Max("pk"))["last"] or 0

    listed = Example.objects.filter(item__in=[int(item.id) for item in items], withdrawn_at=None)
    by_item: dict[int, dict[Example, Lesson]] = defaultdict(dict)
    for example, vector in _with_vectors(
        listed.filter(store=store, pk__lte=last_example).select_related("event"), recipe
    ):
        by_item[example.item_id][example] = _as_lesson(example, vector)
    from_chain = (
        listed.filter(snapshots=snapshot).exclude(store=store) if snapshot else listed.none()
    )
    examples = [(str(one.item_id), vector) for one, vector in _with_vectors(from_chain, recipe)]

    prototypes, lessons = [], []
    for labels in by_item.values():
        vetted = _vet(labels, recipe.likeness)
        trusted = [(example, lesson) for example, lesson in vetted.items() if lesson.trusted]
        sightings = [
            Sighting(lesson.vector, lesson.at, one.is_correction or one.trust == Trust.MANAGER)
            for one, lesson in trusted
        ]
        for index, uses in select_prototypes(sightings, recipe.likeness, now.timestamp()).items():
            example, lesson = trusted[index]
            prototypes.append(Prototype(example=example, store=store, uses=uses, counted_at=now))
            examples.append((lesson.item, lesson.vector))
        lessons += [
            lesson
            for one, lesson in vetted.items()
            if one.is_correction and one.trust == Trust.CASHIER and now - one.seen_at < LESSON_LIFE
        ]
    lessons.sort(key=lambda lesson: lesson.at)
    return Curriculum(revision, snapshot, items, considered, prototypes, examples, lessons)


def _vet(labels: dict[Example, Lesson], likeness: Likeness) -> dict[Example, Lesson]:
    """An implausible label waits for a second opinion, and shoppers cannot give one."""
    staff = [lesson for example, lesson in labels.items() if example.trust != Trust.SHOPPER]
    return dict(zip(labels, with_confirmations([*labels.values()], staff, likeness), strict=True))


def _as_lesson(example: Example, vector: Floats) -> Lesson:
    witness = witness_of(str(example.lane_id), example.operator)
    at = example.seen_at.timestamp()
    event = str(example.event.uuid) if example.event else ""
    return Lesson(event, str(example.item_id), vector, example.is_plausible, witness, at)


def _with_vectors(examples: QuerySet[Example], recipe: Recipe) -> Iterator[tuple[Example, Floats]]:
    """Oldest first."""
    vectors = Vector.objects.filter(example=OuterRef("pk"), descriptor=recipe.descriptor)
    for row in examples.annotate(vector=Subquery(vectors.values("data"))).order_by("seen_at", "pk"):
        if data := row.vector or _describe(row, recipe):
            yield row, unpack_vector(data)


def _describe(example: Example, recipe: Recipe) -> bytes | None:
    """For an example that came with no vector, a bad one, or one of another descriptor."""
    if not example.crop:
        return None
    try:
        with example.crop.open("rb") as file:
            crop = decode_photo(file.read())
    except (FileNotFoundError, PhotoError) as error:
        logger.warning("The crop of example %d cannot be read: %s", example.pk, error)
        return None
    data = pack_vector(recipe.describe(crop))
    example.vectors.get_or_create(descriptor=recipe.descriptor, defaults={"data": data})
    return data
