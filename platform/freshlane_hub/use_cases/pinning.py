"""Pinning a store to a model, rolling it back to an earlier one, and lifting the pin."""

from django.db import transaction
from django.db.models import QuerySet
from django.template.defaultfilters import pluralize
from django.utils import timezone

from freshlane_hub.audit.log import Actor, audit
from freshlane_hub.chain.models import Store
from freshlane_hub.chain.stores import lock_store
from freshlane_hub.errors import RefusedError
from freshlane_hub.jobs.requests import request_retrain
from freshlane_hub.learning.interventions import withdraw
from freshlane_hub.learning.models import Example, Intervention, InterventionKind
from freshlane_hub.releases.history import add_release, rolled_back_examples
from freshlane_hub.releases.models import Release
from freshlane_hub.use_cases.interventions import delist_if_taught_only_by, events_affected_by
from freshlane_hub.use_cases.true_items import refresh_truth
from freshlane_vision.learning.policy import Change


@transaction.atomic
def roll_back(*, to: Release, by: Actor) -> Release:
    """Release an earlier model again.

    The store is pinned too, or the next correction would bring the unwanted model straight back.
    """
    store = lock_store(to.store_id)
    if not store.trained_models.filter(pk=to.model_id, has_parts=True).exists():
        raise RefusedError(f"Release {to.number} is too old to go back to.")
    if store.release is None or store.release.model_id == to.model_id:
        raise RefusedError("The store already runs this model.")
    old = {"model": store.release.model_id, "pinned_by": store.pinned_by}
    Store.objects.filter(pk=store.pk).update(pinned_at=timezone.now(), pinned_by=by.name)
    release = add_release(store, to.model, rolled_back_by=by.name)
    # The item pages show, and the chain learns from, only what the store's model has.
    store.prototypes.filter(example__logged_at__gt=to.model.trained_at).delete()
    audit(
        f"Rolled {store.name} back to release {to.number}, and pinned it.",
        by=by,
        stores=[store],
        old=old,
        new={"model": to.model_id, "pinned_by": by.name},
    )
    return release


@transaction.atomic
def pin(store: Store, *, by: Actor) -> None:
    """Keep a store on the model that it has."""
    store = lock_store(store.pk)
    if store.release_id is None:
        raise RefusedError(f"{store.name} has no model to pin.")
    Store.objects.filter(pk=store.pk).update(pinned_at=timezone.now(), pinned_by=by.name)
    audit(
        f"Pinned {store.name} to its present model.",
        by=by,
        stores=[store],
        old={"pinned_by": store.pinned_by},
        new={"pinned_by": by.name},
    )


@transaction.atomic
def unpin(store: Store, *, leave_out: bool = False, by: Actor) -> None:
    """Let new models reach a store again.

    The photos that a rollback took away are learned again, unless `leave_out` withdraws them.
    """
    store = lock_store(store.pk)
    if store.pinned_at is None or store.release is None:
        audit(f"{store.name} was not pinned.", by=by, stores=[store])
        return
    examples, result, undo = rolled_back_examples(store), "", None
    if count := examples.count():
        photos = f"{count} photo{pluralize(count)} that the rollback took away"
        result = f" The {photos} will be learned again."
        if leave_out:
            undo = _leave_out(store, examples, f"Left out the {photos}", by)
            result = f" {undo.summary}."
    Store.objects.filter(pk=store.pk).update(pinned_at=None, pinned_by="")
    Release.objects.filter(pk=store.release.pk).update(note=f"{by.name} lifted the pin.{result}")
    request_retrain(store.pk, Change.PIN_LIFTED)
    audit(
        f"Lifted the pin on {store.name}.{result}",
        by=by,
        stores=[store],
        old={"pinned_by": store.pinned_by},
        new={"pinned_by": ""},
        undo=undo.pk if undo else None,
    )


def _leave_out(store: Store, examples: QuerySet[Example], summary: str, by: Actor) -> Intervention:
    left_out = store.interventions.create(
        kind=InterventionKind.LEAVE_OUT, summary=summary, by=by.name
    )
    withdraw(examples, by=left_out)
    left_out.delisted = delist_if_taught_only_by(left_out.withdrew.all())
    left_out.save(update_fields=["delisted"])
    refresh_truth(store, events_affected_by(left_out, store))
    return left_out
