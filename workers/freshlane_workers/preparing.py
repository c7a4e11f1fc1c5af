"""The slow work before a retrain: refreshing events, embedding names and describing crops.

Each result is saved as it is made, so a job can stop after any of them and go on in another worker.
"""

from collections.abc import Iterable, Sequence

from django.db.models import QuerySet

from freshlane_hub.catalog.assortments import assortment_of
from freshlane_hub.chain.models import Store
from freshlane_hub.jobs.leases import Lease
from freshlane_hub.jobs.models import JobProgress
from freshlane_hub.jobs.slices import TimeSlice
from freshlane_hub.learning.models import IN_PLAY, Example
from freshlane_hub.learning.snapshots import current_snapshot
from freshlane_hub.learning.vectors import describe_crops, undescribed
from freshlane_hub.use_cases.true_items import refresh_stale_batch
from freshlane_hub.use_cases.unmatched_sales import match_sales_again
from freshlane_vision.recipes import get_recipe
from freshlane_vision.recipes.interface import EmbedsNames, Recipe


def prepare_retrain(lease: Lease, store: Store) -> None:
    """Do what is left of the preparation, or raise `OutOfTimeError` after one slice of it."""
    recipe, time_slice = get_recipe(store.recipe), TimeSlice()
    refresh_events(store, time_slice)
    if isinstance(recipe, EmbedsNames) and recipe.reads_names:
        embed_names(lease, time_slice, recipe, recipe.names_to_embed(assortment_of(store)))
    ids = sorted({pk for some in _training_examples(store) for pk in undescribed(some, recipe)})
    describe_examples(lease, time_slice, recipe, ids)
    lease.report(JobProgress(0, 1, "fitting the model"))


def refresh_events(store: Store, time_slice: TimeSlice) -> None:
    """Match sales that the catalogue lacked, and derive the truth of stale events again."""
    for _ in match_sales_again(store):
        time_slice.check()
    while store.events.filter(is_stale=True).exists():
        refresh_stale_batch(store)
        time_slice.check()


def embed_names(
    lease: Lease, time_slice: TimeSlice, recipe: EmbedsNames, names: Sequence[str]
) -> None:
    """Embed the names, as a step of the job."""
    _run_step(lease, time_slice, "reading item names", len(names), recipe.embed_each(names))


def describe_examples(
    lease: Lease, time_slice: TimeSlice, recipe: Recipe, ids: Sequence[int]
) -> None:
    """Describe the examples' crops, as a step of the job."""
    described = (vector is not None for _, vector in describe_crops(ids, recipe))
    _run_step(lease, time_slice, "describing photos", len(ids), described)


def _run_step(
    lease: Lease, time_slice: TimeSlice, what: str, remaining: int, work: Iterable[object]
) -> None:
    """Run `work`, which yields once for each piece: something true if that piece was saved."""
    if not remaining:
        return
    earlier = lease.job.progress
    total = max(remaining, earlier.total if earlier and earlier.what == what else 0)
    lease.report(JobProgress(total - remaining, total, what))
    for done, was_saved in enumerate(work, total - remaining + 1):
        lease.report(JobProgress(done, total, what))
        # A turn that saved nothing would be repeated for ever.
        if was_saved:
            time_slice.check()


def _training_examples(store: Store) -> list[QuerySet[Example]]:
    """Return the store's own examples of what it sells, and those that the chain passes on."""
    listed = store.listings.filter(in_season=True).values("item")
    examples = [store.examples.filter(IN_PLAY, item__in=listed)]
    if snapshot := current_snapshot():
        examples.append(snapshot.examples.filter(item__in=listed, withdrawn_at=None))
    return examples
