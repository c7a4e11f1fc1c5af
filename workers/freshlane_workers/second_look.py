"""Runs a store's second-look job: fetches the slower encoder, and gives it names and photos."""

import logging
import threading
from concurrent.futures import Future, wait
from datetime import timedelta

from freshlane_hub.catalog.assortments import assortment_of
from freshlane_hub.chain.models import Store
from freshlane_hub.jobs.leases import Lease
from freshlane_hub.jobs.models import JobProgress
from freshlane_hub.jobs.slices import OutOfTimeError, TimeSlice
from freshlane_hub.use_cases.second_look import photos_to_describe, take_up_second_look
from freshlane_vision.errors import EncoderUnavailableError
from freshlane_vision.recipes import get_recipe
from freshlane_vision.recipes.interface import SecondLookRecipe
from freshlane_workers.preparing import describe_examples, embed_names

logger = logging.getLogger(__name__)

_SECONDS_IF_BUILT = 2
_LOOK_AGAIN_AFTER = timedelta(seconds=5)

_fetches: dict[SecondLookRecipe, Future[None]] = {}


def prepare_second_look(lease: Lease, store: Store) -> None:
    """Do what is left and queue a retrain, or raise `OutOfTimeError` after one slice of it."""
    recipe = get_recipe(store.recipe).second_look
    if recipe is None or store.closed_at:
        return
    _await_encoder(lease, recipe)
    time_slice = TimeSlice()
    names = recipe.names_to_embed(assortment_of(store))
    ids = list(photos_to_describe(store, recipe))
    logger.info("Second look of %s: %d names and %d photos to go.", store, len(names), len(ids))
    embed_names(lease, time_slice, recipe, names)
    describe_examples(lease, time_slice, recipe, ids)
    lease.report(JobProgress(0, 1, "queueing a retrain"))
    take_up_second_look(store)


def _await_encoder(lease: Lease, recipe: SecondLookRecipe) -> None:
    """Return once the encoder is built. It is fetched in a thread, so other jobs need not wait."""
    if recipe not in _fetches:
        _fetches[recipe] = _start_fetching(recipe)
        wait([_fetches[recipe]], _SECONDS_IF_BUILT)
    if not _fetches[recipe].done():
        progress = JobProgress(0, 1, "building its encoder")
        if arrived := recipe.download_progress():
            done, total = (count // 10**6 for count in arrived)
            progress = JobProgress(done, total, "downloading its encoder (MB)")
        lease.report(progress)
        raise OutOfTimeError(_LOOK_AGAIN_AFTER)
    try:
        _fetches.pop(recipe).result()
    except EncoderUnavailableError as error:
        raise EncoderUnavailableError(
            f"The store goes without a second look. Set FRESHLANE_SECOND_LOOK=off to keep it so. "
            f"{error}"
        ) from error


def _start_fetching(recipe: SecondLookRecipe) -> Future[None]:
    outcome: Future[None] = Future()

    def fetch() -> None:
        try:
            recipe.fetch()
        except Exception as error:
            outcome.set_exception(error)
        else:
            outcome.set_result(None)

    # A daemon, unlike an executor's thread, does not hold up the exit. The download resumes.
    threading.Thread(target=fetch, name="encoder", daemon=True).start()
    return outcome
