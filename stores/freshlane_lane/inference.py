"""Runs the model on one weighing's picture, and gathers the evidence for the hub."""

from dataclasses import dataclass, field
from functools import partial

import cv2
import numpy as np

from freshlane_protocol.records import Evidence, PictureFacts
from freshlane_vision.answers import EMPTY, Answer
from freshlane_vision.arrays import Floats, Picture, pack_vector
from freshlane_vision.imaging.cropping import View
from freshlane_vision.imaging.photos import encode_jpeg
from freshlane_vision.learning.piece_weights import MIN_GRAMS
from freshlane_vision.pooling import pooled_answer
from freshlane_vision.recognizer import Recognizer
from freshlane_vision.second_look import LazyVector

# For something that has weight but cannot be seen. `empty` would hold the sale up for good.
_OUT_OF_SIGHT = Answer("unknown", [])


@dataclass(frozen=True)
class Observation:
    """The result of the slow work on one picture, which needs no weight and can be done ahead."""

    facts: PictureFacts
    evidence: Evidence | None = None
    """None if the picture matches the bare counter."""
    vector: Floats | None = None
    """None also if there is no model."""
    earlier: tuple[Floats, ...] = ()
    """The vectors of the same placement's earlier frames."""
    crop: LazyVector | None = None
    """For the second look."""

    def is_empty(self, recognizer: Recognizer | None, weight_g: float | None = None) -> bool:
        if recognizer and self.vector is not None:
            return recognizer.sees_empty_scale(self.vector, weight_g)
        return self.evidence is None


@dataclass(frozen=True)
class InferenceResult:
    """The answer, the crop and vector behind it, and measurements of the picture.

    Each is blank where there was no model or no picture.
    """

    answer: Answer | None = None
    evidence: Evidence = field(default_factory=Evidence)
    facts: PictureFacts | None = None


def observe(picture: Picture, view: View, recognizer: Recognizer | None) -> Observation:
    """Describe the cropped `view` of `picture`. Without a model, keep only the crop."""
    if view.is_empty:
        return Observation(_measure_picture(picture, view))
    if recognizer is None:
        return Observation(_measure_picture(picture, view), Evidence(crop=encode_jpeg(view.crop)))
    view, vector = recognizer.describe_produce(view)
    evidence = Evidence(
        crop=encode_jpeg(view.crop),
        descriptor=recognizer.manifest.descriptor,
        vector=pack_vector(vector),
    )
    return Observation(_measure_picture(picture, view), evidence, vector, crop=LazyVector(view))


def run_inference(
    seen: Observation, recognizer: Recognizer | None, weight_g: float | None
) -> InferenceResult:
    """Classify an observation, with the corrections that the lane has by now."""
    if seen.evidence is None or seen.is_empty(recognizer, weight_g):
        # No evidence: whatever is sold after this must not be learned from a bare scale.
        blank = EMPTY if (weight_g or 0) < MIN_GRAMS else _OUT_OF_SIGHT
        return InferenceResult(blank if recognizer else None, facts=seen.facts)
    answer = None
    if recognizer and seen.vector is not None:
        second = partial(recognizer.second_vector, seen.crop) if seen.crop else None
        answer = pooled_answer(recognizer, seen.vector, seen.earlier, weight_g, second)
    return InferenceResult(answer, seen.evidence, seen.facts)


def _measure_picture(picture: Picture, view: View) -> PictureFacts:
    """Return the frame's brightness and sharpness, and where the produce lay."""
    green = np.ascontiguousarray(picture[::2, ::2, 1])
    brightness = cv2.mean(green)[0]
    # Divided by the brightness, so that a dim picture does not pass for a blurred one.
    detail = cv2.meanStdDev(cv2.Laplacian(green, cv2.CV_16S))[1].item() / max(brightness, 1)
    across, down = (round(share, 3) for share in view.centre) if view.centre else (None, None)
    return PictureFacts(
        brightness=round(brightness / 255, 3),
        sharpness=round(min(detail, 1), 4),
        across=across,
        down=down,
    )
