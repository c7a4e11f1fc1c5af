"""Measures a lane's speed and memory, and compares its speed with the stock pipeline's."""

import argparse
import io
import re
import tempfile
import time
from pathlib import Path
from statistics import median

import httpx
import numpy as np
from PIL import Image
from threadpoolctl import threadpool_limits

from benchmarks.peers import stock_pipeline
from benchmarks.photo_sets import DATA, grocery
from freshlane_vision.recipes import get_recipe
from freshlane_vision.recognizer import Classifier, Recognizer
from freshlane_vision.training import train_model
from tests.support.processes import Machine, wait_for

ITEMS, PROTOTYPES = 350, 30
WARM_UP = 5
PAUSE = 0.2
"""Seconds between turns, so that one side's spinning threads do not slow the other."""


def seconds(work, *arguments, **options) -> float:
    started = time.perf_counter()
    work(*arguments, **options)
    return time.perf_counter() - started


def large_store(recipe) -> tuple[list, list]:
    """Return 350 simulated items and their examples: noisy copies of the grocery vectors."""
    rng = np.random.default_rng(0)
    train = grocery(recipe, "train")
    real = train.items
    items = [real[n % len(real)].model_copy(update={"id": str(n)}) for n in range(ITEMS)]
    examples = [
        (item.id, vector + rng.normal(0, 0.002, len(vector)))
        for n, item in enumerate(items)
        for vector in rng.choice(train.of([real[n % len(real)]]).vectors, PROTOTYPES)
    ]
    return items, examples


def time_classifier(recipe: str) -> None:
    """Print the classifier's time per answer.

    Early answers are slower, because an item's prototypes are whitened when it is first matched.
    """
    model = Classifier(train_model(get_recipe(recipe), *large_store(get_recipe(recipe))))
    with threadpool_limits(1):
        times = [1e3 * seconds(model.answer, v) for v in grocery(get_recipe(recipe), "val").vectors]
    print(f"  the classifier alone: median {median(times):.1f} ms, slowest {max(times):.1f} ms")


def compare_with_stock(recipe: str, python: str, photos: list[Path]) -> None:
    """Print the time from bytes to answer for both pipelines, and the cost of a large photo."""
    items, examples = large_store(get_recipe(recipe))
    model = Recognizer(train_model(get_recipe(recipe), items, examples))
    ours, theirs = [], []
    with stock_pipeline(python, recipe) as stock:
        for path in photos:
            time.sleep(PAUSE)
            theirs.append(stock(path)[0])
            time.sleep(PAUSE)
            ours.append(seconds(model.recognize, path.read_bytes()))
    ours, theirs = median(ours[WARM_UP:]), median(theirs[WARM_UP:])
    print(
        f"  bytes to answer: {ours * 1e3:.0f} ms; stock {theirs * 1e3:.0f} ms; {theirs / ours:.2f}x"
    )

    pairs = [
        [seconds(model.recognize, data) for data in (path.read_bytes(), enlarged(path))]
        for path in photos[::4]
    ]
    small, large = np.median(pairs, axis=0)
    print(f"  12 megapixels: {large * 1e3:.0f} ms, {large / small:.2f}x the time of 640 x 480")


def enlarged(path: Path) -> bytes:
    """Return the photo as a 12-megapixel JPEG, with noise to make it as large as a camera's."""
    pixels = np.asarray(Image.open(path).resize((4000, 3000)), np.int16)
    pixels = pixels + np.random.default_rng(0).integers(-6, 7, (3000, 4000, 1), np.int16)
    buffer = io.BytesIO()
    Image.fromarray(pixels.clip(0, 255).astype(np.uint8)).save(buffer, "JPEG", quality=92)
    return buffer.getvalue()


def measure_lane(recipe: str, photos: list[Path]) -> None:
    """Print a real lane's response time and peak memory (on Linux), with the 50 grocery items."""
    with tempfile.TemporaryDirectory() as folder, Machine(Path(folder), quiet=True) as machine:
        machine.run("store", "add", "s1", "--recipe", recipe)
        folders = [DATA / "grocery" / "train" / name for name in ("Fruit", "Vegetables")]
        machine.run("photos", "import", *folders, "--store", "s1")
        hub, hub_process = machine.up()
        machine.enroll(hub, "s1", "lane")
        till, process = machine.run_lane("lane")
        wait_for(lambda: till.status()["model"], "a model")
        hub_process.terminate()  # It would share the lane's cores.
        hub_process.wait()
        with httpx.Client(base_url=till.url, trust_env=False) as client:
            times = [
                seconds(client.post, "/v1/recognitions", files={"image": path.read_bytes()})
                for path in photos
            ]
        peak = int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text())[1])
        print(f"  till API: {median(times) * 1e3:.0f} ms; peak memory {peak * 1024 / 1e6:.0f} MB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "stock_python", nargs="?", help="A Python with torch, transformers and pillow."
    )
    python = parser.parse_args().stock_python
    photos = sorted((DATA / "supermarket-produce").rglob("*.jpg"))[1::22]
    for recipe in ("fusion", "light"):
        print(recipe)
        time_classifier(recipe)
        if python:
            compare_with_stock(recipe, python, photos)
        measure_lane(recipe, photos)


if __name__ == "__main__":
    main()
