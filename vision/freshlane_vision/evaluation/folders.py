"""Runs an evaluation on photo folders, without a hub."""

import functools
from collections.abc import Mapping, Sequence
from pathlib import Path

from freshlane_vision.errors import FreshlaneError, PhotoError
from freshlane_vision.evaluation.plan import Plan
from freshlane_vision.evaluation.protocols import run_task
from freshlane_vision.evaluation.report import Report, report_of
from freshlane_vision.evaluation.samples import Samples, thumbnail_of
from freshlane_vision.imaging.folders import OnSkip, find_labelled_photos
from freshlane_vision.imaging.photos import read_photo
from freshlane_vision.items import Item, same_across_stores
from freshlane_vision.kinds.matching import with_kinds
from freshlane_vision.progress import track
from freshlane_vision.recipes import get_recipe
from freshlane_vision.training import describe_photo


def evaluate_folders(plan: Plan, folders: Mapping[str, Sequence[Path]], on_skip: OnSkip) -> Report:
    """Run every task of the plan, and return the report. `folders` is keyed by store name."""
    recipes = {written: get_recipe(written) for written in plan.recipes}
    photos = {store: find_labelled_photos(folders[store], on_skip) for store in plan.stores}
    items: dict[str, Item] = {}
    for own in photos.values():
        for item in with_kinds(list(dict.fromkeys(photo.item for photo in own))):
            items.setdefault(same_across_stores(item), item)
    unreadable: set[Path] = set()

    @functools.lru_cache(maxsize=len(plan.stores))
    def samples_of(store: str, recipe: str) -> Samples:
        described = []
        for photo in track(photos[store], f"Describing {store}", "photos"):
            try:
                data = read_photo(photo.path)
                item = items[same_across_stores(photo.item)]
                described.append((item, describe_photo(recipes[recipe], data), thumbnail_of(data)))
            except PhotoError as error:
                if photo.path not in unreadable:
                    on_skip(photo.path, str(error))
                unreadable.add(photo.path)
        if not described:
            raise FreshlaneError(f"None of the photos of {store} could be read.")
        return Samples.of(described)

    for recipe in recipes.values():
        recipe.prepare()
    tasks = track(plan.tasks, "Evaluating", "tasks")
    trials = [trial for task in tasks for trial in run_task(plan, task, samples_of)]
    if not trials:
        raise FreshlaneError(
            "There is nothing to measure: no item has a second, different photo to be tested on."
        )
    return report_of(plan, trials, stores_given=len(folders))
