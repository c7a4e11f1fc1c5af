import json
import sqlite3
from contextlib import closing

import pytest

from tests.support.pictures import photo, photo_folder
from tests.support.processes import Machine


@pytest.fixture
def machine(tmp_path, tiny_encoder):
    machine = Machine(tmp_path)
    machine.run("store", "add", "s1")
    return machine


def test_import_reports_what_it_did(machine, tmp_path):
    folder = photo_folder(tmp_path / "photos")
    (folder / "Lime" / "empty.jpg").touch()
    first, second = (machine.run("photos", "import", folder, "--store", "S1") for _ in range(2))

    assert "empty.jpg: the file is empty" in first.stderr
    assert "12 added, 0 relabelled, 0 already there, 1 skipped" in first.stdout
    assert "0 added, 0 relabelled, 12 already there" in second.stdout


def test_import_points_out_a_name_with_and_without_a_group(machine, tmp_path):
    photo_folder(tmp_path / "photos", ["Lime"], count=1)
    (tmp_path / "photos/Citrus/Lime").mkdir(parents=True)
    (tmp_path / "photos/Citrus/Lime/1.png").write_bytes(photo("Lime", 5))

    assert (
        "Lime and Citrus/Lime" in machine.run("photos", "import", "photos", "--store", "s1").stderr
    )


def test_mistakes_are_explained(machine):
    mistakes = {
        "store add s1": "already a store",
        "lane invite --store s2": "no store 's2'",
        "user invite nobody": "valid email",
        "user token a@example.com": "no user",
    }
    for arguments, cause in mistakes.items():
        result = machine.run(*arguments.split(), check=False)
        assert (result.returncode, cause in result.stderr) == (1, True), result.stderr


def test_only_the_first_person_is_an_administrator_unasked(machine):
    printed = [machine.run("user", "invite", f"{name}@example.com").stdout for name in "aba"]
    assert ["administrator" in text for text in printed] == [True, False, True]
    assert printed[0].splitlines()[-1].startswith("http://127.0.0.1:8000/sign-in/")


def test_a_newer_releases_database_is_left_alone(machine, tmp_path):
    with closing(sqlite3.connect(tmp_path / "hub" / "hub.sqlite3")) as database, database:
        database.execute(
            "INSERT INTO django_migrations VALUES (999, 'chain', '9999_x', '2030-01-01')"
        )

    assert "newer Freshlane" in machine.run("store", "add", "s2", check=False).stderr


def test_catalog_import_reports_each_row_and_fails_on_an_ambiguous_one(tmp_path):
    machine = Machine(tmp_path)
    (tmp_path / "a.csv").write_text("PLU,Name\n04011,Banana\n3170,Retailer Assigned\n")
    result = json.loads(machine.run("catalog", "import", "a.csv", "--json").stdout)
    assert [(row["code"], row["name"]) for row in result["rows"]] == [("4011", "Banana")]
    assert (result["rejected"][0]["row"], result["codes_added"]) == (3, 2)

    (tmp_path / "a.csv").write_text("PLU,Name\n4.011,Banana\n")
    refused = machine.run("catalog", "import", "a.csv", check=False)
    assert (refused.returncode, "Row 2" in refused.stderr) == (1, True)


def test_a_lane_will_not_listen_beyond_loopback_without_a_key(tmp_path):
    assert (
        "needs a key"
        in Machine(tmp_path).run("lane", "run", "--host", "0.0.0.0", check=False).stderr
    )
