"""Builds an encoder's ONNX files once, and keeps them in the cache."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from filelock import FileLock

from freshlane_vision.encoders.cache import cache_dir
from freshlane_vision.encoders.description import WEIGHTS, Encoder, TextTower
from freshlane_vision.encoders.golden import FLOAT_GRAPH, GOLDEN, INT8_GRAPH, golden_part
from freshlane_vision.encoders.graph import build_image_graph, build_text_graph
from freshlane_vision.encoders.published import published_file
from freshlane_vision.encoders.runtime import Graph
from freshlane_vision.files import replacing
from freshlane_vision.models.parts import Part

# Raise this when the files change in a way that leaves the vectors as they were.
_BUILD = 2
_IMAGE_INT8 = "image-int8.onnx"


def image_parts(encoder: Encoder, golden: Path | None = None) -> dict[str, Part]:
    """Return the model parts for the image tower: its int8 and float graphs, and golden vectors.

    Given a file of `golden` vectors, it leaves out the float graph, which may take gigabytes.
    """

    def graph(int8: bool) -> bytes:
        return build_image_graph(encoder.image, published_file(encoder, WEIGHTS), int8=int8)

    files = {INT8_GRAPH: _cached_file(encoder, _IMAGE_INT8, partial(graph, True))}
    if golden is None:
        files[FLOAT_GRAPH] = _cached_file(encoder, "image-float.onnx", partial(graph, False))
        golden = _cached_file(
            encoder, "golden.safetensors", lambda: golden_part(Graph(files[FLOAT_GRAPH])).read()
        )
    return {name: Part(path) for name, path in (files | {GOLDEN: golden}).items()}


def is_built(encoder: Encoder) -> bool:
    """Return whether the cache has the image tower."""
    return _path_of(encoder, _IMAGE_INT8).exists()


def text_graph_file(encoder: Encoder, tower: TextTower) -> Path:
    """Return the path of the text tower's ONNX graph, building it if necessary."""

    def graph() -> bytes:
        return build_text_graph(tower, published_file(encoder, WEIGHTS), encoder.image.width)

    return _cached_file(encoder, "text-int8.onnx", graph)


def _path_of(encoder: Encoder, name: str) -> Path:
    return cache_dir() / "encoders" / encoder.id / f"build-{_BUILD}" / name


def _cached_file(encoder: Encoder, name: str, build: Callable[[], bytes]) -> Path:
    path = _path_of(encoder, name)
    with FileLock(path.with_suffix(".lock")):
        if not path.exists():
            content = build()
            with replacing(path) as file:
                file.write(content)
    return path
