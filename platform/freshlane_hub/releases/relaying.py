"""When retrains queue up, corrections go ahead of them, laid over the model that the store has."""

from dataclasses import replace
from datetime import datetime, timedelta

from django.db import transaction
from django.db.models import Q

from freshlane_hub.chain.models import Store
from freshlane_hub.chain.stores import lock_store
from freshlane_hub.jobs.models import Job, Kind, State
from freshlane_hub.learning.log import read_log
from freshlane_hub.learning.models import IN_PLAY, UNDO_WINDOW, Reason, Trust
from freshlane_hub.releases.history import add_release
from freshlane_hub.releases.parts import open_model, store_parts
from freshlane_hub.releases.signing import signing_key
from freshlane_vision.learning.corrections import MAX_CORRECTIONS
from freshlane_vision.models.corrections import with_other_corrections
from freshlane_vision.models.manifest import FORMAT, SignedManifest
from freshlane_vision.recipes import get_recipe

_PATIENCE = timedelta(seconds=5)


def stores_kept_waiting(*, now: datetime) -> list[int]:
    late = Job.objects.filter(kind=Kind.RETRAIN, state=State.QUEUED, due_at__lt=now - _PATIENCE)
    return list(late.filter(store__has_new_corrections=True).values_list("store", flat=True))


@transaction.atomic
def relay_corrections(store_id: int, *, now: datetime) -> None:
    """The store's other lanes then do just what the corrected one does, so it needs no gate."""
    store = lock_store(store_id)
    if not Store.objects.filter(pk=store_id, has_new_corrections=True).update(
        has_new_corrections=False
    ):
        return
    recipe = get_recipe(store.recipe)
    trained = store.release.model if store.release else None
    if (
        store.pinned_at
        or not trained
        or (trained.format, trained.descriptor) != (FORMAT, recipe.descriptor)
    ):
        return
    corrections = store.examples.filter(
        IN_PLAY,
        Q(review_item=None) | Q(review_item__reason=Reason.IMPLAUSIBLE),
        ~Q(in_place_of=""),
        ~Q(trust=Trust.SHOPPER),
        seen_at__gt=now - UNDO_WINDOW,
        vectors__descriptor=recipe.descriptor,
    )
    newest = list(corrections.order_by("-pk").values_list("pk", flat=True)[:MAX_CORRECTIONS])
    model = with_other_corrections(
        open_model(trained), read_log(store.examples.filter(pk__in=newest), recipe)
    )
    considered = {str(lane.pk): lane.watermark for lane in store.lanes.all()}
    model = replace(
        model,
        manifest=model.manifest.model_copy(
            update={"lane_watermarks": considered, "trained_at": now}
        ),
    )
    signed = SignedManifest.sign(model.manifest, signing_key())

    trained.pk, trained.trained_at, trained.fingerprint, trained.verdict = (
        signed.model_id,
        now,
        "",
        "",
    )
    trained.manifest, trained.signature = signed.manifest, signed.signature
    trained.changes = "Passed on cashiers' corrections, ahead of a retrain."
    trained.save(force_insert=True)
    trained.parts.set(store_parts(model))
    add_release(store, trained)
