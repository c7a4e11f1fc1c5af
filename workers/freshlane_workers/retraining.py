"""Runs a store's retrain job."""

import logging

from freshlane_hub.chain.models import Store
from freshlane_hub.jobs.leases import Lease
from freshlane_hub.releases.inputs import read_inputs
from freshlane_hub.use_cases.publishing import publish
from freshlane_hub.use_cases.second_look import request_second_look
from freshlane_hub.use_cases.trusted_time import trusted_now
from freshlane_vision.learning.retraining import retrain_and_decide

logger = logging.getLogger(__name__)


def retrain(lease: Lease, store: Store) -> None:
    """Train a store that is behind, outside any transaction, and publish the result."""
    if store.trained_revision >= store.revision:
        return
    inputs = read_inputs(store_id=store.pk, now=trusted_now())
    if model := publish(lease, inputs, retrain_and_decide(inputs.training, inputs.current)):
        outcome = "held back" if model.is_held_back else "released"
        logger.info("Model %s of store %s was %s.", model.pk, store, outcome)
        request_second_look(store.pk, now=inputs.read_at)
