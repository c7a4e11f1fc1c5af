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
from freshlane_vision.models.second_look import second_look_of
from freshlane_vision.recipes import get_recipe
from freshlane_vision.recipes.interface import Recipe

# A busy store has new photos all day, so they are described in batches.
_WAIT_FOR_MORE_PHOTOS = timedelta(minutes=10)
_REST_AFTER_STOPPING = timedelta(days=1)


def request_second_look(store_id: int, *, now: datetime) -> None:
    """Queue the job if the released model's second look is missing or behind.

    After a job has failed or was cancelled, the next waits for a day, or for "Try again".
    """
    store = Store.objects.get(pk=store_id)
    recipe = get_recipe(store.recipe).second_look
    stopped = store.jobs.filter(
        kind=Kind.SECOND_LOOK,
        state__in=[State.FAILED, State.CANCELLED],
        is_superseded=False,
        finished_at__gt=now - _REST_AFTER_STOPPING,
    )
    if not (recipe and store.release) or store.closed_at or store.pinned_at or stopped.exists():
        return
    manifest = open_model(store.release.model).manifest
    second = second_look_of(manifest)
    wait = timedelta()
    if second and second.descriptor == recipe.descriptor:
        photos = photos_to_describe(store, recipe)
        omitted = {item.id for item in manifest.items} - {item.id for item in second.items}
        if not (recipe.names_to_embed(manifest.items) or omitted.intersection(photos.values())):
            if not photos:
                return
            wait = _WAIT_FOR_MORE_PHOTOS
    elif not manifest.items:
        return
    with transaction.atomic():
        request_job(Kind.SECOND_LOOK, lock_store(store.pk).pk, wait=wait)


def photos_to_describe(store: Store, recipe: Recipe) -> dict[int, str]:
    """Return the released photos that the second look should learn, and has no vectors of."""
    chosen = choose_photos(*released_photos(store))
    items = {pk: item for item, ids in chosen.items() for pk in ids}
    return {pk: items[pk] for pk in undescribed(Example.objects.filter(pk__in=items), recipe)}


@transaction.atomic
def take_up_second_look(store: Store) -> None:
    """Queue the retrain that puts the job's work into the store's model."""
    request_retrain(store.pk, Change.SECOND_LOOK)
