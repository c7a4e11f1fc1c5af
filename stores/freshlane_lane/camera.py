"""Reads the lane's camera continuously, so that a weighing never gets a stale, buffered frame."""

import logging
import threading
import time
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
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

# Longer than the time between two frames of the slowest camera.
_MAX_FRAME_AGE_SECONDS = 0.25
_CHANGED_LEVELS = 20
_MOVING_SHARE = 0.01
_CHANGED_SHARE = 0.0005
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


@dataclass(frozen=True)
class Frame:
    """One frame of the scale's region."""

    pixels: Picture
    """In OpenCV's BGR order, at the camera's resolution."""
    thumbnail: Picture
    seen_at: float
    moved_at: float
    """When the scene last moved. Both times are from `time.monotonic`."""

    @property
    def is_still(self) -> bool:
        return self.seen_at - self.moved_at > STILL_SECONDS

    @cached_property
    def picture(self) -> Picture:
        """The frame in RGB, at most `WORKING_SIDE` pixels a side."""
        rows, columns = self.pixels.shape[:2]
        scale = min(WORKING_SIDE / max(rows, columns), 1)
        small = resize(self.pixels, max(round(columns * scale), 1), max(round(rows * scale), 1))
        return np.asarray(cv2.cvtColor(small, cv2.COLOR_BGR2RGB), np.uint8)

    def shows_the_same_as(self, other: Self) -> bool:
        """Return whether nothing moved between the two frames, and no small thing changed."""
        changed = _share_changed(self.thumbnail, other.thumbnail)
        return self.moved_at == other.moved_at and changed <= _CHANGED_SHARE


class Camera(AbstractContextManager["Camera"]):
    """A video source that a background thread reads, and reopens when it fails.

    `source` is a device's number or path, a stream's URL, or a video file, which loops.
    """

    def __init__(self, source: str, region: Region) -> None:
        self._source, self._region = source, region
        self._arrived = threading.Condition()
        self._closed = threading.Event()
        self._frame: Frame | None = None
        self._reader = threading.Thread(target=self._keep_reading, name="camera", daemon=True)

    def __enter__(self) -> Self:
        self._reader.start()
        return self

    def __exit__(self, *error: object) -> None:
        self._closed.set()
        self._reader.join(MAX_WAIT_SECONDS)

    @property
    def newest_frame(self) -> Frame | None:
        """None if the camera has stopped giving frames."""
        frame = self._frame
        return frame if frame and time.monotonic() - frame.seen_at < MAX_WAIT_SECONDS else None

    @property
    def is_connected(self) -> bool:
        return self.newest_frame is not None

    def still_frame(self, *, after: float | None = None) -> Frame | None:
        """Return the newest frame once the scene is still, or None if the camera gives none.

        It waits for movement to stop, but for `MAX_WAIT_SECONDS` at most. The frame is from after
        the time `after`, which by default is a moment ago, so a still scene costs no wait.
        """
        earliest = time.monotonic() - _MAX_FRAME_AGE_SECONDS if after is None else after
        if not self.is_connected:
            return None

        def is_ready() -> bool:
            frame = self._frame
            return bool(frame and frame.is_still and frame.seen_at > earliest)

        with self._arrived:
            self._arrived.wait_for(is_ready, MAX_WAIT_SECONDS)
            frame = self.newest_frame
        return frame if frame and frame.seen_at > earliest else None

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
        options = {
            cv2.CAP_PROP_OPEN_TIMEOUT_MSEC: _STREAM_TIMEOUT_MS,
            cv2.CAP_PROP_READ_TIMEOUT_MSEC: _STREAM_TIMEOUT_MS,
            # Each further decoding thread holds one frame back.
            cv2.CAP_PROP_N_THREADS: 1,
        }
        return cv2.VideoCapture(self._source, cv2.CAP_FFMPEG, list(chain(*options.items())))

    def _read_until_it_ends(self, capture: cv2.VideoCapture, is_file: bool) -> bool:
        """Keep the newest frame. Return whether any was read."""
        pause = 1 / max(capture.get(cv2.CAP_PROP_FPS), 5) if is_file else 0
        has_read = False
        while not self._closed.wait(pause) and (read := capture.read())[0]:
            self._keep(self._region.cut_from(np.asarray(read[1], np.uint8)))
            has_read = True
        return has_read

    def _keep(self, pixels: Picture) -> None:
        # Sampled first, since averaging every pixel would cost more than decoding them.
        sample = cv2.resize(pixels, (256, 192), interpolation=cv2.INTER_NEAREST)
        thumbnail, now = resize(np.asarray(sample, np.uint8), 64, 48), time.monotonic()
        # Against the frame at the last movement, so that slow movement adds up.
        if self._frame and _share_changed(thumbnail, self._at_rest) <= _MOVING_SHARE:
            moved_at = self._frame.moved_at
        else:
            self._at_rest: Picture = thumbnail
            moved_at = now
        with self._arrived:
            self._frame = Frame(pixels, thumbnail, now, moved_at)
            self._arrived.notify_all()


def _share_changed(first: Picture, second: Picture) -> float:
    return float(np.mean(cv2.absdiff(first, second) > _CHANGED_LEVELS))
