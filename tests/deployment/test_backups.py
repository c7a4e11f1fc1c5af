"""From an embedded hub to PostgreSQL and a real S3 server, with a lane that trades throughout."""

import zipfile

import httpx
import pytest

from tests.stored.test_stored_formats import VERSIONS
from tests.support.pictures import photo, photo_folder
from tests.support.processes import Machine, get_json, wait_for


def test_a_hub_moves_to_postgresql_and_s3_and_its_lane_resends_the_rest(
    tmp_path, tiny_encoder, empty_postgres_database, s3
):
    with Machine(tmp_path) as old:
        old.run("store", "add", "s1", "--name", "Café")
        old.run("photos", "import", photo_folder(tmp_path / "photos"), "--store", "s1")
        hub, process = old.up()
        old.enroll(hub, "s1", "lane")
        till, _ = old.run_lane("lane", "--poll", 1)
        wait_for(lambda: till.status()["model"], "a model")
        api = {
            "headers": {
                "Authorization": f"Bearer {old.last_line('user', 'token', 'admin@localhost')}"
            }
        }

        def sell(item):
            till.sell(till.weigh(photo(item, 9)), item)
            wait_for(lambda: not till.status()["pending_events"], "the upload")
            return get_json(f"{hub}/api/v1/events", **api)["results"]

        before = sell("Lime")
        old.run("backup", "backup.zip")
        assert "already holds data" in old.run("restore", "backup.zip", check=False).stderr
        sell("Plum")
        process.terminate()
        process.wait()

        services = s3 | {
            "DATABASE_URL": empty_postgres_database,
            "FRESHLANE_DATA_DIR": str(tmp_path / "new"),
        }
        with Machine(tmp_path, **services) as new:
            new.run("migrate")
            new.run("restore", "backup.zip")
            new.serve(f"{hub}/healthz", "freshlane", "up", "--port", hub.rpartition(":")[2])

            def has_learned():
                store = get_json(f"{hub}/api/v1/stores/s1", **api)
                model = get_json(f"{hub}/api/v1/models/{store['model']}", **api)
                return model["item_count"] == 4 and till.status()["model"] == model["id"]

            wait_for(has_learned, "the lane to resend, and to take the restored hub's model")
            events = get_json(f"{hub}/api/v1/events", **api)["results"]
            assert ([event["sold_name"] for event in events], events[1:]) == (
                ["Plum", "Lime"],
                before,
            )
            assert httpx.get(
                f"{hub}/api/v1/examples/1/crop", trust_env=False, **api
            ).content.startswith(b"\xff\xd8")
            new.run("backup", "again.zip")
        assert not (tmp_path / "new" / "files").exists()
        assert set(zipfile.ZipFile(tmp_path / "backup.zip").namelist()) < set(
            zipfile.ZipFile(tmp_path / "again.zip").namelist()
        )


@pytest.mark.parametrize(
    "stored", [one for one in VERSIONS if (one / "backup.zip").exists()], ids=lambda one: one.name
)
def test_a_released_versions_backup_restores_and_a_damaged_one_is_refused(stored, tmp_path):
    machine, whole = Machine(tmp_path), (stored / "backup.zip").read_bytes()
    (tmp_path / "cut.zip").write_bytes(whole[:-100])
    assert "damaged" in machine.run("restore", "cut.zip", check=False).stderr

    machine.run("restore", stored / "backup.zip")
    assert "Café Street" in machine.last_line(
        "catalog", "import", _one_row(tmp_path), "--store", "s1", "--dry-run", "--json"
    )


def _one_row(folder):
    (folder / "fig.csv").write_text("PLU,Name\n4266,Fig\n")
    return "fig.csv"
