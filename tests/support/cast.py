"""One cast for the hub's tests: two stores in two regions, and the people who run them."""

import time

import pytest
from django.utils import timezone
from rest_framework.test import APIClient

from freshlane_hub.accounts.people import invite_user, issue_api_token
from freshlane_hub.chain.stores import add_store
from freshlane_hub.releases.trying import try_photo
from freshlane_hub.use_cases.teaching import import_photos
from freshlane_vision.imaging.folders import find_labelled_photos
from freshlane_workers.embedded import run_due_jobs
from tests.support.lanes import FakeLane, restart_event_ids
from tests.support.pictures import photo_folder


def never_skipped(path, reason):
    pytest.fail(f"{path} was skipped: {reason}")


def import_folder(store, folder):
    photos = find_labelled_photos([folder], never_skipped)
    return import_photos(store=store, photos=photos, on_skip=never_skipped)


def retrain(store):
    # A model that is held back is followed by another.
    for _ in range(3):
        store.jobs.filter(state="queued").update(due_at=timezone.now())
        run_due_jobs()
    store.refresh_from_db()
    assert store.trained_revision == store.revision, store.jobs.latest("pk").error
    return store.release


def work_off(store):
    """Run the store's jobs, and those that follow from them, until none is left."""
    for _ in range(50):
        if not store.jobs.filter(state="queued").update(due_at=timezone.now()):
            return
        run_due_jobs()
        time.sleep(0.02)  # An encoder is fetched in a thread.
    pytest.fail("The store's jobs never end.")


def first_choice(store, image):
    return try_photo(store=store, photo=image).candidates[0].item.name


def api_as(user):
    return APIClient(headers={"Authorization": f"Bearer {issue_api_token(email=user.email)}"})


@pytest.fixture
def hub(db, tiny_encoder, settings, tmp_path):
    settings.MEDIA_ROOT = tmp_path / "files"
    restart_event_ids()


@pytest.fixture
def north(hub):
    return add_store(code="n1", name="North Street", region="North", first_spot_check_share=0)


@pytest.fixture
def south(hub):
    return add_store(code="s1", name="South Street", region="South", first_spot_check_share=0)


@pytest.fixture
def trained(north, tmp_path):
    """The north store, with a model of Tomato, Lime and Lemon."""
    import_folder(north, photo_folder(tmp_path / "photos"))
    retrain(north)
    return north


@pytest.fixture
def lane(trained):
    return FakeLane(trained)


@pytest.fixture
def proven(lane, trained):
    """With enough confirmations for some to be held out."""
    lane.upload(*lane.confirmations(360))
    retrain(trained)
    return trained


@pytest.fixture
def administrator(hub):
    return invite_user(email="administrator@example.com", role="administrator")


@pytest.fixture
def north_manager(north):
    return invite_user(email="north@example.com", role="regional-manager", regions=[north.region])


@pytest.fixture
def south_manager(south):
    return invite_user(email="south@example.com", role="store-manager", stores=[south])


@pytest.fixture
def north_viewer(north):
    return invite_user(email="viewer@example.com", role="viewer", stores=[north])
