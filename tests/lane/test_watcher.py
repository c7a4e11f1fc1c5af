"""With a camera, the lane describes the scale before the till asks. The camera is simulated."""

import random
import threading
import time

import numpy as np
import pytest

from freshlane_lane import camera as camera_module
from freshlane_lane import watcher
from freshlane_lane.checkout import LaneEnvironment
from freshlane_vision.models.scene import SceneProbes
from freshlane_vision.recognizer import Recognizer
from tests.support.cameras import ScriptedCapture, show
from tests.support.pictures import picture
from tests.support.processes import wait_for

BARE = np.full((120, 160, 3), 190, np.uint8)


@pytest.fixture
def described(till, scripted, monkeypatch):
    """The name of the thread that made each call to the encoder."""
    calls, describe = [], Recognizer.describe

    def counted(self, view):
        calls.append(threading.current_thread().name)
        return describe(self, view)

    till.restart(environment=LaneEnvironment(scripted))
    monkeypatch.setattr(Recognizer, "describe", counted)
    return calls


def ask(till, **fields):
    return till.http.post("/v1/recognitions", data=fields).json()


def first_choice(till):
    return [one["item"] for one in ask(till)["candidates"][:1]]


def test_a_still_scale_is_described_once_and_before_the_till_asks(till, scripted, described):
    show(scripted, picture("Lime", 9))
    wait_for(lambda: described, "the description")
    time.sleep(1)

    assert first_choice(till) == first_choice(till) == ["Lime"]
    assert described == ["watcher"]


def test_an_answer_is_never_older_than_the_scene(till, scripted, described):
    rng = random.Random(0)
    for item in rng.choices(["Lime", "Lemon", "Tomato", None], k=16):
        show(scripted, picture(item, rng.randrange(3)) if item else BARE)
        time.sleep(rng.choice([0, 0, 0.4]))
        assert first_choice(till) == ([item] if item else [])


def test_a_change_too_small_to_count_as_movement_is_still_seen(till, scripted, described):
    show(scripted, BARE)
    assert ask(till)["decision"] == "empty"
    moved_at, berry = scripted.newest_frame.moved_at, BARE.copy()
    berry[55:65, 75:85] = (205, 35, 30)
    show(scripted, berry)

    assert ask(till)["decision"] != "empty"
    assert scripted.newest_frame.moved_at == moved_at


def test_a_camera_that_has_frozen_gives_no_old_answer(till, scripted, described, monkeypatch):
    show(scripted, picture("Lime", 9))
    assert first_choice(till) == ["Lime"]
    thawed = threading.Event()
    ScriptedCapture.show = lambda: thawed.wait() and None
    time.sleep(0.5)
    monkeypatch.setattr(camera_module, "MAX_WAIT_SECONDS", 1)

    assert ask(till)["reason"] == "no_camera"
    thawed.set()


def test_produce_that_the_camera_shows_late_is_not_called_empty(
    till, scripted, described, monkeypatch
):
    monkeypatch.setattr(watcher, "_CAMERA_DELAY_SECONDS", 3)
    show(scripted, BARE)
    assert scripted.still_frame()
    threading.Timer(0.3, show, [scripted, picture("Lemon", 9)]).start()
    assert first_choice(till) == ["Lemon"]


def test_a_correction_acts_on_a_picture_that_is_already_described(till, scripted, described):
    show(scripted, picture("Plum", 9))
    till.settle(ask(till), item="Plum")
    assert (first_choice(till), len(described)) == (["Plum"], 1)


def test_a_lane_that_is_off_looks_at_nothing(till, scripted, described):
    till.lane.journal.set_mode("off")
    show(scripted, picture("Lime", 9))
    time.sleep(1)
    assert (ask(till)["reason"], described) == ("off", [])


def patterned(light=0, item=None):
    y, x = np.mgrid[:120, :160]
    scale = np.where(((x // 20 + y // 20) % 2)[..., None], (150, 110, 70), (70, 90, 140)) + light
    produce = picture(item, 9) if item else BARE
    return np.where((produce != 190).any(axis=2, keepdims=True), produce, scale).astype(np.uint8)


@pytest.fixture
def left_alone(till, scripted, described, monkeypatch):
    """Return a function that shows a picture until the lane has taken it for the empty scale."""

    def leave(picture):
        show(scripted, picture)
        with monkeypatch.context() as patch:
            patch.setattr(watcher, "IDLE_SECONDS", 0.5)
            empty_scale = till.lane.checkout.empty_scale
            wait_for(lambda: np.array_equal(empty_scale.learned, picture), "the empty scale", 20)

    return leave


def test_it_learns_a_patterned_scale_and_follows_the_light(till, scripted, left_alone):
    show(scripted, patterned())
    assert ask(till)["decision"] == "unknown"
    left_alone(patterned())

    for light in (0, 30, 60, 90):
        show(scripted, patterned(light))
        assert ask(till)["decision"] == "empty"
    show(scripted, patterned(90, "Lemon"))
    assert first_choice(till) == ["Lemon"]


def test_a_weight_shows_that_what_was_learned_as_empty_is_not(till, scripted, left_alone):
    left_alone(patterned())
    assert ask(till, weight_g=0)["decision"] == "empty"
    assert ask(till, weight_g=150)["decision"] == "unknown"


def test_weighing_again_after_a_hand_is_no_retry(till, scripted, described, monkeypatch):
    show(scripted, picture("Lime", 9))
    with monkeypatch.context() as patch:
        patch.setattr(SceneProbes, "detects", lambda self, name, vector: name == "hand")
        assert ask(till, id="1")["scene"]["hand"]
    assert not ask(till, id="1")["scene"]["hand"]


def test_a_thing_left_on_a_known_scale_is_not_learned_as_part_of_it(
    till, scripted, left_alone, monkeypatch
):
    left_alone(patterned())
    monkeypatch.setattr(watcher, "IDLE_SECONDS", 0.3)
    show(scripted, patterned(item="Blueberry"))
    time.sleep(1.5)
    assert ask(till)["decision"] == "unknown"


def test_frames_are_pooled_only_until_the_till_has_asked(till, scripted, described, monkeypatch):
    pooled = []

    def counted(model, newest, earlier, weight_g, second):
        pooled.append(len(earlier))
        return model.answer(newest)

    monkeypatch.setattr("freshlane_lane.inference.pooled_answer", counted)
    for seed, is_asked in enumerate([False, False, True, True]):
        show(scripted, picture("Lime", seed))
        wait_for(lambda seed=seed: len(described) > seed, "the description")
        if is_asked:
            ask(till)
    assert pooled == [2, 0]
