"""Trains a store's next model outside any transaction, and puts it through the gate."""

import logging
from contextlib import suppress

from django.utils import timezone

from freshlane_hub.chain.models import Store
from freshlane_hub.errors import RefusedError
from freshlane_hub.jobs.leases import Lease
from freshlane_hub.learning.inputs import Curriculum, read_curriculum
from freshlane_hub.learning.vectors import stored_vectors
from freshlane_hub.releases.parts import open_model
from freshlane_hub.releases.publishing import Publisher
from freshlane_vision.errors import ModelError
from freshlane_vision.learning.gate import Comparison, compare, defect_of, first_choices_right
from freshlane_vision.models.parts import Model
from freshlane_vision.recipes import get_recipe
from freshlane_vision.recognizer import Classifier
from freshlane_vision.training import train_model

logger = logging.getLogger(__name__)


def retrain(lease: Lease, store: Store) -> None:
    if store.trained_revision >= store.revision:
        return
    curriculum = read_curriculum(store_id=store.pk, now=timezone.now())
    store = curriculum.store
    released = store.release.model if store.release else None
    current = open_model(released) if released else None
    publisher = Publisher(lease, curriculum, current.manifest if current else None)
    if store.pinned_at or (released and released.fingerprint == curriculum.fingerprint):
        publisher.keep_current()
        return

    model = train_model(
        get_recipe(store.recipe),
        curriculum.items,
        curriculum.from_elsewhere,
        from_tills=curriculum.from_tills,
        lessons=curriculum.split.lessons,
        store=store.code,
        considered=curriculum.considered,
        sure_above=curriculum.sureness.bar,
        spot_check_share=curriculum.sureness.spot_check_share,
        last=current,
    )
    candidate = Classifier(model)
    is_gated = current is not None and store.ungated_revision <= store.trained_revision
    defect = defect_of(candidate, curriculum.examples)
    if defect and not is_gated:
        raise RefusedError(f"The new model was not released. {defect}")
    comparison = _compared(current, candidate, curriculum)
    if defect or (is_gated and comparison.is_worse):
        publisher.hold_back(model, defect or str(comparison))
        logger.info("A model of store %s was held back.", store)
        return
    bypass = " It bypassed the gate, so that learning goes on." if comparison.is_worse else ""
    if release := publisher.release(model, f"{comparison}{bypass}"):
        logger.info("Store %s has release %d, model %s.", store, release.number, release.model_id)


def _compared(current: Model | None, candidate: Classifier, curriculum: Curriculum) -> Comparison:
    """Each model sees the weighings as its own descriptor does."""
    held_out = curriculum.split.held_out
    # A current model whose parts are lost must not stand in the way of its replacement.
    with suppress(ModelError):
        if current and held_out:
            theirs = stored_vectors([label.id for label in held_out], current.manifest.descriptor)
            both = [label for label in held_out if label.id in theirs]
            present, release = Classifier(current), curriculum.store.release
            if release and not release.model.fingerprint:
                # Its corrections were relayed unvetted, so they must not set the standard.
                present = present.with_lessons([])
            return compare(
                first_choices_right(present, [(one.item, theirs[one.id]) for one in both]),
                first_choices_right(candidate, [(one.item, one.vector) for one in both]),
            )
    return compare([], [])
