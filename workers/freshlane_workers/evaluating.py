"""Runs an evaluation a slice at a time, so that stores' retrains get their turn in between."""

import functools
import time
from contextlib import suppress

from django.db import transaction
from pydantic import TypeAdapter

from freshlane_hub.evaluations.models import Evaluation
from freshlane_hub.jobs.leases import Lease
from freshlane_hub.learning.models import Example
from freshlane_hub.learning.vectors import read_crop, vectors_of
from freshlane_vision.errors import FreshlaneError, PhotoError
from freshlane_vision.evaluation.plan import Plan
from freshlane_vision.evaluation.protocols import run_task
from freshlane_vision.evaluation.report import report_of
from freshlane_vision.evaluation.samples import Samples, thumbnail_of
from freshlane_vision.evaluation.trials import Trial
from freshlane_vision.items import Item
from freshlane_vision.recipes import get_recipe

SLICE_SECONDS = 15

_TRIALS = TypeAdapter(list[Trial])


def evaluate(lease: Lease) -> None:
    """Run the evaluation's next tasks for one slice, and write its report after the last."""
    running = Evaluation.objects.filter(pk=lease.job.evaluation_id or 0, state="running")
    evaluation = running.first()
    if evaluation is None:
        return
    plan, deadline = Plan.model_validate(evaluation.plan), time.monotonic() + SLICE_SECONDS
    names = dict(evaluation.stores.values_list("code", "name"))

    @functools.lru_cache(maxsize=len(plan.stores))
    def samples_of(store: str, recipe: str) -> Samples:
        return _samples(evaluation.examples[store], recipe, names[store])

    for number, task in list(enumerate(plan.tasks))[evaluation.tasks_done :]:
        trials = _TRIALS.dump_python(run_task(plan, task, samples_of), mode="json")
        with transaction.atomic():
            # This fails once it is cancelled, or if another worker has done the task.
            if not running.filter(tasks_done=number).update(tasks_done=number + 1):
                return
            evaluation.results.create(number=number, trials=trials)
        if time.monotonic() > deadline:
            return
    results = evaluation.results.order_by("number").values_list("trials", flat=True)
    everything = [trial for one in results for trial in _TRIALS.validate_python(one)]
    report = report_of(plan, everything, stores_given=evaluation.stores_given)
    running.update(state="done", report=report.model_dump(mode="json"))
    evaluation.results.all().delete()


def _samples(ids: list[int], recipe: str, store_name: str) -> Samples:
    """Load a store's examples as the recipe describes them, skipping any whose photo is gone."""
    examples = Example.objects.filter(pk__in=ids).select_related("item").order_by("pk")
    vectors = vectors_of(ids, get_recipe(recipe))
    photos = []
    for example in examples:
        with suppress(PhotoError, KeyError):
            fields = ("name", "group", "description", "kind", "variety")
            item = Item(
                id=str(example.item_id), **{name: getattr(example.item, name) for name in fields}
            )
            photos.append((item, vectors[example.pk], thumbnail_of(read_crop(example))))
    if not photos:
        raise FreshlaneError(f"The photos of {store_name} are no longer kept.")
    return Samples.of(photos)
