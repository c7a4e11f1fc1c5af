"""Carries out what the release policy decided. It is the only publisher of models."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.db import transaction
from django.template.defaultfilters import pluralize

from freshlane_hub.chain.models import Store
from freshlane_hub.chain.stores import lock_store
from freshlane_hub.errors import RefusedError
from freshlane_hub.jobs.leases import Lease
from freshlane_hub.jobs.models import Kind, State
from freshlane_hub.jobs.requests import request_retrain
from freshlane_hub.learning.models import Reason
from freshlane_hub.releases.history import add_release
from freshlane_hub.releases.inputs import StoreInputs
from freshlane_hub.releases.models import TrainedModel
from freshlane_hub.releases.parts import store_parts
from freshlane_hub.releases.release_notes import describe_changes
from freshlane_hub.releases.signing import signing_key
from freshlane_hub.releases.training_photos import released_photos, save_training_photos
from freshlane_hub.releases.training_results import (
    changed_prototypes,
    save_prototypes,
    save_review_items,
)
from freshlane_hub.use_cases.rollouts import halt_failed_trials, restore_recipe
from freshlane_vision.learning.policy import Action, Change
from freshlane_vision.learning.retraining import Decision
from freshlane_vision.models.manifest import Manifest, SignedManifest
from freshlane_vision.models.parts import Model

_FROM_THE_MANIFEST = {"format", "recipe", "descriptor", "vector_length", "sure_above"}


def publish(lease: Lease, inputs: StoreInputs, decision: Decision) -> TrainedModel | None:
    """Release a model, hold it back, or keep the current one. Returns any model that is recorded.

    The decision is dropped if the job has passed to another worker, or a newer model is out.
    """
    if decision.action == Action.REFUSE:
        raise RefusedError(f"The new model was not released. {decision.verdict}")
    if decision.model is None:
        _keep_current(lease, inputs, decision)
        return None
    if decision.action == Action.RELEASE:
        return _release(lease, inputs, decision, decision.model)
    held_back = _hold_back(lease, inputs, decision, decision.model.manifest)
    # This locks other stores, so it waits until this one's lock has been let go.
    halt_failed_trials(inputs.store.rollouts.all())
    return held_back


def publish_corrections(read: Store, model: Model, *, verdict: str) -> None:
    """Release a model that differs from that of `read` only by its corrections.

    It is dropped if the store has since been pinned or had a release, or its retrain has begun.
    """
    signed, parts = SignedManifest.sign(model.manifest, signing_key()), store_parts(model)
    with transaction.atomic():
        store = lock_store(read.pk)
        is_waiting = store.jobs.filter(kind=Kind.RETRAIN, state=State.QUEUED).exists()
        if not (is_waiting and store.release and store.release == read.release) or store.pinned_at:
            return
        own, chain = released_photos(store)
        # A copy of the row, which keeps the time and the photos of its training.
        trained = store.release.model
        trained.pk, trained.manifest = signed.model_id, signed.manifest
        trained.signature, trained.verdict, trained.fingerprint = signed.signature, verdict, ""
        trained.changes = "Passed on cashiers' corrections, ahead of a retrain."
        trained.save(force_insert=True)
        trained.parts.set(parts)
        save_training_photos(trained, own=own, chain=chain)
        add_release(store, trained)


def _keep_current(lease: Lease, inputs: StoreInputs, decision: Decision) -> None:
    prototypes = changed_prototypes(inputs, decision)
    with _finishing(lease, inputs, decision) as store:
        if store and not (store.pinned_at or inputs.store.pinned_at):
            save_prototypes(*prototypes)
            store.pending_changes.filter(revision__lte=inputs.store.revision).delete()


def _release(
    lease: Lease, inputs: StoreInputs, decision: Decision, model: Model
) -> TrainedModel | None:
    signed = SignedManifest.sign(model.manifest, signing_key())
    parts, prototypes = store_parts(model), changed_prototypes(inputs, decision)
    with _finishing(lease, inputs, decision) as store:
        if store is None or store.pinned_at:
            return None
        fields = {"verdict": decision.verdict, "has_parts": True, **signed.model_dump()}
        trained = _record(inputs, decision, model.manifest, id=signed.model_id, **fields)
        trained.parts.set(parts)
        save_training_photos(trained, own=decision.own_photos, chain=decision.chain_photos)
        save_prototypes(*prototypes)
        store.pending_changes.filter(revision__lte=inputs.store.revision).delete()
        add_release(store, trained)
        return trained


def _hold_back(
    lease: Lease, inputs: StoreInputs, decision: Decision, manifest: Manifest
) -> TrainedModel | None:
    """Set aside the additions that the policy blames, and retrain without them."""
    model_id = SignedManifest.sign(manifest, signing_key()).model_id
    with _finishing(lease, inputs, decision) as store:
        if store is None:
            return None
        if decision.action == Action.RESTORE_RECIPE:
            former = inputs.changes[Change.RECIPE].former_recipe
            restore_recipe(store, former)
            remedy = f"The store stays on {former}."
        elif decision.action == Action.DROP_CHAIN:
            # The record of this model is what keeps the store off the snapshot.
            request_retrain(store.pk, Change.SNAPSHOT)
            remedy = "The store retrains without the chain's newest photos."
        else:
            suspects = dict.fromkeys(decision.added.own_photos, Reason.HELD_BACK)
            save_review_items(store.pk, {**decision.split.to_review, **suspects})
            request_retrain(store.pk, Change.PHOTOS)
            remedy = f"Its {len(suspects)} new photo{pluralize(suspects)} went to review."
        return _record(
            inputs, decision, manifest, id=model_id, verdict=f"{decision.verdict} {remedy}"
        )


@contextmanager
def _finishing(lease: Lease, inputs: StoreInputs, decision: Decision) -> Iterator[Store | None]:
    """Lock the store and mark the revision as trained. Yields None if the result is out of date."""
    read = inputs.store
    with transaction.atomic():
        store = lock_store(read.pk)
        is_outdated = (
            store.trained_revision >= read.revision
            or store.recipe != read.recipe
            or store.release_id != read.release_id
        )
        if not lease.renew() or is_outdated:
            yield None
            return
        Store.objects.filter(pk=store.pk).update(trained_revision=read.revision)
        save_review_items(store.pk, decision.split.to_review)
        yield store


def _record(
    inputs: StoreInputs, decision: Decision, manifest: Manifest, /, **fields: object
) -> TrainedModel:
    return inputs.store.trained_models.create(
        store_revision=inputs.store.revision,
        trained_at=inputs.locked_at,
        snapshot=inputs.snapshot,
        action=decision.action,
        item_count=len(manifest.items),
        prototype_count=len(decision.split.prototypes),
        fingerprint=decision.fingerprint,
        changes=describe_changes(inputs, decision, manifest),
        **manifest.model_dump(include=_FROM_THE_MANIFEST),
        **fields,
    )
