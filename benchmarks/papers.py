"""Measures the papers' recipes, and fits the vocabulary and confidence weights of `rocha`."""

import argparse
import os
import tempfile
import time
from pathlib import Path

import numpy as np
from sklearn.cluster import KMeans
from sklearn.linear_model import LogisticRegression

from benchmarks.accuracy import score
from benchmarks.photo_sets import DATA, PhotoSet, counter, found, grocery
from benchmarks.speed import large_store
from freshlane_vision.imaging.cropping import crop_produce
from freshlane_vision.imaging.photos import decode_photo
from freshlane_vision.models.parts import Part
from freshlane_vision.recipes import get_recipe, load_head
from freshlane_vision.recipes.rocha.appearance import VOCABULARY_FILE, VOCABULARY_SIZE, patches_of
from freshlane_vision.recipes.rocha.background import foreground
from freshlane_vision.recognizer import Classifier, Recognizer
from freshlane_vision.training import train_model, train_on_photos

VARIANTS = [
    "",
    *(f":descriptors={one}" for one in ("bic", "ccv", "unser", "gch", "bic+ccv+unser")),
    ":descriptors=bic,gch,unser",
    ":descriptors=parts-similarity",
    ":descriptors=parts-presence",
    ":pairs=confused",
    *(f":learners={one}" for one in ("lda", "tree", "knn")),
]


def model_of(recipe, photos: PhotoSet):
    examples = [
        (item.id, vector) for item, vector in zip(photos.labels, photos.vectors, strict=True)
    ]
    return train_model(recipe, photos.items, examples)


def accuracy() -> None:
    """Print each variant's accuracy by the paper's protocol, on the reporting photos."""
    print("| recipe | top-1 | deviation |\n| --- | --- | --- |")
    for variant in VARIANTS:
        recipe, rng = get_recipe(f"rocha{variant}"), np.random.default_rng(0)
        pool, shown = (counter(recipe, "supermarket-produce", h) for h in ("tuning", "reporting"))
        draws = [Classifier(model_of(recipe, pool.draw(32, rng)[0])) for _ in range(10)]
        shares = [100 * score(model, shown).top_1.mean() for model in draws]
        print(f"| `rocha{variant}` | {np.mean(shares):.1f} | {np.std(shares):.1f} |", flush=True)


def cost() -> None:
    """Print the training time, model size and answer time of both papers' recipes."""
    photos = found([DATA / "supermarket-produce"])
    some = [photo for number, photo in enumerate(photos) if number % 100 < 48]
    with tempfile.TemporaryDirectory() as cache:
        os.environ["FRESHLANE_CACHE_DIR"], started = cache, time.perf_counter()
        train_on_photos(get_recipe("rocha"), some, [], print)
        print(f"48 photos an item, nothing cached: {time.perf_counter() - started:.1f} s")
        del os.environ["FRESHLANE_CACHE_DIR"]
    for name in ("rocha", "veggievision"):
        recipe = get_recipe(name)
        items, examples = large_store(recipe)
        started = time.perf_counter()
        model = train_model(recipe, items, examples)
        trained = time.perf_counter()
        train_model(recipe, items, examples[1:], last=model)
        again = time.perf_counter() - trained
        lane, times = Recognizer(model), []
        for photo in photos[::40]:
            data, before = Path(photo.path).read_bytes(), time.perf_counter()
            lane.recognize(data)
            times.append(time.perf_counter() - before)
        size = sum(part.size for part in model.manifest.parts.values())
        print(
            f"{name}, 350 items: trains in {trained - started:.1f} s, and {again:.1f} s after one "
            f"item changes; {size / 1e6:.1f} MB; answers in {np.median(times) * 1e3:.0f} ms"
        )


def vocabulary() -> None:
    """Cluster and write the vocabulary of parts, from photos that `rocha` is never tested on."""
    crops = (
        crop_produce(decode_photo(one.path.read_bytes())) for one in found([DATA / "bags"])[::2]
    )
    patches = np.vstack([patches_of(crop, foreground(crop, "kmeans")) for crop in crops])
    parts = KMeans(VOCABULARY_SIZE, random_state=0).fit(patches).cluster_centers_
    VOCABULARY_FILE.write_bytes(Part.of_quantized(parts=parts).read())
    print(f"Wrote {VOCABULARY_FILE}, from {len(patches)} patches.")


def calibrate() -> None:
    """Print the confidence weights, fitted on tests within a store and across stores."""
    recipe, rng = get_recipe("rocha"), np.random.default_rng(0)
    rig, train = counter(recipe, "supermarket-produce", "tuning"), grocery(recipe, "train")
    trials = [rig.draw(count, rng) for count in (2, 8, 32)]
    trials += [(rig.of(rig.items[::2]).draw(20, rng)[0], rig.of(rig.items[1::2])[::3])]
    trials += [train.draw(20, rng), (train, grocery(recipe, "val") + rig[::3])]
    rows, is_right = [], []
    for taught, shown in trials:
        head = load_head(model_of(recipe, taught))
        for vector, label in zip(shown.vectors, shown.labels, strict=True):
            scores, features = head.score_items(vector)
            rows.append(features)
            is_right.append(taught.items[scores.argmax()] == label)
    table = [list(one.values()) for one in rows]
    regression = LogisticRegression(fit_intercept=False, C=10, max_iter=1000).fit(table, is_right)
    print(dict(zip(rows[0], regression.coef_[0].round(3).tolist(), strict=True)))


def main() -> None:
    tasks = {task.__name__: task for task in (accuracy, cost, vocabulary, calibrate)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("task", choices=tasks)
    tasks[parser.parse_args().task]()


if __name__ == "__main__":
    main()
