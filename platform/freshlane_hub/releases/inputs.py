"""Reads what a store's next model learns from: its log, its sales and the chain's snapshot."""

import functools
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime

from django.db import transaction
from django.db.models import Max
from django.utils import timezone

from freshlane_hub.catalog.assortments import assortment_of, units_sold_in
from freshlane_hub.catalog.codes import barcode_patterns
from freshlane_hub.chain.models import PendingChange, Store
from freshlane_hub.chain.stores import lock_store
from freshlane_hub.learning.log import read_log
from freshlane_hub.learning.models import IN_PLAY, Example, Snapshot
from freshlane_hub.learning.sales import read_sales
from freshlane_hub.learning.snapshots import current_snapshot
from freshlane_hub.learning.vectors import stored_vectors, vectors_of
from freshlane_hub.releases.parts import open_model
from freshlane_hub.releases.training_photos import released_photos
from freshlane_vision.arrays import Floats
from freshlane_vision.learning.policy import Action, Change, Labelling
from freshlane_vision.learning.retraining import CurrentRelease, TrainingInputs
from freshlane_vision.learning.split import ChainExample
from freshlane_vision.recipes import get_recipe
from freshlane_vision.recipes.interface import Recipe


@dataclass(frozen=True)
class StoreInputs:
    """Training inputs, and the rows that they were read from."""

    store: Store
    """As it stood when this was read."""
    read_at: datetime
    locked_at: datetime
    """The inputs have every example that was logged before this, and none that was logged after."""
    snapshot: Snapshot | None
    changes: Mapping[Change, PendingChange]
    training: TrainingInputs
    current: CurrentRelease | None


def read_inputs(*, store_id: int, now: datetime) -> StoreInputs:
    """Read a store's training inputs at one revision, and the release that they would replace."""
    # Only this much needs the lock. What changes later raises the revision, so is trained again.
    with transaction.atomic():
        store = lock_store(store_id)
        items = assortment_of(store)
        changes = {Change(one.kind): one for one in store.pending_changes.all()}
        locked_at = timezone.now()
        watermarks = {str(lane.pk): lane.watermark for lane in store.lanes.all()}
        last_example = store.examples.aggregate(last=Max("pk"))["last"] or 0

    recipe = get_recipe(store.recipe)
    listed = {int(item.id) for item in items}
    own = store.examples.filter(pk__lte=last_example)
    # Only these go into the query, since a whole assortment may be more than SQLite takes.
    taught = listed.intersection(own.filter(IN_PLAY).values_list("item", flat=True).distinct())
    own_photos, chain_photos = released_photos(store)
    snapshot, offered = _offered_by_chain(store, listed, chain_photos)
    training = TrainingInputs(
        recipe=store.recipe,
        items=items,
        log=read_log(own.filter(item__in=taught), recipe),
        chain=_with_vectors(offered, snapshot, recipe),
        sales=read_sales(store, descriptor=recipe.descriptor, now=now),
        chain_sales=snapshot.sales if snapshot else {},
        units_sold=units_sold_in(store),
        barcode_patterns=barcode_patterns(),
        now=now.timestamp(),
        half_life=store.half_life,
        sure_and_wrong_budget=store.sure_and_wrong_budget,
        first_spot_check_share=store.first_spot_check_share,
        last_correction=own.filter(is_correction=True).aggregate(last=Max("pk"))["last"],
        store=store.code,
        lane_watermarks=watermarks,
        changes=changes,
        read_second_vectors=stored_vectors,
    )
    current = None
    if store.release:
        current = CurrentRelease(
            model=open_model(store.release.model),
            fingerprint=store.release.model.fingerprint,
            own_photos=own_photos,
            chain_photos=chain_photos,
            is_pinned=store.pinned_at is not None,
            withdrawn_from_chain=_withdrawn(dict(chain_photos.items() - offered.items())),
            read_vectors=stored_vectors,
        )
    return StoreInputs(store, now, locked_at, snapshot, changes, training, current)


def _offered_by_chain(
    store: Store, listed: set[int], released: Labelling
) -> tuple[Snapshot | None, Labelling]:
    """Return the snapshot that the store trains on, and the other stores' examples, newest first.

    If the gate has refused the current snapshot, the store keeps what its released model has.
    """
    snapshot = current_snapshot()
    if snapshot is None:
        return None, {}
    refusals = store.trained_models.filter(snapshot=snapshot, action=Action.DROP_CHAIN)
    if store.release and refusals.exists():
        gone, items = _withdrawn(released), set(map(str, listed))
        kept = [pk for pk, item in released.items() if item in items and pk not in gone]
        return store.release.model.snapshot, {pk: released[pk] for pk in sorted(kept, reverse=True)}
    others = snapshot.examples.filter(withdrawn_at=None).exclude(store=store)
    return snapshot, {
        pk: str(item)
        for pk, item in others.order_by("-pk").values_list("pk", "item")
        if item in listed
    }


def _withdrawn(photos: Labelling) -> set[int]:
    """Return those that have left the log, or no longer stand for the same item."""
    live = Example.objects.filter(withdrawn_at=None).only("item").in_bulk(list(photos))
    return {pk for pk, item in photos.items() if pk not in live or str(live[pk].item_id) != item}


def _with_vectors(
    offered: Labelling, snapshot: Snapshot | None, recipe: Recipe
) -> list[ChainExample]:
    vectors = _vector_cache(snapshot.built_at, recipe.descriptor) if snapshot else {}
    vectors |= vectors_of([pk for pk in offered if pk not in vectors], recipe)
    return [ChainExample(pk, item, vectors[pk]) for pk, item in offered.items() if pk in vectors]


@functools.lru_cache(maxsize=2)
def _vector_cache(snapshot_built_at: datetime, descriptor: str) -> dict[int, Floats]:
    """Return a worker's cache of a snapshot's vectors, which every store trains on."""
    return {}
