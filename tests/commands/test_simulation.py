import json
import threading
import zipfile
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import httpx
import pytest

from freshlane.simulation.grocery import downloaded_grocery, produce_folders
from freshlane_vision.errors import FreshlaneError
from tests.support.pictures import photo_folder, store_folder
from tests.support.processes import Machine, free_port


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
