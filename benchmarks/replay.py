"""A simulated store on cached vectors: the learning rules of lane and hub, with no database."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace

import numpy as np

from benchmarks.photo_sets import PhotoSet
from freshlane_vision.answers import Answer
from freshlane_vision.items import Item
from freshlane_vision.learning.gate import compare, first_choices_right
from freshlane_vision.learning.labels import Label
from freshlane_vision.learning.split import split_log, top_up
from freshlane_vision.learning.thresholds import (
    CheckedAnswer,
    spot_check_probability,
    spot_check_share,
    tune_threshold,
)
from freshlane_vision.recipes.interface import Recipe
from freshlane_vision.recognizer import Classifier
from freshlane_vision.training import train_model

SECONDS_PER_WEIGHING = 600
WEIGHINGS_PER_RETRAIN = 100
CASHIERS = 4

Person = Callable[[Item, Answer, bool], tuple[Item, str] | None]
"""Given the item, the answer and whether a check is asked for: who picks what, if anyone does."""


def honest(item: Item, answer: Answer, is_asked: bool) -> tuple[Item, str] | None:
    return (item, "cashier") if is_asked else None


@dataclass
class ReplayedStore:
    recipe: Recipe
    items: list[Item]
    chain: PhotoSet
    seed: int
    half_life: float = 30 * 24 * 3600
    log: list[Label] = field(default_factory=list)
    checked: list[CheckedAnswer] = field(default_factory=list)
    results: list[tuple[Item, bool, bool, bool]] = field(default_factory=list)
    """Each weighing's item, and whether its answer was right, sure and spot-checked."""
    held_back: int = 0

    def __post_init__(self) -> None:
        self.split = split_log([], self.recipe.similarity, half_life=self.half_life, now=0)
        self.model = self.lane = self._trained()
        self._lessons = []

    def weigh(self, item: Item, vector: np.ndarray, person: Person = honest) -> bool:
        """Whether someone corrected the answer."""
        # Dice of its own for each weighing keep two cases of one seed paired.
        dice = np.random.default_rng([self.seed, 1, len(self.results)])
        answer = self.lane.answer(vector)
        first, is_sure = answer.candidates[0].item, answer.decision == "sure"
        share = (
            spot_check_probability(answer, self.model.manifest.spot_check_share) if is_sure else 1
        )
        is_asked = dice.random() < share
        self.results.append((item, first == item, is_sure, is_sure and is_asked))
        if pick := person(item, answer, is_asked):
            self._record(*pick, vector, answer, share if is_asked else None, dice)
        if len(self.results) % WEIGHINGS_PER_RETRAIN == 0:
            self.retrain()
        return pick is not None and pick[0] != first

    def retrain(self, *, gated: bool = True) -> None:
        before = {label.id for label, _ in self.split.prototypes}
        self.split = split_log(
            self.log, self.recipe.similarity, half_life=self.half_life, now=self._now
        )
        candidate = self._trained()
        held_out = [(label.item, label.vector) for label in self.split.held_out]
        scores = (
            first_choices_right(classifier, held_out) for classifier in (self.model, candidate)
        )
        if gated and compare(*scores).is_worse:
            new = {label.id for label, _ in self.split.prototypes} - before
            self.log = [
                replace(one, is_held_back=True) if one.id in new else one for one in self.log
            ]
            self.held_back += 1
            self.retrain(gated=False)
            return
        self.model = self.lane = candidate
        self._lessons = list(candidate.lessons)

    @property
    def _now(self) -> float:
        return len(self.results) * SECONDS_PER_WEIGHING

    def _record(
        self, picked: Item, by: str, vector, answer: Answer, odds: float | None, dice
    ) -> None:
        first = answer.candidates[0].item
        label = Label(
            id=len(self.log),
            event=dice.bytes(8).hex(),
            item=picked.id,
            vector=vector,
            trusted=self.lane.finds_plausible(vector, picked.id, by_shopper=by == "shopper"),
            witness=f"{by} {dice.integers(CASHIERS)}",
            at=self._now,
            by=by,
            in_place_of=None if picked == first else first.id,
            was_sure=answer.decision == "sure",
        )
        self.log.append(label)
        if by == "cashier" and answer.confidence is not None:
            self.checked.append(CheckedAnswer(answer.confidence, picked == first, odds))
        if by == "cashier" and label.in_place_of:
            self._lessons.append(label)
            self.lane = self.lane.with_lessons(self._lessons)

    def _trained(self) -> Classifier:
        own = [(label.item, label.vector) for label, _ in self.split.prototypes]
        chain = zip((item.id for item in self.chain.labels), self.chain.vectors, strict=True)
        model = train_model(
            self.recipe,
            self.items,
            top_up((item for item, _ in own), chain),
            from_tills=own,
            lessons=self.split.lessons,
            sure_above=tune_threshold(
                self.recipe.sure_above, self.checked, weighings=len(self.results)
            ),
            spot_check_share=spot_check_share(sum(spot for *_, spot in self.results)),
        )
        return Classifier(model)
