"""A simulated camera, for what a video file cannot do."""

import time

import cv2
import numpy as np
import pytest

from freshlane_lane import camera as camera_module
from freshlane_lane.camera import Camera, Region
from tests.support.processes import wait_for


class ScriptedCapture:
    """Gives whatever `show` returns, at 100 frames a second. None is an unplugged cable."""

    show = None

    def __init__(self, *source):
        pass

    def read(self):
        time.sleep(0.01)
        frame = ScriptedCapture.show()
        return frame is not None, frame

    def release(self):
        pass


@pytest.fixture
def scripted(monkeypatch):
    monkeypatch.setattr(cv2, "VideoCapture", ScriptedCapture)
    monkeypatch.setattr(camera_module, "RECONNECT_SECONDS", 0.05)
    monkeypatch.setattr(camera_module, "MAX_WAIT_SECONDS", 30)
    monkeypatch.setattr(camera_module, "STILL_SECONDS", 0.3)
    ScriptedCapture.show = lambda: grey(10)
    with Camera("0", Region()) as camera:
        wait_for(lambda: camera.is_connected, "the camera")
        yield camera


def grey(level):
    return np.full((48, 64, 3), level, np.uint8)


def show(camera, picture):
    """Put an RGB picture before the scripted camera, and wait until its first frame is read."""
    frame = picture[..., ::-1].copy()
    ScriptedCapture.show = lambda: frame
    deadline = time.monotonic() + 60
    while not ((newest := camera.newest_frame) and np.array_equal(newest.pixels, frame)):
        assert time.monotonic() < deadline, "The camera did not read the picture."
        time.sleep(0.002)
