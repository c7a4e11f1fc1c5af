"""The parts that carry a store's recent corrections to its lanes."""

import json
from collections.abc import Sequence

import numpy as np

from freshlane_vision.learning.corrections import Lesson
from freshlane_vision.models.parts import Model, Part

_FACTS = ("event", "item", "trusted", "witness", "at")


def lesson_parts(lessons: Sequence[Lesson]) -> dict[str, Part]:
    if not lessons:
        return {}
    facts = [{name: getattr(lesson, name) for name in _FACTS} for lesson in lessons]
    vectors = np.array([lesson.vector for lesson in lessons], np.float32)
    return {
        "lessons": Part(json.dumps(facts).encode()),
        "lesson-vectors": Part.of_quantized(vectors=vectors),
    }


def with_other_lessons(model: Model, lessons: Sequence[Lesson]) -> Model:
    return model.with_parts(lesson_parts(lessons), in_place_of="lesson")


def read_lessons(model: Model) -> list[Lesson]:
    if "lessons" not in model.manifest.parts:
        return []
    vectors = model.part("lesson-vectors").floats()["vectors"]
    facts = json.loads(model.part("lessons").read())
    return [
        Lesson(vector=vector, **{name: one[name] for name in _FACTS})
        for one, vector in zip(facts, vectors, strict=True)
    ]
