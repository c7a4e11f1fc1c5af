import shutil

import pytest
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from freshlane_hub.catalog.assortments import list_item
from freshlane_hub.releases.models import TrainedModel
from freshlane_hub.releases.signing import public_key, signing_key
from freshlane_lane import journal
from freshlane_lane.enrolling import enroll
from freshlane_lane.folder import LaneFolder
from freshlane_lane.lane import open_lane
from freshlane_vision.encoders import golden
from freshlane_vision.errors import FreshlaneError
from freshlane_vision.models.manifest import SignedManifest
from tests.support.cast import retrain
from tests.support.pictures import photo
from tests.support.processes import free_port


def release_another(store, name="Plum"):
    list_item(store=store, name=name, share=True)
    return retrain(store).model


def sell_limes(till, count):
    for seed in range(count):
        till.settle(till.weigh(photo("Lime", seed)), item="Lime")


def test_a_backlog_goes_up_in_batches_once_the_hub_is_back(till, trained, monkeypatch):
    monkeypatch.setattr(journal, "MAX_ENTRIES", 3)
    till.restart(hub_url=f"http://127.0.0.1:{free_port()}")
    sell_limes(till, 5)
    status = till.sync()
    assert (status["pending_events"], "cannot be reached" in status["sync_problem"]) == (5, True)

    till.restart()
    assert till.sync()["pending_events"] == 0
    assert trained.events.filter(sold_name="Lime").count() == 5


def test_a_hub_restored_from_a_backup_is_sent_what_it_lacks(till, trained):
    sell_limes(till, 3)
    till.sync()
    trained.examples.filter(event__sequence__gt=2).delete()
    trained.events.filter(sequence__gt=2).delete()
    trained.lanes.update(watermark=2)

    till.sync()
    assert (trained.events.count(), trained.lanes.get().watermark) == (3, 6)


def test_a_lane_restored_from_a_backup_loses_no_new_weighing(till, trained, tmp_path):
    till.stop()
    shutil.copy(till.folder.journal, tmp_path / "backup")
    till.start()
    sell_limes(till, 3)
    till.sync()
    till.stop()
    shutil.copy(tmp_path / "backup", till.folder.journal)
    till.start()

    till.sync()
    sell_limes(till, 1)
    till.sync()
    assert trained.events.count() == 4
    assert trained.events.latest("pk").sequence == 8


def test_only_missing_parts_are_fetched_and_unused_ones_go(till, trained):
    parts = till.folder.models / "parts"
    first = {path: path.stat().st_mtime_ns for path in parts.glob("[0-9a-f]*")}
    for name in ("Plum", "Fig"):
        model = release_another(trained, name)
        assert till.sync()["model"] == model.pk

    kept = [path for path in first if path.exists()]
    assert 0 < len(kept) < len(first)
    assert all(path.stat().st_mtime_ns == first[path] for path in kept)


def test_the_float_encoder_is_fetched_only_where_int8_fails(till, trained, monkeypatch):
    manifest = trained.release.model.signed.verify(public_key())
    exact = till.folder.models / "parts" / manifest.parts[golden.FLOAT_GRAPH].sha256
    assert not exact.exists()

    # A simulated CPU on which only the float graph reaches the golden vectors.
    monkeypatch.setattr(golden, "_MIN_COSINE", 0.999999)
    monkeypatch.setattr("freshlane_vision.recipes.fusion.inference._graphs", {})
    till.restart()
    assert till.sync()["model"] == trained.release.model_id
    assert exact.exists()


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ("edited", "signature"),
        ("key", "unknown key"),
        ("store", "another store"),
        ("part", "checksum"),
    ],
)
def test_a_bad_model_is_refused_while_answers_go_on(fault, cause, till, trained):
    good = trained.release.model
    model = release_another(trained)
    manifest = model.signed.verify(public_key())
    if fault == "part":
        part = model.parts.exclude(pk__in=good.parts.all()).first()
        with part.file.open("r+b") as file:
            file.write(b"damage")
    else:
        signed = {
            "edited": model.signed.model_copy(update={"manifest": model.manifest + " "}),
            "key": SignedManifest.sign(manifest, Ed25519PrivateKey.generate()),
            "store": SignedManifest.sign(manifest.model_copy(update={"store": "x"}), signing_key()),
        }[fault]
        TrainedModel.objects.filter(pk=model.pk).update(**signed.model_dump())

    status = till.sync()
    assert (status["model"], cause in status["sync_problem"]) == (good.pk, True)
    assert till.first_choice(photo("Lime", 9)) == "Lime"
    assert cause in trained.lanes.get().problem
    assert (status["needs_upgrade"], trained.lanes.get().needs_upgrade) == (False, False)


def test_a_model_damaged_on_disk_gives_way_to_the_last_good_one_and_heals(till, trained):
    good = trained.release.model
    model = release_another(trained)
    till.sync()
    damaged = model.parts.exclude(pk__in=good.parts.all()).first()
    (till.folder.models / "parts" / damaged.pk).write_bytes(b"damage")

    till.restart()
    assert till.status()["model"] == good.pk
    assert till.sync()["model"] == model.pk


def test_a_folder_holds_one_lane(till, live_server):
    with pytest.raises(FreshlaneError, match="already holds a lane"):
        enroll(till.folder, url=live_server.url, code="x")
    with pytest.raises(FreshlaneError, match="already running"), open_lane(till.folder):
        pass


@pytest.mark.parametrize(
    ("url", "cause"),
    [("http://hub.invalid", "--allow-http"), ("localhost:8000", "not a hub's address")],
)
def test_an_unsafe_or_malformed_address_is_refused_before_any_request(
    url, cause, tmp_path, monkeypatch
):
    monkeypatch.delattr("freshlane_lane.enrolling.HubClient")
    with pytest.raises(FreshlaneError, match=cause):
        enroll(LaneFolder(tmp_path), url=url, code="x")
