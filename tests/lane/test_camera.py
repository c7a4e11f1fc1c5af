"""A video file stands in for the camera, and a scripted capture for what a file cannot do."""

import socket
import time

import cv2
import numpy as np

from freshlane_lane import camera as camera_module
from freshlane_lane.camera import Camera, Region
from freshlane_lane.checkout import LaneEnvironment
from freshlane_lane.doctor import run_checks
from tests.support.cameras import ScriptedCapture, grey, show
from tests.support.pictures import photo, picture, saved, video
from tests.support.processes import wait_for


def test_the_lane_looks_for_itself_within_its_region(till, tmp_path):
    side_by_side = np.hstack([picture("Tomato", 9), picture("Lime", 9)])
    with Camera(video(tmp_path / "scale.avi", side_by_side), Region(0.5, 0, 0.5, 1)) as camera:
        till.restart(environment=LaneEnvironment(camera))
        wait_for(lambda: till.status()["camera"], "the camera")

        assert till.http.post("/v1/recognitions").json()["candidates"][0]["item"] == "Lime"
        assert till.first_choice(photo("Lemon", 9)) == "Lemon"
        assert [result.passed for result in run_checks(till.folder, camera)] == [True] * 5
        assert till.http.put("/v1/empty-scale").status_code == 204
        assert till.http.post("/v1/recognitions").json()["decision"] == "empty"


def test_it_waits_for_the_picture_to_settle_and_takes_the_newest_frame(scripted, monkeypatch):
    monkeypatch.setattr(camera_module, "STILL_SECONDS", 1)
    moving = iter([grey(250 * (number % 2)) for number in range(1, 31)])
    ScriptedCapture.show = lambda: next(moving, grey(120))
    assert scripted.still_frame(after=time.monotonic() + 0.1).picture.mean() == 120


def test_it_reconnects_after_being_unplugged(scripted, till, trained):
    till.restart(environment=LaneEnvironment(scripted))
    ScriptedCapture.show = lambda: None
    wait_for(lambda: not scripted.is_connected, "the camera to go")
    assert till.http.post("/v1/recognitions").json()["reason"] == "no_camera"
    till.sync()
    assert "camera" in trained.lanes.get().problem

    ScriptedCapture.show = lambda: picture("Lime", 9)[..., ::-1].copy()
    wait_for(lambda: scripted.is_connected, "the camera to return")
    assert till.http.post("/v1/recognitions").json()["candidates"][0]["item"] == "Lime"


def test_a_lamp_off_frame_picks_the_produce_out_of_a_cluttered_scale(till):
    lit = np.hstack([picture("Tomato", 9), picture("Lime", 9)])
    dark = lit.copy()
    dark[(lit[..., 1].astype(int) - lit[..., 0] > 40)] = 5
    files = {"image": saved(lit), "lamp_off": saved(dark)}

    reply = till.http.post("/v1/recognitions", files=files).json()
    assert (reply["decision"], reply["candidates"][0]["item"]) == ("sure", "Lime")


def test_the_doctor_names_what_is_wrong(new_lane, trained):
    trained.lanes.update(token_digest="another")
    wrong = {one.subject: one.text for one in run_checks(new_lane.folder, None) if not one.passed}
    assert (wrong.keys(), "revoked" in wrong["hub"]) == ({"hub", "speed"}, True)


def test_an_id_used_again_gets_a_new_look_unless_it_is_a_retry(scripted, till):
    till.restart(environment=LaneEnvironment(scripted))

    def weigh(item):
        show(scripted, picture(item, 9) if item else grey(190))
        reply = till.http.post("/v1/recognitions", data={"id": "1"}).json()
        return [one["item"] for one in reply["candidates"][:1]]

    assert [weigh(None), weigh("Lime"), weigh("Tomato")] == [[], ["Lime"], ["Lime"]]
    till.settle({"id": "1"}, item="Lime")
    assert weigh("Tomato") == ["Tomato"]


def test_a_stream_shows_its_last_frame_without_waiting_for_more(tmp_path, monkeypatch):
    # As on a machine with eight cores, where the decoder would hold back seven frames.
    monkeypatch.setenv("OPENCV_FFMPEG_THREADS", "8")
    monkeypatch.setattr(camera_module, "_STREAM_TIMEOUT_MS", 600_000)
    monkeypatch.setattr(camera_module, "MAX_WAIT_SECONDS", 600)
    writer = cv2.VideoWriter(str(tmp_path / "a.avi"), cv2.VideoWriter.fourcc(*"mp4v"), 25, (64, 48))
    for level in [20] * 299 + [220]:
        writer.write(grey(level))
    writer.release()
    frames = (tmp_path / "a.avi").read_bytes().rpartition(b"idx1")[0]

    with socket.create_server(("127.0.0.1", 0)) as server:
        url = f"tcp://127.0.0.1:{server.getsockname()[1]}"
        with Camera(url, Region()) as camera, server.accept()[0] as connection:
            connection.sendall(frames)
            wait_for(
                lambda: (frame := camera.newest_frame) and frame.pixels.mean() > 200,
                "the last frame",
                seconds=20,
            )
