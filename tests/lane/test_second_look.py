"""A lane fetches the second look in the background, or goes without. It is simulated."""

import threading

import pytest

from freshlane_hub.use_cases.second_look import request_second_look
from freshlane_lane import second_look
from freshlane_lane.checkout import LaneEnvironment
from freshlane_vision.encoders.golden import INT8_GRAPH
from freshlane_vision.errors import DownloadError
from freshlane_vision.models.scene import SceneProbes
from freshlane_vision.recipes.fusion import inference
from freshlane_vision.recipes.fusion.describer import FusionDescriber
from freshlane_vision.second_look import SecondLook
from tests.support.cameras import show
from tests.support.cast import work_off
from tests.support.pictures import photo, picture
from tests.support.processes import wait_for


@pytest.fixture
def till(new_lane, trained, tiny_second_look):
    """Its model has a second look, whose encoder is not loaded yet."""
    request_second_look(trained.pk, now=trained.release.released_at)
    work_off(trained)
    new_lane.sync()
    return new_lane


@pytest.fixture
def looks(monkeypatch):
    """The name of the thread that took each second look. The first look is always in doubt."""
    threads, describe = [], FusionDescriber.describe

    def counted(self, view):
        if "second" in self.descriptor:
            threads.append(threading.current_thread().name)
        return describe(self, view)

    monkeypatch.setattr(FusionDescriber, "describe", counted)
    monkeypatch.setattr(SecondLook, "is_needed", lambda *_: True)
    return threads


def load(till):
    inference._graphs.clear()  # The hub is in this process, and would share its loaded encoder.
    till.lane.second_look.update(till.lane.wanted_second_look())
    status = till.status()
    return status["second_look"], status["second_look_note"]


def encoder_files(till):
    return list(till.folder.models.rglob(till.lane.wanted_second_look().parts[INT8_GRAPH].sha256))


def test_the_model_answers_before_the_encoder_arrives_and_uses_it_after(till, looks):
    assert till.first_choice(photo("Lime", 9)) == "Lime"
    assert (looks, encoder_files(till)) == ([], [])

    assert load(till) == ("on", None)
    looks.clear()
    assert till.first_choice(photo("Lime", 10)) == "Lime"
    assert len(looks) == 1


def test_it_outlasts_a_new_model_and_a_restart_with_no_hub(till, trained, looks):
    load(till)
    till.settle(till.weigh(photo("Plum", 1)), item="Plum")
    before = till.sync()["model"]
    work_off(trained)
    assert till.sync()["model"] != before
    looks.clear()
    till.weigh(photo("Lime", 9))
    assert len(looks) == 1

    till.restart(hub_url="http://127.0.0.1:1")
    assert load(till) == ("on", None)


def test_a_damaged_encoder_is_fetched_again(till):
    load(till)
    (file,) = encoder_files(till)
    whole = file.read_bytes()
    file.write_bytes(whole[:100])
    till.restart()
    till.sync()
    assert load(till) == ("on", None)
    assert file.read_bytes() == whole


@pytest.mark.parametrize(
    ("name", "value", "reason"),
    [
        ("_available_memory", lambda: 0, "of free memory"),
        ("MIN_FREE_BYTES", 10**18, "of free disk"),
        ("MAX_SECONDS", 0, "the limit is 0 s"),
    ],
)
def test_a_lane_that_falls_short_goes_without_and_says_why(
    till, looks, monkeypatch, name, value, reason
):
    monkeypatch.setattr(second_look, name, value)
    state, note = load(till)
    looks.clear()

    assert state == "off"
    assert reason in note
    assert load(till) == (state, note)
    assert note in second_look.last_result(till.folder.second_look)
    assert till.first_choice(photo("Lime", 9)) == "Lime"
    assert looks == []


def test_turned_off_on_the_hub_it_leaves_the_model_and_the_lanes_disk(till, trained, monkeypatch):
    load(till)
    (file,) = encoder_files(till)
    monkeypatch.setenv("FRESHLANE_SECOND_LOOK", "OFF")
    request_second_look(trained.pk, now=trained.release.released_at)
    work_off(trained)
    till.sync()

    assert load(till)[0] == "off"
    assert not file.exists()


def test_a_failed_download_is_tried_again(till, monkeypatch):
    def fail(part, target):
        raise DownloadError("the line dropped")

    monkeypatch.setattr(second_look, "_FIRST_RETRY_SECONDS", 0)
    with monkeypatch.context() as patch:
        patch.setattr(till.lane.second_look, "_download", fail)
        assert load(till)[1].endswith("will try again: the line dropped.")
    assert load(till) == ("on", None)


@pytest.mark.parametrize("has_hand", [False, True])
def test_with_a_camera_it_is_taken_before_the_till_asks_even_beside_a_resting_hand(
    till, scripted, looks, monkeypatch, has_hand
):
    monkeypatch.setattr(SceneProbes, "detects", lambda _, name, __: name == "hand" and has_hand)
    till.restart(environment=LaneEnvironment(scripted))
    load(till)
    looks.clear()
    show(scripted, picture("Lime", 9))
    wait_for(lambda: looks, "the second look")

    reply = till.http.post("/v1/recognitions", data={}).json()
    assert reply["candidates"][0]["item"] == "Lime"
    assert [thread == "watcher" for thread in looks] == [True]
