"""Compares accuracy: int8 against float, and `light` against DINOv2's nearest neighbour."""

import argparse
import subprocess
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from benchmarks.accuracy import score, trained
from benchmarks.photo_sets import DATA, PRODUCE, PhotoSet, found, grocery
from freshlane_vision.encoders.building import image_parts
from freshlane_vision.encoders.description import load_encoder
from freshlane_vision.encoders.golden import FLOAT_GRAPH
from freshlane_vision.encoders.runtime import Graph
from freshlane_vision.imaging.cropping import look_at
from freshlane_vision.imaging.photos import decode_photo
from freshlane_vision.recipes import get_recipe
from freshlane_vision.recipes.fusion.describer import FusionDescriber


@contextmanager
def stock_pipeline(python: str, recipe: str) -> Iterator[Callable[[Path], np.ndarray]]:
    """Start the stock pipeline, and yield a function that runs it on one photo.

    The function returns one array: the seconds taken, followed by the photo's vector.
    """
    command = [python, Path(__file__).with_name("stock_pipeline.py"), recipe]
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as peer:

        def run(path: Path) -> np.ndarray:
            print(path, file=peer.stdin, flush=True)
            return np.array(peer.stdout.readline().split(), float)

        yield run


def paths_of(split: str) -> list[Path]:
    return [photo.path for photo in found([DATA / "grocery" / split / name for name in PRODUCE])]


def compare_with_float(every: int) -> None:
    recipe = get_recipe("fusion")
    model, shown = trained(recipe, grocery(recipe, "train")), grocery(recipe, "test")[::every]
    exact = FusionDescriber(
        "", Graph(image_parts(load_encoder("siglip2-base"))[FLOAT_GRAPH].content)
    )
    views = (look_at(decode_photo(path.read_bytes())) for path in paths_of("test")[::every])
    in_float = PhotoSet(np.array([exact.describe(view) for view in views]), shown.labels)
    int8_right, float_right = (score(model, photos).top_1 for photos in (shown, in_float))
    print(
        f"int8 {int8_right.mean():.1%}, float {float_right.mean():.1%}, of {len(shown)} photos; "
        f"only int8 right {np.sum(int8_right > float_right)}, "
        f"only float {np.sum(float_right > int8_right)}"
    )


def compare_with_dinov2(python: str, every: int) -> None:
    recipe = get_recipe("light")
    train, shown = grocery(recipe, "train"), grocery(recipe, "test")[::every]
    with stock_pipeline(python, "light") as stock:
        known = np.array([stock(path)[1:] for path in paths_of("train")])
        asked = np.array([stock(path)[1:] for path in paths_of("test")[::every]])
    theirs = np.mean(train.labels[(asked @ known.T).argmax(axis=1)] == shown.labels)
    ours = score(trained(recipe, train), shown).top_1.mean()
    print(f"light {ours:.1%}, DINOv2 small {theirs:.1%}, of {len(shown)} photos")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("stock_python", help="A Python with torch, transformers and pillow.")
    parser.add_argument("--every", type=int, default=3, help="Show every nth test photo.")
    arguments = parser.parse_args()
    compare_with_float(arguments.every)
    compare_with_dinov2(arguments.stock_python, arguments.every)


if __name__ == "__main__":
    main()
