"""Adds a folder of fixtures for today's formats: `python -m tests.stored.make NAME`.

Folders that exist are what released versions wrote. They are never changed or removed.
"""

import json
import shutil
import sqlite3
import sys
import tempfile
from contextlib import closing
from pathlib import Path

import httpx

from tests.support.pictures import photo, photo_folder
from tests.support.processes import Machine, get_json, wait_for
from tests.support.tiny_encoder import write_tiny_encoder, write_tiny_second_look

LIST = "Taste;Name;Preis;Art.-Nr.\n146;Zitronen;2,49;A1\n646;Zitronen Bio;3,49;A2\n"
SHOWN = [("Tomato", 20), ("Lime", 20), ("Lemon", 20), ("Plum", 20)]


def main(target):
    with tempfile.TemporaryDirectory() as folder:
        work = Path(folder)
        encoders = write_tiny_encoder(work / "encoder") | write_tiny_second_look(work / "encoder")
        with Machine(work, **encoders) as machine:
            expected = trade(machine, photo_folder(work / "photos"))
        for database in work.glob("[hl]*/**/*.sqlite3"):
            with closing(sqlite3.connect(database)) as connection:
                connection.execute("VACUUM")
        target.mkdir()
        for name in ("hub", "lane", "shown"):
            shutil.copytree(
                work / name, target / name, ignore=shutil.ignore_patterns("*.lock", "ballast")
            )
        for name in ("model", "rocha.model", "veggievision.model", "backup.zip"):
            shutil.copy(work / name, target)
        (target / "expected.json").write_text(json.dumps(expected, indent=1) + "\n")


def trade(machine, photos):
    """Leaves a correction that the hub has learned, and one that is still in the outbox."""
    shown = machine.folder / "shown"
    shown.mkdir()
    for item, seed in SHOWN:
        (shown / f"{item}.png").write_bytes(photo(item, seed))
    machine.run("train", photos, "--out", "model")
    for recipe in ("rocha", "veggievision"):
        machine.run("train", photos, "--recipe", recipe, "--out", f"{recipe}.model")
    machine.run("store", "add", "s1", "--name", "Café Street", "--region", "North")
    machine.run("photos", "import", photos, "--store", "s1")
    (machine.folder / "list.csv").write_text(LIST, "utf-8")
    machine.run("catalog", "import", "list.csv", "--store", "s1", "--column", "code=Taste")
    machine.run("catalog", "barcodes", "2XIIIIIWWWWWC")
    (machine.folder / "pictures").mkdir()
    (machine.folder / "pictures" / "146.png").write_bytes(photo("Lemon", 30))
    machine.run("catalog", "pictures", "pictures", "--store", "s1")
    hub, hub_process = machine.up()
    token = machine.last_line("user", "token", "admin@localhost")
    # Spot checks would make the lane's answers a matter of chance.
    headers = {"Authorization": f"Bearer {token}"}
    httpx.patch(
        f"{hub}/api/v1/stores/s1",
        json={"first_spot_check_share": 0},
        headers=headers,
        trust_env=False,
    ).raise_for_status()

    def is_idle():
        jobs = get_json(f"{hub}/api/v1/jobs", headers=headers)["results"]
        return all(job["state"] == "done" for job in jobs)

    wait_for(is_idle, "a retrain, and the second look")
    machine.enroll(hub, "s1", "lane")
    till, _ = machine.run_lane("lane")
    first = wait_for(lambda: till.status()["model"], "a model")
    till.sell(till.weigh(photo("Plum", 1)), "Plum")
    wait_for(lambda: till.status()["model"] != first, "the next model")
    wait_for(is_idle, "the second look to catch up")
    model = get_json(f"{hub}/api/v1/stores/s1", headers=headers)["model"]
    wait_for(lambda: till.status()["model"] == model, "the last model")
    wait_for(lambda: till.status()["second_look"] == "on", "the lane's second look")
    machine.run("backup", "backup.zip")
    hub_process.terminate()
    hub_process.wait()

    till.sell(till.weigh(photo("Lemon", 1)), "Lime")
    from_file = machine.run("recognize", "--model", "model", "shown", "--json").stdout
    return {
        "token": token,
        "file_answers": [json.loads(line) for line in from_file.splitlines()],
        "lane_answers": [till.weigh(path.read_bytes()) for path in sorted(shown.iterdir())],
        "lane_status": till.status(),
    }


if __name__ == "__main__":
    main(Path(__file__).parent / sys.argv[1])
