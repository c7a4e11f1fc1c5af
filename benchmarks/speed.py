"""Measures a lane's speed and memory, and compares its speed with the stock pipeline's."""

import argparse
import io
import re
import tempfile
import time
import uuid
from pathlib import Path
from statistics import mean, median

import httpx
import numpy as np
from PIL import Image
from threadpoolctl import threadpool_limits

from benchmarks.peers import stock_pipeline
from benchmarks.photo_sets import DATA, grocery, grocery_photos
from benchmarks.second_look import trained
from freshlane_vision.models.parts import Model
from freshlane_vision.models.second_look import second_look_of, with_second_look
from freshlane_vision.recipes import get_recipe
from freshlane_vision.recognizer import Classifier, Recognizer
from freshlane_vision.training import train_model
from tests.support.pictures import photo
from tests.support.processes import Machine, wait_for

ITEMS, PROTOTYPES = 350, 30
WARM_UP = 3
PEERS = {"fusion": ("fusion", "openvino"), "light": ("light",)}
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


def take_turns(
    model: Recognizer, python: str, peer: str, photos: list[Path], peer_every: int = 1
) -> tuple[list[float], list[float]]:
    """Return our seconds for each photo, and the peer's, whose time is the same for any photo."""
    ours, theirs = [], []
    with stock_pipeline(python, peer) as stock:
        for path in photos[:WARM_UP]:
            stock(path)
            model.recognize(path.read_bytes())
        for number, path in enumerate(photos):
            if number % peer_every == 0:
                time.sleep(PAUSE)
                theirs.append(stock(path)[0])
                time.sleep(PAUSE)
            ours.append(seconds(model.recognize, path.read_bytes()))
    return ours, theirs


def report_ratio(case: str, peer: str, ours: float, theirs: float) -> None:
    print(
        f"  {case}: {ours * 1e3:.0f} ms; peer {peer} {theirs * 1e3:.0f} ms; {theirs / ours:.2f}x",
        flush=True,
    )


def compare_both_looks(python: str) -> None:
    """Print the mean time, with a second look where it is needed, against the large encoder's."""
    train, test = grocery_photos("train"), grocery_photos("test")
    items = list(dict.fromkeys(one.item for one in train))
    shown = [one.path for one in test[::24]]
    recipe, seeded = get_recipe("fusion"), trained(train)
    chain, own = grocery(recipe, "train").examples, grocery(recipe, "test")[1::2].examples
    learned = train_model(recipe, seeded.manifest.items, own, from_chain=chain)
    # What the second look has learned changes neither how often it is taken nor its time.
    second = Model(second_look_of(seeded.manifest), seeded.fetch)
    stores = {
        "a new store, with names only": trained(names=items),
        "a new store, with the chain's photos": seeded,
        "a store that has learned": with_second_look(learned, second),
    }
    for case, model in stores.items():
        loaded = Recognizer(model)
        loaded.recognize(photo("Plum"))  # A doubt, which loads the second look.
        report_ratio(case, "large", *map(mean, take_turns(loaded, python, "large", shown, 6)))


def time_names(count: int = 350) -> None:
    """Print how long the hub takes to read new names for a first model, with no cache."""
    recipe = get_recipe("fusion")
    recipe.fetch()
    names = [f"apple {uuid.uuid4().hex[:6]}" for _ in range(count)]
    print(f"  {count} new names: {seconds(list, recipe.embed_each(names)):.1f} s", flush=True)


def compare_with_stock(recipe: str, python: str, photos: list[Path]) -> None:
    """Print the time from bytes to answer for both pipelines, and the cost of a large photo."""
    items, examples = large_store(get_recipe(recipe))
    model = Recognizer(train_model(get_recipe(recipe), items, examples))
    for peer in PEERS[recipe]:
        report_ratio("first look", peer, *map(median, take_turns(model, python, peer, photos)))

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
    """Print a real lane's response time and peak memory (on Linux), with grocery's `val`."""
    with tempfile.TemporaryDirectory() as folder, Machine(Path(folder), quiet=True) as machine:
        machine.run("store", "add", "s1", "--recipe", recipe)
        folders = [DATA / "grocery" / "val" / name for name in ("Fruit", "Vegetables")]
        machine.run("photos", "import", *folders, "--store", "s1")
        hub, hub_process = machine.up()
        machine.enroll(hub, "s1", "lane")
        till, process = machine.run_lane("lane")
        wait_for(lambda: till.status()["model"], "a model")
        if get_recipe(recipe).second_look:
            wait_for(lambda: till.status()["second_look"] == "on", "the second look", seconds=1800)
        hub_process.terminate()  # It would share the lane's cores.
        hub_process.wait()
        with httpx.Client(base_url=till.url, trust_env=False) as client:
            times = [
                seconds(client.post, "/v1/recognitions", files={"image": path.read_bytes()})
                for path in photos
            ]
        peak = int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text())[1])
        print(
            f"  {recipe}, till API: mean {mean(times) * 1e3:.0f} ms; "
            f"peak memory {peak * 1024 / 1e6:.0f} MB"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=("first-look", "both-looks", "names", "lane"))
    parser.add_argument("python", nargs="?", help="One with torch, transformers and openvino.")
    part, python = (arguments := parser.parse_args()).part, arguments.python
    if part.endswith(("look", "looks")) and not python:
        parser.error("This part needs the peer's Python.")
    photos = sorted((DATA / "supermarket-produce").rglob("*.jpg"))[1::36]
    match part:
        case "first-look":
            for recipe in PEERS:
                print(recipe)
                time_classifier(recipe)
                compare_with_stock(recipe, python, photos)
        case "both-looks":
            compare_both_looks(python)
        case "names":
            time_names()
        case "lane":
            for recipe in ("fusion", "fusion:second_look=off", "light"):
                measure_lane(recipe, photos)


if __name__ == "__main__":
    main()
