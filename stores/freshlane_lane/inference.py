"""Runs the model on one weighing's picture, and gathers the evidence for the hub."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field

import cv2
import numpy as np

from freshlane_protocol.records import Evidence, PictureFacts
from freshlane_vision.answers import EMPTY, Answer
from freshlane_vision.arrays import Picture, pack_vector
from freshlane_vision.imaging.cropping import View
from freshlane_vision.imaging.photos import encode_jpeg
from freshlane_vision.recognizer import Recognizer

_EVIDENCE_THREAD = ThreadPoolExecutor(1, "evidence")


@dataclass(frozen=True)
class InferenceResult:
    """The answer, the crop and vector behind it, and measurements of the picture.

    Each is blank where there was no model or no picture.
    """

    answer: Answer | None = None
    evidence: Evidence = field(default_factory=Evidence)
    facts: PictureFacts | None = None


def run_inference(picture: Picture, view: View, recognizer: Recognizer | None) -> InferenceResult:
    """Recognise the cropped `view` of `picture`. Without a model, keep only the crop."""
    if view.is_empty:
        # No evidence: whatever is sold after this must not be learned from a bare scale.
        return InferenceResult(EMPTY if recognizer else None, facts=_measure_picture(picture, view))
    if recognizer is None:
        return InferenceResult(
            None, Evidence(crop=encode_jpeg(view.crop)), _measure_picture(picture, view)
        )
    vector = recognizer.describe(view)
    # The encoder is done with the second core, and the head needs only one.
    evidence_job = _EVIDENCE_THREAD.submit(
        lambda: (encode_jpeg(view.crop), _measure_picture(picture, view))
    )
    answer = recognizer.answer(vector, view.weight_g)
    crop, facts = evidence_job.result()
    evidence = Evidence(
        crop=crop, descriptor=recognizer.manifest.descriptor, vector=pack_vector(vector)
    )
    return InferenceResult(answer, evidence, facts)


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
