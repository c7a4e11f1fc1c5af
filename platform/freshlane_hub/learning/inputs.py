"""What a store's next model learns from, read out of its log and the chain's snapshot."""

import functools
import hashlib
from dataclasses import dataclass
from datetime import datetime

from django.db import transaction
from django.db.models import Max

from freshlane_hub.catalog.assortments import assortment_of
from freshlane_hub.chain.models import Store
from freshlane_hub.chain.stores import lock_store
from freshlane_hub.learning.log import read_log
from freshlane_hub.learning.models import Snapshot
from freshlane_hub.learning.snapshots import snapshot_for
from freshlane_hub.learning.sureness import Sureness, sureness_of
from freshlane_hub.learning.vectors import vectors_of
from freshlane_vision.arrays import Floats
from freshlane_vision.items import Item
from freshlane_vision.learning.gate import Examples
from freshlane_vision.learning.split import TrainingSplit, split_log, top_up
from freshlane_vision.models.manifest import FORMAT
from freshlane_vision.recipes import get_recipe


@dataclass(frozen=True)
class Curriculum:
    store: Store
    """As it stood when this was read."""
    read_at: datetime
    snapshot: Snapshot | None
    items: list[Item]
    considered: dict[str, int]
    split: TrainingSplit
    from_elsewhere: Examples
    """The chain's, and the photos that managers have given the store."""
    from_tills: Examples
    sureness: Sureness
    fingerprint: str
    """Equal for two that would give lanes the same model."""

    @property
    def examples(self) -> Examples:
        return [*self.from_elsewhere, *self.from_tills]


def read_curriculum(*, store_id: int, now: datetime) -> Curriculum:
    # Only this much needs the lock. What changes later raises the revision, so is trained again.
    with transaction.atomic():
        store = lock_store(store_id)
        Store.objects.filter(pk=store_id).update(has_new_corrections=False)
        items = assortment_of(store)
        snapshot = snapshot_for(store)
        considered = {str(lane.pk): lane.watermark for lane in store.lanes.all()}
        last_example = store.examples.aggregate(last=Max("pk"))["last"] or 0

    recipe = get_recipe(store.recipe)
    listed = [int(item.id) for item in items]
    own = store.examples.filter(pk__lte=last_example)
    log = read_log(own.filter(item__in=listed), recipe)
    split = split_log(log, recipe.similarity, half_life=store.half_life, now=now.timestamp())
    prototypes = sorted((label for label, _ in split.prototypes), key=lambda label: label.id)

    pooled: list[tuple[str, int]] = []
    vectors: dict[int, Floats] = {}
    if snapshot:
        others = snapshot.examples.filter(item__in=listed, withdrawn_at=None).exclude(store=store)
        newest_first = others.order_by("-pk").values_list("item", "pk")
        pooled = top_up((one.item for one in prototypes), ((str(i), pk) for i, pk in newest_first))
        vectors = _vectors_read_for(snapshot.built_at, recipe.descriptor)
        vectors |= vectors_of([pk for _, pk in pooled if pk not in vectors], recipe)

    sureness = sureness_of(store=store, recipe=recipe, now=now)
    # A lane keeps its own correction until a model has considered it, even one not learned from.
    last_correction = own.filter(is_correction=True).order_by("pk").values("pk").last()
    facts = (
        (FORMAT, store.recipe, recipe.descriptor, items, sureness, pooled, last_correction),
        [(label.id, label.item) for label in prototypes],
        [(lesson.event, lesson.item, lesson.trusted) for lesson in split.lessons],
    )
    return Curriculum(
        store=store,
        read_at=now,
        snapshot=snapshot,
        items=items,
        considered=considered,
        split=split,
        from_elsewhere=[(item, vectors[pk]) for item, pk in pooled if pk in vectors]
        + [(label.item, label.vector) for label in prototypes if not label.is_from_a_till],
        from_tills=[(label.item, label.vector) for label in prototypes if label.is_from_a_till],
        sureness=sureness,
        fingerprint=hashlib.sha256(repr(facts).encode()).hexdigest(),
    )


@functools.lru_cache(maxsize=2)
def _vectors_read_for(snapshot_built_at: datetime, descriptor: str) -> dict[int, Floats]:
    """Every store trains on the same snapshot, so a worker fills this once."""
    return {}
