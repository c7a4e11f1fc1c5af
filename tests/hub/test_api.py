import itertools

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import call_command

from freshlane_hub.api.urls import router
from freshlane_hub.catalog.assortments import assortment_of
from freshlane_hub.catalog.models import Item
from tests.support.cast import api_as, retrain
from tests.support.pictures import photo

RESOURCES = [prefix for prefix, _, _ in router.registry]


def upload(item, seed=9):
    return SimpleUploadedFile("photo.png", photo(item, seed))


def test_odd_addresses_are_no_server_error(administrator):
    client = api_as(administrator)
    endings = ("/%00", f"/{'9' * 30}", "?store=%00", "?cursor=cD14", "?limit=-1")
    for resource, ending in itertools.product(RESOURCES, endings):
        assert client.get(f"/api/v1/{resource}{ending}").status_code < 500


def test_a_viewer_may_try_a_photo_and_change_nothing(trained, north_viewer):
    viewer = api_as(north_viewer)
    answer = viewer.post("/api/v1/stores/n1/recognitions", {"image": upload("Lime")}).json()

    assert answer["candidates"][0]["item"] == "Lime"
    assert viewer.post("/api/v1/stores/n1/invitations").status_code == 403
    assert viewer.delete(f"/api/v1/listings/{trained.listings.first().pk}").status_code == 403


def test_only_an_administrator_changes_what_is_shared(trained, administrator, north_manager):
    lime = f"/api/v1/items/{Item.objects.get(name='Lime').pk}"
    manager, change = api_as(north_manager), {"codes": ["4048", "04048", "94048"]}

    assert manager.patch(lime, change, "json").status_code == 403
    assert manager.post("/api/v1/stores", {"code": "n2"}, "json").status_code == 403
    assert api_as(administrator).patch(lime, change, "json").json()["codes"] == ["04048", "94048"]
    assert retrain(trained).number == 2
    assert assortment_of(trained)[1].codes == ("04048", "94048")


def test_a_manager_teaches_a_new_item_from_a_photo(trained, north_manager):
    manager = api_as(north_manager)
    taught = manager.post(
        "/api/v1/examples", {"store": "n1", "item": "Plum", "image": upload("Plum")}
    )
    retrain(trained)
    answer = manager.post("/api/v1/stores/n1/recognitions", {"image": upload("Plum", 10)}).json()

    assert (taught.status_code, taught.json()["operator"]) == (201, north_manager.email)
    assert answer["candidates"][0]["item"] == "Plum"
    assert Item.objects.get(name="Plum").store == trained


@pytest.mark.parametrize(
    ("resource", "body", "cause"),
    [
        ("stores", {"code": "N1"}, "already a store"),
        ("stores", {"code": "a/b"}, "letters, digits"),
        ("regions", {"name": "north"}, "already a region"),
        ("items", {"name": "LIME"}, "already an item"),
        ("items", {"name": "--"}, "blank"),
        ("listings", {"store": "n1", "name": "Fig", "codes": ["007"]}, "already belongs to Lime"),
    ],
)
def test_a_refusal_names_its_cause_and_changes_nothing(
    resource, body, cause, trained, administrator
):
    client = api_as(administrator)
    client.post("/api/v1/listings", {"store": "n1", "name": "Lime", "codes": ["7"]}, "json")
    before = client.get(f"/api/v1/{resource}").json()

    response = client.post(f"/api/v1/{resource}", body, "json")

    assert (response.status_code, cause in response.text) == (400, True), response.text
    assert client.get(f"/api/v1/{resource}").json() == before


def test_events_can_be_filtered(lane, north_manager):
    lane.upload(lane.entry(), lane.entry(said="Lemon"))
    client = api_as(north_manager)

    assert len(client.get("/api/v1/events?store=n1").json()["results"]) == 2
    assert len(client.get("/api/v1/events?is_correction=true").json()["results"]) == 1


def test_an_oversized_request_is_refused_unread(administrator):
    response = api_as(administrator).post("/api/v1/examples", CONTENT_LENGTH=str(10**9))
    assert response.status_code == 413


def test_the_openapi_document_is_valid(tmp_path):
    call_command("spectacular", "--validate", "--fail-on-warn", "--file", tmp_path / "api.yaml")
    assert "/api/v1/lane/uploads" in (tmp_path / "api.yaml").read_text()


def test_the_migrations_match_the_models(db):
    call_command("makemigrations", "--check", "--dry-run")


def test_a_manager_edits_the_plain_words_for_their_own_store(trained, north_manager):
    url = f"/api/v1/listings/{trained.listings.get(name='Lime').pk}"
    api_as(north_manager).patch(url, {"description": "Key lime"}, "json")

    assert retrain(trained).number == 2
    assert assortment_of(trained)[1].plain_words == "key lime"
    assert Item.objects.get(name="Lime").description == ""
