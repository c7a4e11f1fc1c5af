"""A real lane meets a newer hub, simulated by altering the messages between them."""

import json

import httpx
import pytest

from freshlane_hub.releases.models import TrainedModel
from freshlane_hub.releases.signing import signing_key
from freshlane_lane import upgrade_notice
from freshlane_lane.doctor import run_checks
from freshlane_protocol import paths
from tests.lane.test_sync import release_another
from tests.support.cast import api_as
from tests.support.pictures import photo
from tests.support.processes import free_port

NEWER_MODELS = {
    "format": lambda manifest: manifest | {"format": manifest["format"] + 1},
    "recipe": lambda manifest: manifest | {"recipe": "hologram"},
    "describer": lambda manifest: manifest | {"settings": manifest["settings"] | {"version": 99}},
    "fields": lambda manifest: manifest | {"items": "listed elsewhere"},
}


def release_newer_model(store, change):
    model = release_another(store)
    text = json.dumps(change(json.loads(model.manifest)))
    signature = signing_key().sign(text.encode()).hex()
    TrainedModel.objects.filter(pk=model.pk).update(manifest=text, signature=signature)


def without(field, body):
    return json.dumps({key: value for key, value in json.loads(body).items() if key != field})


def alter(patch, path, *, request=None, reply=None):
    """Pass the bodies of the lane's requests to `path`, or of their replies, through a function."""
    send = httpx.Client.request

    def altered(client, method, url, **options):
        if url == path and request:
            options["content"] = request(options["content"])
        response = send(client, method, url, **options)
        if url == path and reply and response.status_code == 200:
            return httpx.Response(200, content=reply(response.content))
        return response

    patch.setattr(httpx.Client, "request", altered)


@pytest.fixture
def asks_for_upgrade(till, trained, north_manager, client):
    """Return the set of what the status, `doctor`, API, store page and overview say."""

    def asks_for_upgrade():
        api = api_as(north_manager)
        client.force_login(north_manager)
        hub_check = next(one for one in run_checks(till.folder, None) if one.subject == "hub")
        page = client.get(f"/stores/{trained.code}").text
        assert not trained.lanes.get().is_offline
        return {
            till.status()["needs_upgrade"],
            not hub_check.passed and "needs a newer Freshlane" in hub_check.text,
            api.get("/api/v1/lanes").json()["results"][0]["needs_upgrade"],
            "Needs an upgrade" in page,
            "1 of 1 lane needing an upgrade" in api.get("/api/v1/overview").text,
        }

    return asks_for_upgrade


def sell_a_lime(till):
    weighing = till.weigh(photo("Lime", 9))
    assert weighing["candidates"][0]["item"] == "Lime"
    assert till.settle(weighing, item="Lime").status_code == 200


@pytest.mark.parametrize("newer", NEWER_MODELS)
def test_a_lane_that_cannot_read_a_model_keeps_its_own_and_asks_for_an_upgrade(
    newer, till, trained, asks_for_upgrade
):
    running = till.status()["model"]
    release_newer_model(trained, NEWER_MODELS[newer])
    till.sync()
    sell_a_lime(till)

    assert (till.sync()["model"], trained.events.count()) == (running, 1)
    assert asks_for_upgrade() == {True}


def test_a_manifest_in_another_envelope_asks_for_an_upgrade_until_one_is_read(
    till, trained, asks_for_upgrade, monkeypatch
):
    running = till.status()["model"]
    release_another(trained)
    with monkeypatch.context() as patch:
        alter(patch, paths.MODEL, reply=lambda body: without("key_id", body))
        assert till.sync()["model"] == running
    assert asks_for_upgrade() == {True}

    readable = release_another(trained, "Fig")
    assert till.sync()["model"] == readable.pk
    assert asks_for_upgrade() == {False}


@pytest.mark.parametrize(
    ("change", "stored"),
    [
        ({"request": lambda body: without("sent_at", body)}, 0),
        ({"reply": lambda body: without("mode", body)}, 1),
    ],
    ids=["upload refused", "receipt unreadable"],
)
def test_a_lane_that_cannot_talk_to_its_hub_asks_for_an_upgrade_and_loses_nothing(
    change, stored, till, trained, asks_for_upgrade, monkeypatch
):
    with monkeypatch.context() as patch:
        alter(patch, paths.UPLOADS, **change)
        till.sync()
        sell_a_lime(till)
        assert (till.sync()["pending_events"], trained.events.count()) == (1, stored)
    assert asks_for_upgrade() == {True}

    till.sync()
    assert (till.sync()["pending_events"], trained.events.count()) == (0, 1)
    assert asks_for_upgrade() == {False}


def test_a_proxys_page_is_not_taken_for_a_newer_hub(till, monkeypatch):
    alter(monkeypatch, paths.UPLOADS, reply=lambda body: "<h1>Sign in to the guest network</h1>")
    status = till.sync()

    assert "does not answer like a hub" in status["sync_problem"]
    assert not status["needs_upgrade"]


def test_the_need_outlasts_a_restart_with_no_hub_but_not_an_upgrade(till, trained, monkeypatch):
    release_newer_model(trained, NEWER_MODELS["format"])
    till.sync()
    till.restart(hub_url=f"http://127.0.0.1:{free_port()}")
    assert till.sync()["needs_upgrade"]

    monkeypatch.setattr(upgrade_notice, "VERSION", "99.0")
    till.restart()
    assert not till.status()["needs_upgrade"]
