"""Tests a model on labelled photos, and counts its answers."""

from collections import Counter
from collections.abc import Sequence
from typing import Self

from pydantic import BaseModel

from freshlane_vision.evaluation.plan import Task
from freshlane_vision.evaluation.samples import Samples
from freshlane_vision.recognizer import Classifier


class Tally(BaseModel):
    """Counts of test photos, by how the model answered."""

    shown: int = 0
    top_1: int = 0
    top_2: int = 0
    top_4: int = 0
    sure_and_right: int = 0
    sure_and_wrong: int = 0
    in_the_list: int = 0
    """The answer was not `sure`, and the right item was among its candidates."""

    @property
    def missed(self) -> int:
        """The answer was not `sure`, and the right item was not among its candidates."""
        return self.shown - self.sure_and_right - self.sure_and_wrong - self.in_the_list

    @classmethod
    def total(cls, tallies: Sequence[Self]) -> Self:
        return cls(
            **{name: sum(getattr(one, name) for one in tallies) for name in cls.model_fields}
        )


class Trial(BaseModel):
    """The result of one test: a tally for each item, and the confused pairs."""

    task: Task
    shown_in: str
    step: int = 0
    """The position on a curve: training photos per item, or corrections so far."""
    by_item: dict[str, Tally]
    confusions: list[tuple[str, str, int]]
    """The true item, the model's first choice, and how often that happened."""

    @property
    def tally(self) -> Tally:
        return Tally.total(list(self.by_item.values()))


def run_trial(
    task: Task, test_sets: Sequence[tuple[Classifier, Samples]], *, shown_in: str, step: int = 0
) -> Trial:
    """Test each classifier on its photos and pool the counts. `shown_in` is the photos' store."""
    by_item: dict[str, Counter[str]] = {}
    confusions: Counter[tuple[str, str]] = Counter()
    for classifier, shown in test_sets:
        for label, vector in zip(shown.labels, shown.vectors, strict=True):
            answer, name = classifier.answer(vector), str(shown.catalogue[label])
            hits = [candidate.item.id == label for candidate in answer.candidates]
            is_sure = answer.decision == "sure"
            by_item.setdefault(name, Counter()).update(
                shown=1,
                top_1=hits[0],
                top_2=any(hits[:2]),
                top_4=any(hits),
                sure_and_right=is_sure and hits[0],
                sure_and_wrong=is_sure and not hits[0],
                in_the_list=not is_sure and any(hits),
            )
            if not hits[0]:
                confusions[name, str(answer.candidates[0].item)] += 1
    return Trial(
        task=task,
        shown_in=shown_in,
        step=step,
        by_item={name: Tally(**counts) for name, counts in by_item.items()},
        confusions=[(*pair, count) for pair, count in confusions.items()],
    )
