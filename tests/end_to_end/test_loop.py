"""The whole loop, through separate processes over HTTP, with the real encoder and real photos."""

import shutil
import subprocess
import sys

import httpx
import pytest

from tests.support.needs import REPOSITORY
from tests.support.processes import Machine, free_port, get_json, wait_for

TAUGHT = ["Banana", "Apple/Pink-Lady", "Apple/Granny-Smith", "Lemon", "Orange", "Mango"]
# A till's name that says nothing of how the item looks: only the correction can teach it.
TILL_NAME = "Art 4711"
ITS_PHOTOS = "Fruit/Papaya"


def run_the_loop(machine, hub, grocery):
    for item in TAUGHT:
        folder = machine.folder / "photos" / item
        folder.mkdir(parents=True)
        for path in sorted((grocery / "train" / "Fruit" / item).iterdir())[:5]:
            shutil.copyfile(path, folder / path.name)
    machine.run("store", "add", "s1", "--name", "High Street", "--region", "North")
    machine.run("photos", "import", machine.folder / "photos", "--store", "s1")
    machine.run("user", "invite", "operator@example.com", "--role", "administrator")
    token = machine.last_line("user", "token", "operator@example.com")
    api = {"headers": {"Authorization": f"Bearer {token}"}}
    listing = {"store": "s1", "name": TILL_NAME, "codes": ["4711"]}
    httpx.post(f"{hub}/api/v1/listings", json=listing, trust_env=False, **api).raise_for_status()

    def settled_model():
        store = get_json(f"{hub}/api/v1/stores/s1", **api)
        return store["revision"] == store["trained_revision"] and store["model"]

    first_model = wait_for(settled_model, "the first model")
    for name in "ab":
        machine.enroll(hub, "s1", name)
    (lane_a, _), (lane_b, _) = (machine.run_lane(name, "--poll", 2) for name in "ab")
    for lane in (lane_a, lane_b):
        wait_for(lambda lane=lane: lane.status()["model"] == first_model, "a lane's model")

    banana = min((grocery / "val" / "Fruit" / "Banana").iterdir()).read_bytes()
    photo, other_photo = (
        p.read_bytes() for p in sorted((grocery / "train" / ITS_PHOTOS).iterdir())[:2]
    )
    assert lane_b.first_choice(banana) == "Banana"
    assert lane_b.first_choice(photo) != TILL_NAME
    assert lane_b.first_choice(other_photo) != TILL_NAME

    assert lane_a.sell(lane_a.weigh(photo), TILL_NAME)["correction"]
    wait_for(lambda: lane_b.status()["model"] != first_model, "lane B to learn", seconds=60)

    best = lane_b.weigh(photo)["candidates"][0]
    assert (best["item"], best["codes"]) == (TILL_NAME, ["4711"])
    assert lane_b.first_choice(other_photo) == TILL_NAME
    assert lane_b.first_choice(banana) == "Banana"
    assert lane_a.status()["pending_events"] == 0
    prototypes = get_json(f"{hub}/api/v1/prototypes?store=s1", **api)["results"]
    assert len(prototypes) == 5 * len(TAUGHT) + 1
    (learned,) = (one["example"] for one in prototypes if one["example"]["is_correction"])
    crop = httpx.get(f"{hub}/api/v1/examples/{learned['id']}/crop", trust_env=False, **api)
    assert crop.headers["content-type"] == "image/jpeg"


def test_embedded(tmp_path, real_recipe, grocery):
    with Machine(tmp_path) as machine:
        run_the_loop(machine, machine.up()[0], grocery)


def test_on_postgresql_redis_and_celery(
    tmp_path, real_recipe, grocery, empty_postgres_database, redis_url
):
    with Machine(tmp_path, DATABASE_URL=empty_postgres_database, REDIS_URL=redis_url) as machine:
        machine.run("migrate")
        worker = machine.start("celery", "-A", "freshlane_workers", "worker", "-c", 1, "-l", "info")
        address = f"127.0.0.1:{free_port()}"
        hub = f"http://{address}"
        machine.serve(f"{hub}/healthz", "gunicorn", "freshlane.wsgi", "-b", address, "--threads", 4)

        run_the_loop(machine, hub, grocery)

        assert "of store s1 was released" in worker.log.read_text()
    assert not (tmp_path / "hub" / "hub.sqlite3").exists()


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_installed_outside_the_checkout(source, tmp_path, real_recipe, grocery):
    def uv(*arguments):
        subprocess.run([sys.executable, "-m", "uv", "-q", *arguments], check=True, cwd=tmp_path)

    if source == "wheel":
        uv("build", REPOSITORY, "--out-dir", "dist")
        (requirement,) = tmp_path.glob("dist/*.whl")
    else:
        requirement = f"git+{REPOSITORY.as_uri()}"
    # The locked versions, so that someone else's release cannot turn this test red.
    uv(
        "export",
        "--project",
        REPOSITORY,
        "--frozen",
        "--no-emit-project",
        "--no-hashes",
        "-o",
        "pins",
    )
    uv("venv", "--python", sys.executable, "environment")
    uv("pip", "install", "--python", "environment", "--constraints", "pins", requirement)

    scripts = next(tmp_path.glob("environment/*/freshlane*")).parent
    with Machine(tmp_path, scripts=scripts, PYTHONPATH="") as machine:
        hub, _ = machine.up()
        assert "Sign in" in httpx.get(f"{hub}/sign-in", trust_env=False).text
        stylesheet = f"{hub}/static/freshlane/vendor/pico/pico.jade.min.css"
        assert httpx.get(stylesheet, trust_env=False).status_code == 200
        run_the_loop(machine, hub, grocery)
