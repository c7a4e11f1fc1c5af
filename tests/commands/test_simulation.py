import json
import random
import shutil
import threading
import zipfile
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import httpx
import numpy as np
import pytest

from freshlane.simulation.grocery import downloaded_grocery, produce_folders
from freshlane.simulation.replay import learning_curve
from freshlane.simulation.trade import WEIGHINGS_PER_SYNC
from freshlane_vision.errors import FreshlaneError
from freshlane_vision.evaluation.people import Habits
from freshlane_vision.evaluation.replay import ReplayedStore
from freshlane_vision.imaging.folders import find_labelled_photos
from tests.support.cast import never_skipped
from tests.support.pictures import photo_folder, store_folder
from tests.support.processes import Machine, free_port
from tests.support.produce import vector_of


def test_the_hubs_estimates_agree_with_what_the_simulation_knows(tmp_path, tiny_encoder):
    names = ("Tomato", "Lime", "Lemon", "Plum")
    chain = photo_folder(tmp_path / "chain", names[:3])
    # Some of its plums look like tomatoes, so it is never right every time.
    trade = store_folder(
        tmp_path / "trade", dict(zip(names, names, strict=True)), first_seed=10, count=50
    )
    odd = store_folder(tmp_path / "odd", {"Plum": "Tomato"}, first_seed=99, count=10)
    arguments = [
        trade,
        odd,
        "--chain",
        chain,
        "--outages",
        0.3,
        "--recipe",
        "veggievision",
        "--json",
    ]
    result = json.loads(Machine(tmp_path).run("simulate", *arguments).stdout)

    assert (result["events_on_the_hub"], result["releases"] > 2) == (210, True)
    assert 0.8 < result["truth"]["first_choice"] < 1
    for name in ("first_choice", "sure_and_wrong", "rung_up"):
        estimate = result["hub_estimate"][name]
        assert estimate["low"] <= result["truth"][name] <= estimate["high"]
    assert not (tmp_path / "hub").exists()


@pytest.fixture
def dataset(tmp_path):
    for split, first_seed in (("train", 0), ("test", 10)):
        for section, item in (("Fruit", "Lime"), ("Vegetables", "Tomato")):
            store_folder(
                tmp_path / "repository/dataset" / split / section, {item: item}, first_seed, 15
            )
    return tmp_path / "repository"


def test_the_demo_fills_a_dashboard_and_says_what_is_simulated(dataset, tmp_path, tiny_encoder):
    with Machine(tmp_path) as machine:
        hub = f"http://127.0.0.1:{(port := free_port())}"
        process = machine.serve(
            f"{hub}/healthz", "freshlane", "demo", "--grocery", dataset, "--port", port
        )
        link = machine.last_line("user", "invite", "admin@localhost")
        with httpx.Client(follow_redirects=True, trust_env=False) as browser:
            overview = browser.get(link).text

        assert all(
            text in overview
            for text in ("Harbour Market", "1 of 2 lanes offline", "weighings. Likely")
        )
        assert "are simulated" in process.log.read_text()
        machine.run("store", "add", "real")
        assert "stores of its own" in machine.run("demo", check=False).stderr


def test_the_photos_are_downloaded_once(dataset, tmp_path, monkeypatch):
    """From a local stand-in for the repository's archive."""
    monkeypatch.setenv("FRESHLANE_CACHE_DIR", str(tmp_path / "cache"))
    with zipfile.ZipFile(tmp_path / "HEAD.zip", "w") as archive:
        for path in dataset.rglob("*.png"):
            archive.write(path, path.relative_to(tmp_path))
    with HTTPServer(
        ("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)
    ) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}"
        with pytest.raises(FreshlaneError, match="--grocery"):
            downloaded_grocery(f"{url}/missing.zip")
        folder = downloaded_grocery(f"{url}/HEAD.zip")
        server.shutdown()

    assert (downloaded_grocery(url), len(produce_folders(folder, "test"))) == (folder, 2)


def test_the_replay_and_real_lanes_give_the_same_learning_curve(produce, tmp_path):
    names = ["Pink-Lady", "Royal-Gala", "Peach", "Nectarine", "Floury-Potato", "Solid-Potato"]
    for name in names:
        for split, count in (("train", 3 * (name < "P")), ("test", 20)):
            folder = tmp_path / split / str(produce.named(name))
            for path in produce.paths(split, name, count) if count else ():
                folder.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(path, folder / path.name)
    options = ["--chain", "train", "--lanes", 1, "--wrong-picks", 0.1, "--seed", 3, "--json"]
    real = json.loads(Machine(tmp_path).run("simulate", "test", *options).stdout)

    chain, photos = (find_labelled_photos([tmp_path / s], never_skipped) for s in ("train", "test"))
    store = ReplayedStore(
        "fusion",
        sorted({photo.item for photo in photos}, key=str),
        [(photo.item.id, vector_of(photo.path)) for photo in reversed(chain)],
        habits=Habits(wrong_picks=0.1),
        seed=3,
    )
    truths = []
    for number, photo in enumerate(random.Random(3).sample(photos, len(photos))):
        if number % WEIGHINGS_PER_SYNC == 0:
            store.retrain()
        truths.append(store.weigh(photo.item, vector_of(photo.path)))

    # The replay's vectors are rounded as they are stored, which can tip an answer or two.
    gaps = [
        [abs(value - point[name]) * len(truths) / 10 for name, value in replayed]
        for replayed, point in zip(learning_curve(truths), real["curve"], strict=True)
    ]
    assert np.sum(gaps, axis=0).max() < 2.5
    assert real["releases"] > 3
    assert 0 < real["truth"]["rung_up"] < real["truth"]["sure"] < real["truth"]["first_choice"] < 1
