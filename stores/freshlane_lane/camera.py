"""Reads the lane's camera continuously, so that a weighing never gets a stale, buffered frame."""

import logging
import threading
import time
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import cv2
import numpy as np

from freshlane_vision.arrays import Picture
from freshlane_vision.imaging.photos import MIN_SIDE, WORKING_SIDE
from freshlane_vision.imaging.resizing import resize

logger = logging.getLogger(__name__)

STILL_SECONDS = 0.15
MAX_WAIT_SECONDS = 1.5
RECONNECT_SECONDS = 1.0

_MOTION_THRESHOLD = 20
_MOVING_SHARE = 0.01
_STREAM_TIMEOUT_MS = 5000


@dataclass(frozen=True)
class Region:
    """The scale's part of the frame, in fractions from 0 to 1 that hold at any resolution."""

    left: float = 0
    top: float = 0
    width: float = 1
    height: float = 1

    def cut_from(self, frame: Picture) -> Picture:
        """Return this region of the frame, at least MIN_SIDE pixels each way."""
        rows, columns = frame.shape[:2]
        top, left = (
            min(round(self.top * rows), rows - MIN_SIDE),
            min(round(self.left * columns), columns - MIN_SIDE),
        )
        height, width = (
            max(round(self.height * rows), MIN_SIDE),
            max(round(self.width * columns), MIN_SIDE),
        )
        return frame[top : top + height, left : left + width]


class Camera(AbstractContextManager["Camera"]):
    """A video source that a background thread reads, and reopens when it fails.

    `source` is a device's number or path, a stream's URL, or a video file, which loops.
    """

    def __init__(self, source: str, region: Region) -> None:
        self._source, self._region = source, region
        self._arrived = threading.Condition()
        self._closed = threading.Event()
        self._frame: Picture | None = None
        self._seen_at = self._moved_at = 0.0
        self._reader = threading.Thread(target=self._keep_reading, name="camera", daemon=True)

    def __enter__(self) -> Self:
        self._reader.start()
        return self

    def __exit__(self, *error: object) -> None:
        self._closed.set()
        self._reader.join(MAX_WAIT_SECONDS)

    @property
    def is_connected(self) -> bool:
        return self._frame is not None and time.monotonic() - self._seen_at < MAX_WAIT_SECONDS

    def still_picture(self) -> Picture | None:
        """Return an RGB frame taken after this call, or None if the camera gives none.

        It waits for movement, such as a hand, to stop, but for MAX_WAIT_SECONDS at most.
        """
        asked_at = time.monotonic()
        if not self.is_connected:
            return None
        with self._arrived:
            self._arrived.wait_for(
                lambda: self._seen_at > max(asked_at, self._moved_at + STILL_SECONDS),
                MAX_WAIT_SECONDS,
            )
            frame = self._frame if self._seen_at > asked_at else None
        if frame is None:
            return None
        scale = min(WORKING_SIDE / max(frame.shape[:2]), 1)
        small = resize(
            frame, max(round(frame.shape[1] * scale), 1), max(round(frame.shape[0] * scale), 1)
        )
        return np.asarray(cv2.cvtColor(small, cv2.COLOR_BGR2RGB), np.uint8)

    def _keep_reading(self) -> None:
        while not self._closed.is_set():
            is_file = Path(self._source).is_file()
            capture = self._open(is_file)
            try:
                has_read = self._read_until_it_ends(capture, is_file)
            except cv2.error as error:
                logger.warning("The camera failed: %s", error)
                has_read = False
            finally:
                capture.release()
            if not (is_file and has_read):
                self._frame = None
                self._closed.wait(RECONNECT_SECONDS)

    def _open(self, is_file: bool) -> cv2.VideoCapture:
        if self._source.isdecimal():
            return cv2.VideoCapture(int(self._source))
        if is_file or "://" not in self._source:
            return cv2.VideoCapture(self._source)
        limits = [
            cv2.CAP_PROP_OPEN_TIMEOUT_MSEC,
            _STREAM_TIMEOUT_MS,
            cv2.CAP_PROP_READ_TIMEOUT_MSEC,
            _STREAM_TIMEOUT_MS,
        ]
        return cv2.VideoCapture(self._source, cv2.CAP_FFMPEG, limits)

    def _read_until_it_ends(self, capture: cv2.VideoCapture, is_file: bool) -> bool:
        """Keep the newest frame and the time of the last movement. Return whether any was read."""
        pause = 1 / max(capture.get(cv2.CAP_PROP_FPS), 5) if is_file else 0
        at_rest = None
        while not self._closed.wait(pause) and (read := capture.read())[0]:
            frame = self._region.cut_from(np.asarray(read[1], np.uint8))
            coarse = resize(frame[::4, ::4], 32, 24).astype(np.int16)
            with self._arrived:
                self._frame, self._seen_at = frame, time.monotonic()
                # Against the frame at the last movement, so that slow movement adds up.
                if (
                    at_rest is None
                    or np.mean(np.abs(coarse - at_rest) > _MOTION_THRESHOLD) > _MOVING_SHARE
                ):
                    at_rest, self._moved_at = coarse, self._seen_at
                self._arrived.notify_all()
        return at_rest is not None
