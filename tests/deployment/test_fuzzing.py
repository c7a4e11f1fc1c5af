"""Schemathesis, seeded, against both OpenAPI documents: nothing that it sends may cause a 500."""

import json

import pytest

from tests.support.needs import REPOSITORY
from tests.support.pictures import photo, photo_folder
from tests.support.processes import Machine, wait_for


@pytest.fixture
def running(tmp_path, tiny_encoder, empty_postgres_database):
    with Machine(tmp_path, quiet=True, DATABASE_URL=empty_postgres_database) as machine:
        machine.run("store", "add", "s1")
        machine.run("photos", "import", photo_folder(tmp_path / "photos"), "--store", "s1")
        hub, hub_process = machine.up()
        machine.enroll(hub, "s1", "lane")
        till, lane_process = machine.run_lane("lane")
        wait_for(lambda: till.status()["model"], "a model")
        till.sell(till.weigh(photo("Lime", 9)), "Lemon")
        yield machine, hub, till
        for process in (hub_process, lane_process):
            assert "Traceback" not in (log := process.log.read_text()), log[-6000:]


def fuzz(machine, schema, *options):
    common = [
        "--checks",
        "not_a_server_error",
        "--seed",
        1,
        "--phases",
        "coverage,fuzzing",
        "--max-redirects",
        0,
    ]
    process = machine.start(
        "schemathesis",
        "run",
        schema,
        *common,
        "--suppress-health-check",
        "all",
        "--generation-database",
        "none",
        *options,
    )
    assert process.wait() == 0, process.log.read_text()[-6000:]


def test_neither_api_can_be_made_to_fail(running):
    machine, hub, till = running
    document = machine.folder / "hub.yaml"
    machine.start("python", REPOSITORY / "manage.py", "spectacular", "--file", document).wait()
    lane = json.loads((machine.folder / "lane" / "lane.json").read_text())["enrollment"]["token"]
    person = machine.last_line("user", "token", "admin@localhost")

    fuzz(machine, f"{till.url}/openapi.json", "-n", 30)
    fuzz(
        machine,
        document,
        "--url",
        hub,
        "-n",
        30,
        "-H",
        f"Authorization: Bearer {lane}",
        "--include-path-regex",
        "^/api/v1/lane/",
    )
    # Its own token would stop working, and it would test nothing but the refusal.
    fuzz(
        machine,
        document,
        "--url",
        hub,
        "-n",
        5,
        "-H",
        f"Authorization: Bearer {person}",
        "--exclude-path-regex",
        "^/api/v1/(lane/|token)",
    )
