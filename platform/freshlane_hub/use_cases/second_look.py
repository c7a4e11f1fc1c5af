"""Keeps a store's second look up with its released model, through a background job."""

from datetime import datetime, timedelta

from django.db import transaction

from freshlane_hub.chain.models import Store
from freshlane_hub.chain.stores import lock_store
from freshlane_hub.jobs.models import Kind, State
from freshlane_hub.jobs.requests import request_job, request_retrain
from freshlane_hub.learning.models import Example
from freshlane_hub.learning.vectors import undescribed
from freshlane_hub.releases.parts import open_model
from freshlane_hub.releases.training_photos import released_photos
from freshlane_vision.learning.policy import Change
from freshlane_vision.learning.second_look import choose_photos
from freshlane_vision.models.manifest import Manifest
from freshlane_vision.models.second_look import second_look_of
from freshlane_vision.recipes import get_recipe
from freshlane_vision.recipes.interface import Recipe, SecondLookRecipe

# A busy store has new photos all day, so they are described in batches.
_WAIT_FOR_MORE_PHOTOS = timedelta(minutes=10)
_REST_AFTER_STOPPING = timedelta(days=1)


def request_second_look(store_id: int, *, now: datetime) -> None:
    """Bring the released model's second look up to date, if it is missing, behind or unwanted."""
    store = Store.objects.get(pk=store_id)
    if store.release is None or store.closed_at or store.pinned_at:
        return
    recipe = get_recipe(store.recipe).second_look
    manifest = open_model(store.release.model).manifest
    if recipe is None:
        if second_look_of(manifest):
            take_up_second_look(store)
        return
    wait = _wait_before_job(store, recipe, manifest)
    if wait is not None and not _has_lately_stopped(store, now):
        with transaction.atomic():
            request_job(Kind.SECOND_LOOK, lock_store(store.pk).pk, wait=wait)


def _wait_before_job(
    store: Store, recipe: SecondLookRecipe, manifest: Manifest
) -> timedelta | None:
    """Return how long the job can wait, or None if it has nothing to do."""
    second = second_look_of(manifest)
    if second is None or second.descriptor != recipe.descriptor:
        return timedelta() if manifest.items else None
    photos = photos_to_describe(store, recipe)
    omitted = {item.id for item in manifest.items} - {item.id for item in second.items}
    if recipe.names_to_embed(manifest.items) or omitted.intersection(photos.values()):
        return timedelta()
    return _WAIT_FOR_MORE_PHOTOS if photos else None


def _has_lately_stopped(store: Store, now: datetime) -> bool:
    """Return whether a job failed or was cancelled within a day. "Try again" does not wait."""
    return store.jobs.filter(
        kind=Kind.SECOND_LOOK,
        state__in=[State.FAILED, State.CANCELLED],
        is_superseded=False,
        finished_at__gt=now - _REST_AFTER_STOPPING,
    ).exists()


def photos_to_describe(store: Store, recipe: Recipe) -> dict[int, str]:
    """Return the released photos that the second look should learn, and has no vectors of."""
    chosen = choose_photos(*released_photos(store))
    items = {pk: item for item, ids in chosen.items() for pk in ids}
    return {pk: items[pk] for pk in undescribed(Example.objects.filter(pk__in=items), recipe)}


@transaction.atomic
def take_up_second_look(store: Store) -> None:
    """Queue the retrain that brings the second look's changes into the store's model."""
    request_retrain(store.pk, Change.SECOND_LOOK)
