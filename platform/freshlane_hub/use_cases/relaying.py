"""Passes cashiers' corrections to a store's other lanes while its retrain waits for a worker.

With 100 busy stores on two cores, a correction would otherwise take six times as long.
"""

from dataclasses import replace
from datetime import datetime, timedelta

from django.db import transaction
from django.db.models import Max, QuerySet
from django.utils import timezone

from freshlane_hub.chain.models import PendingChange, Store
from freshlane_hub.chain.stores import lock_store
from freshlane_hub.jobs.models import Job, Kind, State
from freshlane_hub.learning.log import read_log
from freshlane_hub.learning.models import IN_PLAY, Example, Trust
from freshlane_hub.releases.models import TrainedModel
from freshlane_hub.releases.parts import open_model
from freshlane_hub.use_cases.publishing import publish_corrections
from freshlane_vision.learning.policy import Action, Additions, Change, decide
from freshlane_vision.learning.relaying import add_corrections
from freshlane_vision.learning.split import HELD_OUT_LIFE
from freshlane_vision.models.corrections import read_corrections
from freshlane_vision.models.parts import Model
from freshlane_vision.recipes import get_recipe

_MAX_OVERDUE = timedelta(seconds=5)
# After these, the released model may not have a correction's item or fit its vector.
_NEED_A_RETRAIN = (Change.ASSORTMENT, Change.RECIPE, Change.RECIPE_RESTORED, Change.PIN_LIFTED)


def stores_kept_waiting() -> list[int]:
    """Return the ids of the stores that have new corrections, and whose retrain is overdue."""
    overdue = Job.objects.filter(
        kind=Kind.RETRAIN, state=State.QUEUED, due_at__lt=timezone.now() - _MAX_OVERDUE
    )
    waiting = PendingChange.objects.filter(
        kind=Change.CORRECTIONS, store__in=overdue.values("store")
    )
    return list(waiting.values_list("store", flat=True))


def relay_corrections(store_id: int, *, now: datetime) -> None:
    """Release the store's model again with its new corrections, if that passes the gate.

    Either way the retrain still follows, and gates them again as photos to learn from.
    """
    with transaction.atomic():
        store = lock_store(store_id)
        if not (_claim(store) and store.release and _may_relay(store, store.release.model)):
            return
        watermarks = {str(lane.pk): lane.watermark for lane in store.lanes.all()}
        last_example = store.examples.aggregate(last=Max("pk"))["last"]

    recipe, trained = get_recipe(store.recipe), store.release.model
    released = open_model(trained)
    picks = store.examples.filter(
        pk__lte=last_example,
        trust=Trust.CASHIER,
        review_item=None,
        vectors__descriptor=recipe.descriptor,
    )
    new = read_log(picks.filter(is_correction=True, logged_at__gt=trained.trained_at), recipe)
    recent = picks.filter(seen_at__gt=now - timedelta(seconds=HELD_OUT_LIFE), settled_at=None)
    model, comparison = add_corrections(
        released,
        new,
        withdrawn=_withdrawn(released, store.examples.all()),
        confirmations=read_log(recent.filter(is_correction=False), recipe),
        similarity=recipe.similarity,
        now=now.timestamp(),
    )
    added = Additions(own_photos=[one.id for one in new])
    if added and decide(added, is_worse=comparison.is_worse, is_broken=False) == Action.RELEASE:
        update = {"lane_watermarks": watermarks, "trained_at": now}
        model = replace(model, manifest=model.manifest.model_copy(update=update))
        publish_corrections(store, model, verdict=str(comparison))


def _claim(store: Store) -> bool:
    """Record the new corrections as photos for the retrain, and return whether there were any.

    They get one try, so that those which must wait do not cost every worker a look after every job.
    """
    deleted, _ = store.pending_changes.filter(kind=Change.CORRECTIONS).delete()
    if deleted:
        store.pending_changes.update_or_create(
            kind=Change.PHOTOS, defaults={"revision": store.revision}
        )
    return bool(deleted)


def _may_relay(store: Store, released: TrainedModel) -> bool:
    return not (
        store.pinned_at
        or released.descriptor != get_recipe(store.recipe).descriptor
        or store.pending_changes.filter(kind__in=_NEED_A_RETRAIN).exists()
    )


def _withdrawn(model: Model, examples: QuerySet[Example]) -> set[str]:
    """Return the events of the model's corrections that were since voided, undone or changed."""
    taught = {(one.event, one.item) for one in read_corrections(model)}
    live = examples.filter(IN_PLAY, event__uuid__in=[event for event, _ in taught if event])
    standing = {(str(event), str(item)) for event, item in live.values_list("event__uuid", "item")}
    return {event for event, _ in taught - standing}
