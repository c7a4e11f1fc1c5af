"""Which model a store runs. Its history only grows: going back is a new release."""

from django.db import transaction
from django.utils import timezone

from freshlane_hub.chain.models import Store
from freshlane_hub.chain.stores import lock_store
from freshlane_hub.errors import RefusedError
from freshlane_hub.jobs.requests import request_retrain
from freshlane_hub.releases.models import Release, TrainedModel


def add_release(store: Store, model: TrainedModel, *, rolled_back_by: str = "") -> Release:
    """Under the store's lock."""
    number = store.release.number + 1 if store.release else 1
    store.release = store.releases.create(number=number, model=model, rolled_back_by=rolled_back_by)
    store.save(update_fields=["release"])
    return store.release


@transaction.atomic
def roll_back(*, to: Release, by: str) -> Release:
    """It pins the store, or the next correction would bring the unwanted model straight back."""
    store = lock_store(to.store_id)
    if not store.trained_models.filter(pk=to.model_id).exclude(manifest="").exists():
        raise RefusedError(f"Release {to.number} is too old to go back to.")
    if store.release and store.release.model_id == to.model_id:
        raise RefusedError("The store already runs this model.")
    pin(store, by=by)
    return add_release(store, to.model, rolled_back_by=by)


def pin(store: Store, *, by: str) -> None:
    if store.release_id is None:
        raise RefusedError(f"{store.name} has no model to pin.")
    Store.objects.filter(pk=store.pk).update(pinned_at=timezone.now(), pinned_by=by)


@transaction.atomic
def unpin(store: Store) -> None:
    """Whatever was undone or listed in the meantime is waiting, so this bypasses the gate."""
    if (
        Store.objects.filter(pk=store.pk)
        .exclude(pinned_at=None)
        .update(pinned_at=None, pinned_by="")
    ):
        request_retrain(store.pk, ungated=True)
