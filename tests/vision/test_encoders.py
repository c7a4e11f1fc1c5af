"""The real encoders, against vectors from their publishers' PyTorch code."""

from pathlib import Path

import numpy as np
import pytest

from freshlane_vision.arrays import unit
from freshlane_vision.encoders.building import image_parts
from freshlane_vision.encoders.description import WEIGHTS, load_encoder
from freshlane_vision.encoders.golden import FLOAT_GRAPH, INT8_GRAPH
from freshlane_vision.encoders.graph import build_image_graph
from freshlane_vision.encoders.published import published_file
from freshlane_vision.encoders.runtime import Graph
from freshlane_vision.encoders.text import TextEncoder
from freshlane_vision.errors import EncoderUnavailableError
from freshlane_vision.imaging.photos import decode_photo

FOLDER = Path(__file__).with_name("golden")
GOLDEN = np.load(FOLDER / "vectors.npz")
PICTURE = decode_photo((FOLDER / "picture.png").read_bytes())


@pytest.fixture(params=["siglip2-base", "vit-small"])
def encoder(request):
    encoder = load_encoder(request.param)
    try:
        published_file(encoder, WEIGHTS)
    except EncoderUnavailableError as error:
        pytest.skip(str(error))
    return encoder


def test_with_no_merging_the_graph_matches_pytorch(encoder):
    tower = encoder.image.model_copy(update={"merges": {}})
    graph = Graph(build_image_graph(tower, published_file(encoder, WEIGHTS), int8=False))
    assert graph.run(PICTURE)[0] @ unit(GOLDEN[encoder.name]) > 0.9999


def test_merging_and_int8_stay_close(encoder):
    parts = image_parts(encoder)
    exact, rounded = (Graph(parts[name].content).run(PICTURE) for name in (FLOAT_GRAPH, INT8_GRAPH))

    assert exact[0] @ unit(GOLDEN[encoder.name]) > 0.95
    assert np.sum(exact * rounded, axis=1).min() > 0.96


def test_the_text_side_matches_pytorch(real_recipe, monkeypatch):
    monkeypatch.setattr("freshlane_vision.encoders.text.cached_vector", lambda _, __, run: run())
    encoder = load_encoder("siglip2-base")
    text = TextEncoder(encoder, encoder.text)
    for sentence, expected in zip(GOLDEN["sentences"], GOLDEN["text"], strict=True):
        assert text.embed(str(sentence)) @ unit(expected) > 0.995


def test_the_descriptors_are_those_that_stored_vectors_carry():
    assert [load_encoder(name).id for name in ("siglip2-base", "vit-small")] == [
        "siglip2-base-6599085a",
        "vit-small-1ec19e01",
    ]


@pytest.mark.parametrize(
    ("content", "cause"), [(None, "is missing"), (b"other", "another revision")]
)
def test_a_local_folder_must_hold_the_pinned_files(content, cause, tmp_path, monkeypatch):
    monkeypatch.setenv("FRESHLANE_ENCODER_DIR", str(tmp_path))
    if content:
        (tmp_path / WEIGHTS).write_bytes(content)
    with pytest.raises(EncoderUnavailableError, match=cause):
        published_file(load_encoder("siglip2-base"), WEIGHTS)
