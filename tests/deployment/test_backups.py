"""From an embedded hub to PostgreSQL and a real S3 server, with a lane that trades throughout."""

import zipfile

import boto3
import httpx
import pytest
from botocore.exceptions import BotoCoreError, ClientError

from tests.stored.test_stored_formats import VERSIONS
from tests.support.pictures import photo, photo_folder
from tests.support.processes import Machine, free_port, get_json, wait_for


@pytest.fixture
def s3(program, tmp_path):
    port, folder = free_port(), tmp_path / "s3"
    folder.mkdir()
    keys = {"AWS_ACCESS_KEY_ID": "test", "AWS_SECRET_ACCESS_KEY": "test secret"}
    ports = [
        f"-{one}.port{kind}={free_port()}"
        for one in ("master", "volume", "filer")
        for kind in ("", ".grpc")
    ]
    endpoint = f"http://127.0.0.1:{port}"
    client = boto3.client(
        "s3", "us-east-1", endpoint_url=endpoint, **{k.lower(): v for k, v in keys.items()}
    )

    def takes_files():
        try:
            if not client.list_buckets()["Buckets"]:
                client.create_bucket(Bucket="hub")
            return client.put_object(Bucket="hub", Key="probe", Body=b"1")
        except (BotoCoreError, ClientError):
            return False

    with Machine(folder, quiet=True, **keys) as machine:
        options = [
            "-ip=127.0.0.1",
            "-ip.bind=127.0.0.1",
            f"-dir={folder}",
            "-master.volumeSizeLimitMB=16",
            "-volume.max=40",
            "-master.telemetry=false",
            "-s3.port.iceberg=0",
        ]
        server = machine.start(
            program("weed"),
            "server",
            "-s3",
            f"-s3.port={port}",
            f"-s3.port.grpc={free_port()}",
            *ports,
            *options,
        )
        wait_for(takes_files, "the S3 server")
        yield keys | {
            "AWS_ENDPOINT_URL": endpoint,
            "AWS_DEFAULT_REGION": "us-east-1",
            "FRESHLANE_S3_BUCKET": "hub",
        }
        server.kill()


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
