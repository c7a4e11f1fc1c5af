"""Runs one turn of the learning loop for a store, outside any transaction, and publishes it."""

import logging
from functools import partial

from freshlane_hub.chain.models import Store
from freshlane_hub.errors import RefusedError
from freshlane_hub.jobs.leases import Lease
from freshlane_hub.learning.vectors import stored_vectors
from freshlane_hub.releases.inputs import StoreInputs, read_inputs
from freshlane_hub.releases.parts import open_model
from freshlane_hub.use_cases.publishing import Publisher
from freshlane_hub.use_cases.trusted_time import trusted_now
from freshlane_vision.learning.retraining import MOST_TRIES, CurrentRelease, retrain_and_decide

logger = logging.getLogger(__name__)


def retrain(lease: Lease, store: Store) -> None:
    if store.trained_revision >= store.revision:
        return
    inputs = read_inputs(store_id=store.pk, now=trusted_now())
    current = _current_release(inputs)
    decision = retrain_and_decide(inputs.training, current)
    if decision.action == "refuse":
        raise RefusedError(f"The new model was not released. {decision.verdict}")

    publisher = Publisher(lease, inputs, decision, current.model.manifest if current else None)
    if decision.model is None:
        publisher.keep_current()
    elif decision.action != "release":
        publisher.hold_back(decision.model)
        logger.info("A model of store %s was held back.", store)
    elif release := publisher.release(decision.model):
        logger.info("Store %s has release %d, model %s.", store, release.number, release.model_id)


def _current_release(inputs: StoreInputs) -> CurrentRelease | None:
    store = inputs.store
    if store.release is None:
        return None
    released = store.release.model
    latest = store.trained_models.order_by("-trained_at")[: MOST_TRIES - 1]
    return CurrentRelease(
        model=open_model(released),
        fingerprint=released.fingerprint,
        prototypes=set(store.prototypes.values_list("example", flat=True)),
        has_other_chain=inputs.snapshot not in (None, released.snapshot),
        held_back_lately=sum(latest.values_list("is_held_back", flat=True)),
        is_gated=store.ungated_revision <= store.trained_revision,
        is_pinned=store.pinned_at is not None,
        vectors_of=partial(stored_vectors, descriptor=released.descriptor),
    )
