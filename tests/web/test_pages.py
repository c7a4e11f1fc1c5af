import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client

from freshlane_hub.accounts.people import issue_sign_in_secret
from tests.support.cast import retrain
from tests.support.pictures import MARKUP, photo

PASSWORD = "a long enough password"


@pytest.mark.parametrize("url", ["/", "/corrections", "/try", "/password"])
def test_a_page_needs_sign_in(url, client, administrator):
    assert client.get(url).url == f"/sign-in?next={url}"
    client.force_login(administrator)
    assert client.get(url).status_code == 200


def test_a_link_signs_in_once_and_lets_a_password_be_set(client, administrator):
    link = f"/sign-in/{issue_sign_in_secret(administrator)}"
    assert not administrator.has_usable_password()
    assert client.get(link).url == "/try"
    assert Client().get(link).status_code == 403

    new_password = {"new_password1": PASSWORD, "new_password2": PASSWORD}
    assert client.post("/password", new_password).url == "/"
    assert "old_password" in client.get("/password").text
    credentials = {"username": administrator.email.upper(), "password": PASSWORD}
    assert Client().post("/sign-in", credentials).url == "/"


def test_stores_are_shown_with_their_model(client, trained, south, north_manager):
    client.force_login(north_manager)
    page = client.get("/").text

    assert "North Street" in page
    assert trained.release.model_id in client.get("/stores/n1/models").text
    assert "South Street" not in page


def test_a_correction_is_shown_with_its_photo(client, lane, trained, north_manager, south_manager):
    lane.upload(lane.entry(said="Lime", sold=MARKUP))
    retrain(trained)
    crop = f"/api/v1/examples/{trained.examples.get(is_correction=True).pk}/crop"

    client.force_login(north_manager)
    page = client.get("/corrections").text
    assert all(text in page for text in ("The lane said Lime", "Learned", crop, "&lt;img src=x"))
    assert MARKUP not in page
    assert client.get(crop, headers={"Accept": "image/*"})["Content-Type"] == "image/jpeg"

    client.force_login(south_manager)
    assert "No corrections yet" in client.get("/corrections").text


@pytest.mark.parametrize(
    ("content", "shown"), [(photo("Lime", 9), "Your photo"), (photo("Lime")[:200], "cut short")]
)
def test_a_photo_can_be_tried_without_scripts(content, shown, client, trained, north_viewer):
    client.force_login(north_viewer)
    page = client.post("/try", {"store": "n1", "image": SimpleUploadedFile("a.png", content)}).text

    assert shown in page
    assert trained.examples.count() == 12


def test_another_regions_model_cannot_be_tried(client, trained, south_manager):
    client.force_login(south_manager)
    form = {"store": "n1", "image": SimpleUploadedFile("a.png", photo("Lime"))}

    assert "Lime" not in client.post("/try", form).text
