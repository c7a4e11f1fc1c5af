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


def image_parts(encoder: Encoder) -> dict[str, Part]:
    """Return the model parts for the image tower: its float and int8 graphs, and golden vectors."""

    def graph(int8: bool) -> bytes:
        return build_image_graph(encoder.image, published_file(encoder, WEIGHTS), int8=int8)

    float_graph = _cached_file(encoder, "image-float.onnx", partial(graph, False))
    files = {
        FLOAT_GRAPH: float_graph,
        INT8_GRAPH: _cached_file(encoder, "image-int8.onnx", partial(graph, True)),
        GOLDEN: _cached_file(
            encoder, "golden.safetensors", lambda: golden_part(Graph(float_graph)).read()
        ),
    }
    return {name: Part(path) for name, path in files.items()}


def text_graph_file(encoder: Encoder, tower: TextTower) -> Path:
    """Return the path of the text tower's ONNX graph, building it if necessary."""

    def graph() -> bytes:
        return build_text_graph(tower, published_file(encoder, WEIGHTS), encoder.image.width)

    return _cached_file(encoder, "text.onnx", graph)


def _cached_file(encoder: Encoder, name: str, build: Callable[[], bytes]) -> Path:
    path = cache_dir() / "encoders" / encoder.id / f"build-{_BUILD}" / name
    with FileLock(path.with_suffix(".lock")):
        if not path.exists():
            content = build()
            with replacing(path) as file:
                file.write(content)
    return path
