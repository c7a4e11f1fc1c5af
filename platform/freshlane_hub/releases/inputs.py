"""Reads what a store's next model learns from: its log, its sales and the chain's snapshot."""

import functools
from dataclasses import dataclass
from datetime import datetime

from django.db import transaction
from django.db.models import Max

from freshlane_hub.catalog.assortments import assortment_of
from freshlane_hub.chain.models import Store
from freshlane_hub.chain.stores import lock_store
from freshlane_hub.learning.log import read_log
from freshlane_hub.learning.models import Snapshot
from freshlane_hub.learning.sales import read_sales
from freshlane_hub.learning.snapshots import snapshot_for
from freshlane_hub.learning.vectors import vectors_of
from freshlane_vision.arrays import Floats
from freshlane_vision.learning.retraining import TrainingInputs
from freshlane_vision.learning.split import ChainExample
from freshlane_vision.recipes import get_recipe


@dataclass(frozen=True)
class StoreInputs:
    """Training inputs, and the rows that they were read from."""

    store: Store
    """As it stood when this was read."""
    read_at: datetime
    snapshot: Snapshot | None
    training: TrainingInputs


def read_inputs(*, store_id: int, now: datetime) -> StoreInputs:
    # Only this much needs the lock. What changes later raises the revision, so is trained again.
    with transaction.atomic():
        store = lock_store(store_id)
        items = assortment_of(store)
        snapshot = snapshot_for(store)
        watermarks = {str(lane.pk): lane.watermark for lane in store.lanes.all()}
        last_example = store.examples.aggregate(last=Max("pk"))["last"] or 0

    recipe = get_recipe(store.recipe)
    listed = [int(item.id) for item in items]
    own = store.examples.filter(pk__lte=last_example)
    training = TrainingInputs(
        recipe=store.recipe,
        items=items,
        log=read_log(own.filter(item__in=listed), recipe),
        chain=_chain_examples(snapshot, store, listed) if snapshot else [],
        sales=read_sales(store, descriptor=recipe.descriptor, now=now),
        chain_sales=snapshot.sales if snapshot else {},
        now=now.timestamp(),
        half_life=store.half_life,
        sure_and_wrong_budget=store.sure_and_wrong_budget,
        first_spot_check_share=store.first_spot_check_share,
        last_correction=own.filter(is_correction=True).aggregate(last=Max("pk"))["last"],
        store=store.code,
        lane_watermarks=watermarks,
    )
    return StoreInputs(store, now, snapshot, training)


def _chain_examples(snapshot: Snapshot, store: Store, listed: list[int]) -> list[ChainExample]:
    recipe = get_recipe(store.recipe)
    others = snapshot.examples.filter(item__in=listed, withdrawn_at=None).exclude(store=store)
    rows = others.order_by("-pk").values_list("pk", "item")
    vectors = _vectors_read_for(snapshot.built_at, recipe.descriptor)
    vectors |= vectors_of([pk for pk, _ in rows if pk not in vectors], recipe)
    return [ChainExample(pk, str(item), vectors[pk]) for pk, item in rows if pk in vectors]


@functools.lru_cache(maxsize=2)
def _vectors_read_for(snapshot_built_at: datetime, descriptor: str) -> dict[int, Floats]:
    """Every store trains on the same snapshot, so a worker fills this once."""
    return {}
