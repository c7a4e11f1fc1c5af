"""A new hub's first lessons, with the real encoder, real photos and default settings."""

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from freshlane_hub.accounts.people import invite_user
from tests.support.cast import api_as, first_choice, retrain


@pytest.fixture
def teach(new_store):
    manager = api_as(invite_user(email="manager@example.com", role="administrator"))

    def teach_and_ask(name, paths):
        """Returns what the item's page then says."""
        listing = new_store.listings.get(name=name)
        files = [SimpleUploadedFile(path.name, path.read_bytes()) for path in paths]
        fields = {"store": "new", "name": name, "group": listing.group, "images": files}
        assert manager.post("/api/v1/teachings", fields).status_code == 201
        retrain(new_store)
        return manager.get(f"/api/v1/listings/{listing.pk}/progress").json()

    return teach_and_ask


def test_teaching_an_item_that_its_name_misses_makes_it_first_choice(new_store, produce, teach):
    def recognised():
        shown = produce.paths("test", "Floury-Potato", 10)
        return sum(first_choice(new_store, one.read_bytes()) == "Floury-Potato" for one in shown)

    before, photos = recognised(), produce.paths("train", "Floury-Potato", 5)
    assert teach("Floury-Potato", photos[:2])["text"] == "It has 2 photos here. Add 3 more."
    progress = teach("Floury-Potato", photos[2:])

    assert (before <= 3, recognised() >= 8) == (True, True)
    assert (progress["is_enough"], "5 of 5" in progress["text"]) == (True, True)


def test_photos_that_only_recognise_themselves_are_not_enough(new_store, produce, teach):
    strays = [produce.paths("train", name, 1)[0] for name in ("Banana", "Leek")]
    progress = teach("Kiwi", produce.paths("train", "Kiwi", 3) + strays)

    assert [first_choice(new_store, path.read_bytes()) for path in strays] == ["Kiwi"] * 2
    assert (progress["is_enough"], "3 of 5" in progress["text"]) == (False, True)


def test_the_page_names_the_look_alike_that_now_needs_photos(produce, teach):
    progress = teach("Satsumas", produce.paths("train", "Satsumas", 5))
    assert "Now add photos of Orange" in progress["text"]

    assert "Now add" not in teach("Banana", produce.paths("train", "Banana", 5))["text"]


def test_photos_of_something_else_are_not_enough(grocery, teach):
    cartons = sorted((grocery / "train/Packages/Juice/Bravo-Apple-Juice").iterdir())[:5]
    progress = teach("Papaya", cartons)

    assert (progress["is_enough"], "do not look like its name" in progress["text"]) == (False, True)
