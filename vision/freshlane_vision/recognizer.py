"""A loaded model: photos in, answers out."""

import copy
from collections.abc import Sequence
from dataclasses import replace
from typing import Self

import numpy as np

from freshlane_vision.answers import EMPTY, MAX_CANDIDATES, Answer, Candidate
from freshlane_vision.arrays import Floats, Picture
from freshlane_vision.cropping import View, look_at
from freshlane_vision.items import Item
from freshlane_vision.learning.corrections import Lesson, Overlay, is_plausible
from freshlane_vision.models.lessons import read_lessons
from freshlane_vision.models.parts import Model
from freshlane_vision.photos import decode_photo
from freshlane_vision.recipes import load_describer, load_head
from freshlane_vision.recipes.interface import Prediction

_MAX_TAUGHT_CANDIDATES = 2


class Classifier:
    """Answers from vectors, so it loads no encoder. Threads may share it."""

    def __init__(self, model: Model) -> None:
        self.manifest = model.manifest
        self.lessons = read_lessons(model)
        self._head = load_head(model)
        # A lane lays its overlay again after each correction, and most lessons are the same.
        self._predictions: dict[str, Prediction] = {}
        self._teach(self.lessons, ())

    def with_lessons(self, lessons: Sequence[Lesson], new_items: Sequence[Item] = ()) -> Self:
        """This model, heeding these corrections in place of those that came with it.

        `new_items` are those that only the corrections know of.
        """
        taught = copy.copy(self)
        taught._teach(lessons, new_items)
        return taught

    def answer(self, vector: Floats) -> Answer:
        items = self.items
        prediction = self._with_new_items(self._head.predict(vector))
        logits, taught = self._overlay.apply(vector, prediction.logits)
        probabilities = replace(prediction, logits=logits).probabilities
        ranking: list[int] = np.argsort(-logits[:-1], kind="stable").tolist()
        offered = [index for index in taught if index < len(items)][:_MAX_TAUGHT_CANDIDATES]
        chosen = list(dict.fromkeys([*ranking[:1], *offered, *ranking]))
        candidates = [
            Candidate(items[index], float(probabilities[index]))
            for index in sorted(chosen[:MAX_CANDIDATES], key=ranking.index)
        ]
        if not prediction.familiar:
            return Answer("shortlist" if offered else "unknown", candidates)
        first = int(prediction.logits[:-1].argmax())
        if ranking[:1] != [first] or self._overlay.objects_to(vector, first):
            return Answer("shortlist", candidates)
        is_sure = prediction.confidence >= self.manifest.sure_above
        return Answer("sure" if is_sure else "shortlist", candidates, prediction.confidence)

    def finds_plausible(self, vector: Floats, item_id: str, *, by_shopper: bool = False) -> bool:
        item = self._positions.get(item_id, len(self.items))
        if item >= len(self.manifest.items) or not self._head.knows(item):
            return not by_shopper
        return is_plausible(self._head.predict(vector), item, by_shopper=by_shopper)

    def _teach(self, lessons: Sequence[Lesson], new_items: Sequence[Item]) -> None:
        self.items = [*self.manifest.items, *new_items]
        self._positions = {item.id: index for index, item in enumerate(self.items)}
        earlier, self._predictions = self._predictions, {}

        def logits_of(lesson: Lesson) -> Floats:
            prediction = (lesson.event and earlier.get(lesson.event)) or self._head.predict(
                lesson.vector
            )
            self._predictions[lesson.event] = prediction
            return self._with_new_items(prediction).logits

        self._overlay = Overlay(self._head.similarity, self._positions, lessons, logits_of)

    def _with_new_items(self, prediction: Prediction) -> Prediction:
        """They rank last, but for photos like those that taught them."""
        logits = prediction.logits
        last = np.full(len(self.items) - len(self.manifest.items), logits.min() - 1, np.float32)
        return replace(prediction, logits=np.r_[logits[:-1], last, logits[-1:]])


class Recognizer(Classifier):
    def __init__(self, model: Model) -> None:
        super().__init__(model)
        self._describer = load_describer(model)

    def recognize(self, photo: bytes, empty_scale: Picture | None = None) -> Answer:
        view = look_at(decode_photo(photo), empty_scale)
        return EMPTY if view.is_empty else self.answer(self.describe(view))

    def describe(self, view: View) -> Floats:
        return self._describer.describe(view)
