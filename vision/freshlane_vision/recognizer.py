"""A loaded model: photos in, answers out."""

import copy
from collections.abc import Sequence
from dataclasses import replace
from typing import Self

import numpy as np

from freshlane_vision.answers import EMPTY, MAX_CANDIDATES, Answer, Candidate
from freshlane_vision.arrays import Floats, Picture
from freshlane_vision.corrections import Lesson, Overlay, is_plausible
from freshlane_vision.cropping import look_at
from freshlane_vision.models.lessons import read_lessons
from freshlane_vision.models.parts import Model
from freshlane_vision.photos import decode_photo
from freshlane_vision.recipes import load_trained

_MAX_TAUGHT_CANDIDATES = 2


class Recognizer:
    """Never changes once made, so threads may share it."""

    def __init__(self, model: Model) -> None:
        self.manifest = model.manifest
        self._describer, self._head = load_trained(model)
        self._positions = {item.id: index for index, item in enumerate(self.manifest.items)}
        self.lessons = read_lessons(model)
        self._overlay = Overlay(self._head, self._positions, self.lessons)

    def with_lessons(self, lessons: Sequence[Lesson]) -> Self:
        """This model, heeding these corrections in place of those that came with it."""
        taught = copy.copy(self)
        taught._overlay = Overlay(self._head, self._positions, lessons)
        return taught

    def recognize(self, photo: bytes, empty_scale: Picture | None = None) -> Answer:
        view = look_at(decode_photo(photo), empty_scale)
        return EMPTY if view.is_empty else self.answer(self.describe(view.crop))

    def describe(self, crop: Picture) -> Floats:
        return self._describer.describe(crop)

    def answer(self, vector: Floats) -> Answer:
        items = self.manifest.items
        judgement = self._head.judge(vector)
        logits, taught = self._overlay.apply(vector, judgement.logits)
        probabilities = replace(judgement, logits=logits).probabilities
        ranking: list[int] = np.argsort(-logits[:-1], kind="stable").tolist()
        offered = [index for index in taught if index < len(items)][:_MAX_TAUGHT_CANDIDATES]
        chosen = list(dict.fromkeys([*ranking[:1], *offered, *ranking]))
        candidates = [
            Candidate(items[index], float(probabilities[index]))
            for index in sorted(chosen[:MAX_CANDIDATES], key=ranking.index)
        ]
        if not judgement.familiar:
            return Answer("shortlist" if offered else "unknown", candidates)
        if any(index != judgement.logits[:-1].argmax() for index in taught):
            return Answer("shortlist", candidates)
        is_sure = judgement.confidence >= self.manifest.sure_above
        return Answer("sure" if is_sure else "shortlist", candidates, judgement.confidence)

    def finds_plausible(self, vector: Floats, item_id: str) -> bool:
        item = self._positions[item_id]
        return not self._head.knows(item) or is_plausible(self._head.judge(vector), item)
