"""Trains a store's next model, outside any transaction."""

import logging

from django.utils import timezone

from freshlane_hub.jobs.leases import Lease
from freshlane_hub.learning.curriculum import read_curriculum
from freshlane_hub.learning.sureness import sure_above_in
from freshlane_hub.releases.publishing import publish
from freshlane_vision.recipes import get_recipe
from freshlane_vision.training import train_model

logger = logging.getLogger(__name__)


def retrain(lease: Lease) -> None:
    store = lease.job.store
    if store.trained_revision >= store.revision:
        return
    recipe = get_recipe(store.recipe)
    now = timezone.now()
    curriculum = read_curriculum(store=store, recipe=recipe, now=now)
    model = train_model(
        recipe,
        curriculum.items,
        curriculum.examples,
        lessons=curriculum.lessons,
        store=store.code,
        considered=curriculum.considered,
        sure_above=sure_above_in(store=store, recipe=recipe, now=now),
    )
    if release := publish(lease=lease, model=model, curriculum=curriculum):
        logger.info("Store %s has release %d, model %s.", store, release.number, release.model_id)
