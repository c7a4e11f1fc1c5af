"""The three evaluation protocols. In each, no test photo has a copy among the training photos."""

from collections.abc import Callable, Iterator

import numpy as np

from freshlane_vision.arrays import Floats
from freshlane_vision.evaluation.plan import Plan, Task
from freshlane_vision.evaluation.replay import ReplayedStore
from freshlane_vision.evaluation.samples import Samples
from freshlane_vision.evaluation.trials import Trial, run_trial
from freshlane_vision.models.parts import Model
from freshlane_vision.recipes import get_recipe
from freshlane_vision.recognizer import Classifier
from freshlane_vision.training import train_model

CHAIN_PHOTOS_PER_ITEM = 30

SamplesOf = Callable[[str, str], Samples]
"""Given a store and a recipe, returns the store's photos as that recipe describes them."""


def run_task(plan: Plan, task: Task, samples_of: SamplesOf) -> list[Trial]:
    """Run one task, and return those of its trials that had any photos to test on."""
    experiment = _Experiment(plan, task, samples_of)
    trials = {
        "matrix": experiment.matrix_row,
        "new-store": experiment.as_a_new_store,
        "few-photos": experiment.with_few_photos,
    }[task.protocol]
    return [trial for trial in trials() if trial.by_item]


class _Experiment:
    def __init__(self, plan: Plan, task: Task, samples_of: SamplesOf) -> None:
        self._plan, self._task = plan, task
        self._samples_of = samples_of
        self._own = samples_of(task.store, task.recipe)
        # The recipe is not in the seed, so every recipe meets the same splits.
        self._rng = np.random.default_rng([plan.seed, task.draw])
        self._last: Model | None = None

    def matrix_row(self) -> Iterator[Trial]:
        """Test one store's model in every store, as in VeggieVision's figure 15.

        In its own store, it is tested by cross-validation.
        """
        own, task = self._own, self._task
        folds = own.random_ranks(self._rng) % self._plan.folds
        test_sets = [
            (self._trained(taught), own[folds == fold].of_items(taught.items))
            for fold in np.unique(folds)
            if len(taught := own[folds != fold])
        ]
        yield run_trial(task, test_sets, shown_in=task.store)
        classifier = self._trained(own)
        for store, theirs in self._others():
            shown = theirs.of_items(own.items).without_copies_of(own)
            yield run_trial(task, [(classifier, shown)], shown_in=store)

    def as_a_new_store(self) -> Iterator[Trial]:
        """Start a store from the others' photos, and test it as corrections accumulate.

        Half of its own photos are sold through the learning loop, and the other half are the test
        set.
        """
        chain = self._from_the_chain()
        own = self._own.without_copies_of(chain)
        is_shown = own.random_ranks(self._rng) % 2 == 0
        waiting = iter(self._rng.permutation(np.flatnonzero(~is_shown)))
        store = ReplayedStore(
            self._task.recipe, self._own.items, _examples(chain), seed=self._plan.seed
        )
        for step in sorted(self._plan.corrections):
            while store.corrections < step:
                row = next(waiting, None)
                if row is None:
                    return
                store.weigh(own.catalogue[own.labels[row]], own.vectors[row])
            store.retrain()
            yield run_trial(
                self._task, [(store.lane, own[is_shown])], shown_in=self._task.store, step=step
            )

    def with_few_photos(self) -> Iterator[Trial]:
        """Train on a few photos of each item and test on the rest, as Rocha's protocol does."""
        own = self._own
        ranks = own.random_ranks(self._rng)
        for count in sorted(self._plan.photos_per_item):
            shown = own[ranks >= count]
            if 2 * len(shown.items) > len(own.items):
                test_set = self._trained(own[ranks < count]), shown
                yield run_trial(self._task, [test_set], shown_in=self._task.store, step=count)

    def _from_the_chain(self) -> Samples:
        """Return a simulated snapshot: each item's photos, taken from the other stores in turn."""
        others = [theirs.of_items(self._own.items) for _, theirs in self._others()]
        pooled = Samples.joined(others)
        turns = np.concatenate([theirs.random_ranks(self._rng) for theirs in others])
        order = np.lexsort((turns, pooled.labels))
        ranks = np.arange(len(order)) - np.searchsorted(pooled.labels[order], pooled.labels[order])
        return pooled[order[ranks < CHAIN_PHOTOS_PER_ITEM]]

    def _others(self) -> Iterator[tuple[str, Samples]]:
        for store in self._plan.stores:
            if store != self._task.store:
                yield store, self._samples_of(store, self._task.recipe)

    def _trained(self, taught: Samples) -> Classifier:
        """Train as `freshlane train` does: on all of these photos, with no loop."""
        recipe = get_recipe(self._task.recipe)
        self._last = train_model(recipe, taught.items, _examples(taught), last=self._last)
        return Classifier(self._last)


def _examples(samples: Samples) -> list[tuple[str, Floats]]:
    return list(zip(samples.labels.tolist(), samples.vectors, strict=True))
