"""Watches the lane's camera, so that the picture is described before the till asks."""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace

from freshlane_lane.camera import Camera, Frame
from freshlane_lane.empty_scale import EmptyScale
from freshlane_lane.inference import Observation, observe, run_inference
from freshlane_vision.arrays import Floats
from freshlane_vision.imaging.cropping import look_at
from freshlane_vision.imaging.segmentation import shows_the_scale
from freshlane_vision.learning.piece_weights import MIN_GRAMS
from freshlane_vision.recognizer import Recognizer

logger = logging.getLogger(__name__)

IDLE_SECONDS = 60.0

_TICK_SECONDS = 0.02
# A blinking light changes the picture without moving it, and must not keep the encoder busy.
_MAX_REFRESHES_WHILE_STILL = 3
_MAX_EARLIER_FRAMES = 4
# A network camera shows the scale about this late.
_CAMERA_DELAY_SECONDS = 0.3


@dataclass(frozen=True)
class _Described:
    frame: Frame
    settings: tuple[str | None, int]
    """The descriptor, and the version of the empty scale's stored picture."""
    observation: Observation


class Watcher:
    """Describes the scale whenever it comes to rest, and learns what it looks like when empty.

    A description is reused only while the camera's newest frame shows the same, so it is never
    older than the scene.
    """

    def __init__(self, camera: Camera, empty_scale: EmptyScale) -> None:
        self._camera, self._empty_scale = camera, empty_scale
        self._lock = threading.Lock()
        self._last: _Described | None = None
        self._placement: tuple[Floats, ...] = ()
        self._refreshes = 0
        self._busy_at = 0.0

    def observation(self, model: Recognizer | None, weight_g: float | None) -> Observation | None:
        """Return what lies on the scale now, or None if the camera gives no picture."""
        asked_at = self._busy_at = time.monotonic()
        seen = self._observe(self._camera.still_frame(), model)
        if seen and seen.is_empty(model):
            # Tills seldom ask about an empty scale, so the produce may be in a frame yet to come.
            frame = self._camera.still_frame(after=asked_at + _CAMERA_DELAY_SECONDS)
            if (weight_g or 0) >= MIN_GRAMS and self._empty_scale.learned is not None:
                with self._lock:  # What was learned as empty may have had something on it.
                    self._empty_scale.learned = self._last = None
            seen = self._observe(frame, model)
        # The next thing on the scale may be a look-alike, and must not be pooled with this one.
        with self._lock:
            self._placement = ()
        return seen

    @contextmanager
    def watching(self, current_model: Callable[[], Recognizer | None]) -> Iterator[None]:
        """Work ahead in a thread, whenever `current_model` returns one."""
        stopped = threading.Event()

        def watch() -> None:
            while not stopped.wait(_TICK_SECONDS):
                try:
                    if model := current_model():
                        self._work_ahead(model)
                except Exception:
                    logger.exception("The camera's picture could not be described.")
                    stopped.wait(IDLE_SECONDS)

        thread = threading.Thread(target=watch, name="watcher", daemon=True)
        thread.start()
        try:
            yield
        finally:
            stopped.set()
            thread.join()

    def _work_ahead(self, model: Recognizer) -> None:
        frame, last = self._camera.newest_frame, self._last
        if frame is None or not frame.is_still:
            return
        if last is None or last.frame.moved_at != frame.moved_at:
            self._refreshes = 0
            self._answer_ahead(frame, model)
        elif not self._is_current(last, frame, model):
            self._refreshes += 1
            if self._refreshes <= _MAX_REFRESHES_WHILE_STILL:
                self._answer_ahead(frame, model)
        elif frame.seen_at - max(frame.moved_at, self._busy_at) > IDLE_SECONDS:
            self._learn_idle_scale(last, model)

    def _answer_ahead(self, frame: Frame, model: Recognizer) -> None:
        """Describe the frame, and take the second look now if the answer will need one.

        It is not taken if the picture has changed meanwhile, as it does when a hand is on its way
        out, since the slow look would hold up the frame that follows.
        """
        seen = self._observe(frame, model)
        newest = self._camera.newest_frame
        if model.second_look and seen and newest and newest.shows_the_same_as(frame):
            run_inference(seen, model, None)

    def _learn_idle_scale(self, last: _Described, model: Recognizer) -> None:
        """Take a picture that is like no item, and has long been left alone, for the empty scale.

        This serves for a scale that the encoder does not know to be empty. Once the empty scale is
        known, such a picture is something lying on it, unless the camera has moved.
        """
        self._busy_at, vector = time.monotonic(), last.observation.vector
        picture, known = last.frame.picture, self._empty_scale.for_camera
        if known is not None and shows_the_scale(picture, known):
            return
        is_unknown = vector is not None and model.answer(vector).decision == "unknown"
        with self._lock:
            if is_unknown and last.settings == self._settings(model):
                self._empty_scale.learned, self._last = picture, None

    def _observe(self, frame: Frame | None, model: Recognizer | None) -> Observation | None:
        if frame is None:
            return None
        with self._lock:
            last, settings = self._last, self._settings(model)
            if last and self._is_current(last, frame, model):
                return last.observation
            if last is None or last.settings != settings:
                self._placement = ()
            view = look_at(frame.picture, self._empty_scale.for_camera)
            seen = observe(frame.picture, view, model)
            if seen.is_empty(model):
                self._empty_scale.learned, self._placement = frame.picture, ()
            elif seen.vector is not None:
                earlier = self._placement[-_MAX_EARLIER_FRAMES:]
                self._placement = (*earlier, seen.vector)
                seen = replace(seen, earlier=earlier)
            self._last = _Described(frame, settings, seen)
            return seen

    def _is_current(self, last: _Described, frame: Frame, model: Recognizer | None) -> bool:
        return last.settings == self._settings(model) and frame.shows_the_same_as(last.frame)

    def _settings(self, model: Recognizer | None) -> tuple[str | None, int]:
        return model.manifest.descriptor if model else None, self._empty_scale.version
