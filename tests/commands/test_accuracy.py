"""The real encoders on a few real photos. The full figures come from benchmarks/."""

import json
import shutil

import pytest

from freshlane_vision.items import name_key
from tests.support.processes import Machine

FRUIT = [
    "Banana",
    "Kiwi",
    "Lemon",
    "Lime",
    "Pineapple",
    "Apple/Granny-Smith",
    "Apple/Pink-Lady",
    "Pear/Conference",
]


def subset(grocery, split, items, count, target):
    for item in items:
        (target / item).mkdir(parents=True)
        paths = sorted((grocery / split / "Fruit" / item).iterdir())
        for path in paths[:: len(paths) // count][:count]:
            shutil.copyfile(path, target / item / path.name)
    return target


def recognize(machine, *sources):
    output = machine.run("recognize", "--model", "model", *sources, "--json").stdout
    return [json.loads(line) for line in output.splitlines()]


@pytest.mark.parametrize(
    ("recipe", "taught", "least"),
    [
        ("fusion", FRUIT, 0.91),
        ("light", FRUIT, 0.85),
        ("fusion", [], 0.85),
        ("fusion", FRUIT[::2], 0.85),
    ],
    ids=["photos", "light", "names only", "photos for half"],
)
def test_fruit_is_recognised_in_stores_never_seen(
    recipe, taught, least, tmp_path, real_recipe, grocery
):
    machine = Machine(tmp_path)
    (tmp_path / "names").write_text("\n".join(FRUIT))
    folders = [subset(grocery, "train", taught, 8, tmp_path / "train")] if taught else []
    machine.run("train", *folders, "--names", "names", "--recipe", recipe, "--out", "model")

    lines = recognize(machine, subset(grocery, "test", FRUIT, 6, tmp_path / "test"))
    right = [name_key(line["candidates"][0]["item"]) in name_key(line["photo"]) for line in lines]
    assert len(lines) == 48
    assert sum(right) / 48 >= least
    assert all(ok for ok, line in zip(right, lines, strict=True) if line["decision"] == "sure")

    cartons = sorted((grocery / "val" / "Packages").rglob("*.jpg"))[::10]
    assert "sure" not in {line["decision"] for line in recognize(machine, *cartons)}
