import json
import subprocess
import sys

import pytest
from click.testing import CliRunner

from freshlane.cli import main
from freshlane_vision.recipes.fusion.recipe import Fusion
from tests.support.pictures import photo, photo_folder, store_folder
from tests.support.processes import Machine


def freshlane(*arguments):
    return CliRunner().invoke(main, [*map(str, arguments)], catch_exceptions=False)


def answers(model, *sources):
    result = freshlane("recognize", "--model", model, *sources, "--json")
    return [json.loads(line) for line in result.stdout.splitlines()]


@pytest.fixture
def photos(tiny_encoder, tmp_path):
    return photo_folder(tmp_path / "photos")


def test_an_unreadable_photo_is_named_and_stops_nothing(photos, tmp_path):
    (photos / "Lime" / "cut.png").write_bytes(photo("Lime")[:200])
    trained = freshlane("train", photos, "--out", tmp_path / "model")
    assert (trained.exit_code, "cut.png: the photo is damaged" in trained.stderr) == (0, True)

    lines = answers(tmp_path / "model", photos / "Lime", tmp_path / "absent.jpg")
    assert [line["candidates"][0]["item"] for line in lines[:4]] == ["Lime"] * 4
    assert lines[0].keys() == {"photo", "decision", "candidates", "scene"}
    assert [line.keys() for line in lines[4:]] == [{"photo", "error"}] * 2


def test_a_second_training_describes_nothing_even_if_the_photos_moved(
    photos, tmp_path, monkeypatch
):
    freshlane("train", photos, "--out", tmp_path / "first")
    moved = photos.rename(tmp_path / "moved")
    monkeypatch.delattr(Fusion, "describe")

    assert freshlane("train", moved, "--out", tmp_path / "second").exit_code == 0
    assert answers(tmp_path / "first", moved) == answers(tmp_path / "second", moved)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("train --out m", "nothing to learn"),
        ("train photos --recipe best --out m", "fusion, light"),
        ("train --names names --out m", "needs photos"),
        ("train photos --out names/m", "names"),
        ("recognize --model names photos", "not a Freshlane model"),
        ("lane run --data-dir photos", "lane enroll"),
    ],
)
def test_a_mistake_is_explained(arguments, cause, photos, monkeypatch):
    monkeypatch.chdir(photos.parent)
    (photos.parent / "names").write_text("Lime")
    result = freshlane(*arguments.split())
    assert (result.exit_code, cause in result.stderr) == (1, True), result.stderr


def test_a_lane_loads_no_server_or_training_library():
    program = "import sys, freshlane.cli, freshlane_lane.serving; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert not {"django", "celery", "onnx", "tokenizers", "huggingface_hub"} & set(loaded)


def test_evaluate_prints_json_and_writes_a_spreadsheet_and_a_page(tmp_path, tiny_encoder):
    machine, looks = Machine(tmp_path), {"Tomato": "Tomato", "Lime": "Lime"}
    stores = [
        f"--store={name}={store_folder(tmp_path / name, looks, seed)}"
        for name, seed in (("a", 0), ("b, c", 20))
    ]
    options = [
        "--recipe",
        "rocha:learners=lda",
        "--draws",
        2,
        "--json",
        "--csv",
        "r.csv",
        "--html",
        "r.html",
    ]
    (findings,) = json.loads(machine.run("evaluate", *stores, *options).stdout)["recipes"]

    assert findings["cross_store"]["top_1"]["mean"] == 1
    assert "Trained in b, c" in (tmp_path / "r.html").read_text("utf-8")
    assert "few photos" in (tmp_path / "r.csv").read_text("utf-8")
    assert "NAME=DIR" in machine.run("evaluate", "--store", "a", check=False).stderr


def test_a_name_with_and_without_a_group_is_pointed_out(photos, tmp_path):
    (tmp_path / "names.txt").write_text("Citrus/Lime\n")
    trained = freshlane("train", photos, "--names", tmp_path / "names.txt", "--out", tmp_path / "m")

    assert "Lime and Citrus/Lime are two items" in trained.stderr
