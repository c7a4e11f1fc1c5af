"""A new chain's first sales through real lanes, beside the same sales with learning off."""

import json
import random
import tempfile
from pathlib import Path

import numpy as np

from benchmarks.photo_sets import DATA, PRODUCE, found
from freshlane_vision.recipes import get_recipe
from freshlane_vision.recognizer import Classifier
from freshlane_vision.training import describe_photo, train_model
from tests.support.processes import Machine

SEEDS, SALES, BLOCK = 3, 500, 100


def main() -> None:
    recipe, folders = get_recipe("fusion"), [DATA.resolve() / "grocery/test" / s for s in PRODUCE]
    photos = found(folders)
    by_name = Classifier(train_model(recipe, sorted({one.item for one in photos}, key=str), []))
    for seed in range(SEEDS):
        with tempfile.TemporaryDirectory() as folder:
            options = ["--weighings", SALES, "--seed", seed, "--json"]
            curve = json.loads(Machine(Path(folder)).run("simulate", *folders, *options).stdout)[
                "curve"
            ]
        # The order in which `simulate` sells them.
        sold = random.Random(seed).sample(photos, len(photos))[:SALES]
        answers = (by_name.answer(describe_photo(recipe, one.path.read_bytes())) for one in sold)
        rows = {
            "learning off": [
                a.candidates[0].item == one.item for a, one in zip(answers, sold, strict=True)
            ],
            "learning on": [point["first_choice"] for point in curve],
            "sure": [point["sure"] for point in curve],
            "sure and wrong": [point["sure_and_wrong"] for point in curve],
        }
        for name, shares in rows.items():
            blocks = 100 * np.reshape(shares, (SALES // BLOCK, -1)).mean(axis=1)
            print(f"seed {seed}, {name}:", *(f"{block:.0f}" for block in blocks), flush=True)


if __name__ == "__main__":
    main()
