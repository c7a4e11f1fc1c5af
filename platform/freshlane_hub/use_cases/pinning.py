"""Pinning a store to a model, rolling it back to an earlier one, and lifting the pin."""

from django.db import transaction
from django.utils import timezone

from freshlane_hub.audit.log import Actor, audit
from freshlane_hub.chain.models import Store
from freshlane_hub.chain.stores import lock_store
from freshlane_hub.errors import RefusedError
from freshlane_hub.jobs.requests import request_retrain
from freshlane_hub.releases.history import add_release
from freshlane_hub.releases.models import Release
from freshlane_vision.learning.policy import Change


@transaction.atomic
def roll_back(*, to: Release, by: Actor) -> Release:
    """Release an earlier model again.

    The store is pinned too, or the next correction would bring the unwanted model straight back.
    """
    store = lock_store(to.store_id)
    if not store.trained_models.filter(pk=to.model_id).filter(has_parts=True).exists():
        raise RefusedError(f"Release {to.number} is too old to go back to.")
    if store.release is None or store.release.model_id == to.model_id:
        raise RefusedError("The store already runs this model.")
    old = {"model": store.release.model_id, "pinned_by": store.pinned_by}
    Store.objects.filter(pk=store.pk).update(pinned_at=timezone.now(), pinned_by=by.name)
    release = add_release(store, to.model, rolled_back_by=by.name)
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
def unpin(store: Store, *, by: Actor) -> None:
    """Let new models reach a store again."""
    store = lock_store(store.pk)
    if store.pinned_at:
        Store.objects.filter(pk=store.pk).update(pinned_at=None, pinned_by="")
        request_retrain(store.pk, Change.PIN_LIFTED)
    audit(
        f"Lifted the pin on {store.name}." if store.pinned_at else f"{store.name} was not pinned.",
        by=by,
        stores=[store],
        old={"pinned_by": store.pinned_by},
        new={"pinned_by": ""},
    )
