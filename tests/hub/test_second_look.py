"""The second look arrives in the background, and keeps up with its store. It is simulated."""

import threading
from datetime import timedelta

import pytest
from django.utils import timezone

from freshlane_hub.jobs.leases import MAX_ATTEMPTS
from freshlane_hub.jobs.models import OPEN, Kind
from freshlane_hub.releases.parts import open_model
from freshlane_hub.use_cases.second_look import request_second_look
from freshlane_vision.models.parts import Model
from freshlane_vision.models.second_look import second_look_of
from freshlane_vision.recipes import load_head
from freshlane_vision.recipes.fusion.recipe import Fusion
from freshlane_workers.embedded import finish_due_jobs, run_due_jobs
from tests.support.cast import api_as, first_choice, import_folder, work_off
from tests.support.lanes import FakeLane
from tests.support.pictures import photo, photo_folder


@pytest.fixture
def store(north, tiny_second_look, tmp_path):
    """With its first model, and the second look's job in the queue."""
    import_folder(north, photo_folder(tmp_path / "photos"))
    finish_due_jobs(north)
    north.refresh_from_db()
    return north


def photos_learned(store):
    """Return how many photos of each item the released second look has, or None if it has none."""
    store.refresh_from_db()
    model = open_model(store.release.model)
    if manifest := second_look_of(model.manifest):
        taught = load_head(Model(manifest, model.fetch)).taught
        return {manifest.items[position].name: one.count for position, one in taught.items()}
    return None


def test_the_first_model_does_not_wait_for_it(store):
    assert photos_learned(store) is None
    assert store.jobs.get(OPEN).kind == Kind.SECOND_LOOK

    work_off(store)

    assert photos_learned(store) == {"Lemon": 4, "Lime": 4, "Tomato": 4}
    assert store.release.model.changes == "Takes a second look when in doubt."
    assert first_choice(store, photo("Lime", 9)) == "Lime"


def test_a_retrain_passes_its_download_which_shows_progress(store, administrator, monkeypatch):
    arrived, fetch = threading.Event(), Fusion.fetch
    monkeypatch.setattr(Fusion, "fetch", lambda self: arrived.wait(60) and fetch(self))
    monkeypatch.setattr(Fusion, "download_progress", lambda _: (5 * 10**6, 20 * 10**6))
    first, lane = store.release, FakeLane(store)
    run_due_jobs()
    lane.upload(lane.entry(said="Lime", sold="Lemon", shows="Lemon"))
    finish_due_jobs(store)
    store.refresh_from_db()
    job = api_as(administrator).get(f"/api/v1/jobs/{store.jobs.get(OPEN).pk}").json()
    arrived.set()

    assert store.release != first
    assert job["progress"] == {"done": 5, "total": 20, "what": "downloading its encoder (MB)"}
    work_off(store)
    assert photos_learned(store)["Lemon"] == 5


def test_a_new_item_is_left_to_the_first_look_until_it_is_learned(store):
    work_off(store)
    lane = FakeLane(store)
    lane.upload(lane.entry(sold="Plum", shows="Plum"))
    finish_due_jobs(store)

    assert "Plum" not in photos_learned(store)
    assert first_choice(store, photo("Plum", 50)) == "Plum"
    assert store.jobs.get(OPEN).due_at <= timezone.now()
    work_off(store)
    assert photos_learned(store)["Plum"] == 1


def test_more_photos_of_a_known_item_wait_for_a_batch_and_an_undo_does_not(store, administrator):
    work_off(store)
    lane = FakeLane(store)
    lane.upload(lane.entry(said="Lime", sold="Lemon", shows="Lemon"))
    finish_due_jobs(store)
    assert store.jobs.get(OPEN).due_at > timezone.now() + timedelta(minutes=5)
    work_off(store)
    assert photos_learned(store)["Lemon"] == 5

    undo = {"store": store.code, "lane": str(lane.row.pk)}
    reply = api_as(administrator).post("/api/v1/interventions/undos", undo, format="json")
    assert reply.status_code == 201
    finish_due_jobs(store)
    assert photos_learned(store)["Lemon"] == 4


def test_a_lost_crop_does_not_keep_the_jobs_going(store):
    lost = store.examples.earliest("pk")
    lost.crop.storage.delete(lost.crop.name)
    work_off(store)
    assert sorted(photos_learned(store).values()) == [3, 4, 4]


def test_with_no_encoder_the_store_goes_on_and_the_job_rests_for_a_day(store, tiny_second_look):
    (tiny_second_look / "model.safetensors").unlink()
    work_off(store)
    job = store.jobs.get(kind=Kind.SECOND_LOOK)

    assert (job.state, job.attempts) == ("failed", MAX_ATTEMPTS)
    assert "FRESHLANE_SECOND_LOOK=off" in job.error
    assert first_choice(store, photo("Lime", 9)) == "Lime"
    for hours, is_queued in ((23, False), (25, True)):
        request_second_look(store.pk, now=timezone.now() + timedelta(hours=hours))
        assert store.jobs.filter(OPEN).exists() == is_queued
