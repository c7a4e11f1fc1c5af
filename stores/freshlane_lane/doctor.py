"""Checks what a lane needs. It changes no weighing, so it may run beside the lane."""

import shutil
import statistics
import time
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from email.utils import parsedate_to_datetime

import numpy as np

from freshlane_lane.camera import Camera
from freshlane_lane.folder import Identity, LaneFolder
from freshlane_lane.hub_client import HubClient
from freshlane_lane.journal import MIN_FREE_BYTES
from freshlane_lane.model_store import ModelStore
from freshlane_lane.second_look import last_result
from freshlane_lane.upgrade_notice import UpgradeNeededError, UpgradeNotice
from freshlane_vision.errors import FreshlaneError
from freshlane_vision.files import replacing
from freshlane_vision.imaging.photos import encode_jpeg

_CAMERA_SECONDS = 6
_MIN_BRIGHTNESS = 25
_SLOW_MS = 1000
_CLOCK_TOLERANCE = timedelta(minutes=5)


@dataclass(frozen=True)
class CheckResult:
    """Whether one check passed, and what to tell the installer."""

    subject: str
    passed: bool
    text: str


def run_checks(folder: LaneFolder, camera: Camera | None) -> Iterator[CheckResult]:
    """Check the camera, hub, disk, speed and second look. One that fails does not stop the rest."""
    identity = folder.read_identity()
    checks: dict[str, Callable[[], str]] = {
        "camera": lambda: _check_camera(camera),
        "hub": lambda: _check_hub(folder, identity),
        "disk": lambda: _check_disk(folder),
        "speed": lambda: _check_speed(folder, identity),
        "second look": lambda: last_result(folder.second_look),
    }
    for subject, check in checks.items():
        try:
            yield CheckResult(subject, True, check())
        except (FreshlaneError, OSError) as error:
            yield CheckResult(subject, False, str(error))


def _check_camera(camera: Camera | None) -> str:
    if camera is None:
        return "None is set, so the till must send the pictures."
    deadline = time.monotonic() + _CAMERA_SECONDS
    while (frame := camera.still_frame()) is None:
        if time.monotonic() > deadline:
            raise FreshlaneError(
                "It gives no picture. Is it plugged in, and is the lane not holding it?"
            )
        time.sleep(0.1)
    picture = frame.picture
    if picture.mean() < _MIN_BRIGHTNESS:
        raise FreshlaneError("Its picture is nearly black. Check the lamp and the lens cap.")
    return f"It gives pictures of {picture.shape[1]} x {picture.shape[0]}."


def _check_hub(folder: LaneFolder, identity: Identity) -> str:
    if reason := UpgradeNotice(folder.upgrade_notice).text:
        raise UpgradeNeededError(reason)
    with closing(HubClient(identity.hub, identity.authority)) as hub:
        hub.use_token(identity.enrollment.token)
        response = hub.poll(unless=None)
    text = (
        f"{identity.hub} knows this lane, and answers in {response.elapsed.total_seconds():.2f} s."
    )
    if "date" in response.headers:
        error = abs(datetime.now(UTC) - parsedate_to_datetime(response.headers["date"]))
        if error > _CLOCK_TOLERANCE:
            minutes = error // timedelta(minutes=1)
            text += f" Their clocks differ by {minutes} minutes, which the hub allows for."
    return text


def _check_disk(folder: LaneFolder) -> str:
    probe = folder.path / "doctor"
    with replacing(probe) as file:
        file.write(b"written")
    probe.unlink()
    free = shutil.disk_usage(folder.path).free
    if free < MIN_FREE_BYTES:
        raise FreshlaneError(f"Only {free // 10**6} MB is free, so the lane keeps no photos.")
    return f"{free / 1e9:.1f} GB is free."


def _check_speed(folder: LaneFolder, identity: Identity) -> str:
    model = ModelStore(folder.models, identity.enrollment, lambda _: None).load()
    if model is None:
        raise FreshlaneError("There is no working model yet. `freshlane lane run` fetches one.")
    photo = encode_jpeg(
        np.random.default_rng(0).integers(0, 256, (60, 80, 3), np.uint8).repeat(8, 0).repeat(8, 1)
    )
    times = []
    for _ in range(7):
        started = time.perf_counter()
        model.recognizer.recognize(photo)
        times.append(1000 * (time.perf_counter() - started))
    text = (
        f"An answer by {model.recognizer.manifest.recipe} takes {statistics.median(times):.0f} ms."
    )
    if statistics.median(times) > _SLOW_MS:
        raise FreshlaneError(f"{text} Give this store the light recipe.")
    return text
