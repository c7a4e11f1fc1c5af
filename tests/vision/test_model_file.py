import zipfile
from contextlib import suppress

import numpy as np
import onnx
import pytest
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from freshlane_vision.encoders.golden import FLOAT_GRAPH, GOLDEN, INT8_GRAPH, checked_graph
from freshlane_vision.errors import ModelError
from freshlane_vision.imaging.folders import find_labelled_photos
from freshlane_vision.models.bundle import read_bundle, write_bundle
from freshlane_vision.models.manifest import SignedManifest, public_key_of
from freshlane_vision.models.parts import Part
from freshlane_vision.recipes import get_recipe
from freshlane_vision.recognizer import Recognizer
from freshlane_vision.training import train_on_photos
from tests.support.cast import never_skipped
from tests.support.pictures import photo, photo_folder


@pytest.fixture
def model(tiny_encoder, tmp_path):
    photos = find_labelled_photos([photo_folder(tmp_path / "photos")], never_skipped)
    return train_on_photos(get_recipe("fusion"), photos, [], never_skipped)


@pytest.fixture
def file(model, tmp_path):
    write_bundle(model, tmp_path / "model")
    return tmp_path / "model"


def test_the_file_answers_as_the_model_did(model, file):
    lime = photo("Lime", 9)
    assert Recognizer(read_bundle(file)).recognize(lime) == Recognizer(model).recognize(lime)


def test_arrays_come_back_as_they_went_in():
    transposed = np.arange(6, dtype=np.float32).reshape(2, 3).T
    assert np.array_equal(Part.of_arrays(a=transposed).arrays()["a"], transposed)


@pytest.mark.parametrize(
    ("name", "cause"), [("manifest", "signature"), ("whitening", "'whitening' is damaged")]
)
def test_an_edited_file_is_refused(name, cause, model, file):
    with zipfile.ZipFile(file) as archive:
        members = {member: archive.read(member) for member in archive.namelist()}
    if name == "manifest":
        members["manifest.json"] = members["manifest.json"].replace(b"Lime", b"Kiwi")
    else:
        members[f"parts/{model.manifest.parts[name].sha256}"] += b" "
    with zipfile.ZipFile(file, "w") as archive:
        for member, content in members.items():
            archive.writestr(member, content)

    with pytest.raises(ModelError, match=cause):
        Recognizer(read_bundle(file))


def test_a_file_cut_anywhere_is_refused(file):
    whole = file.read_bytes()
    for length in np.random.default_rng(0).integers(0, len(whole), 20):
        file.write_bytes(whole[:length])
        with pytest.raises(ModelError):
            Recognizer(read_bundle(file))


def test_a_newer_format_asks_for_an_upgrade(model):
    key = Ed25519PrivateKey.generate()
    signed = SignedManifest.sign(model.manifest.model_copy(update={"format": 99}), key)
    with pytest.raises(ModelError, match="newer Freshlane"):
        signed.verify(public_key_of(key))


def test_float_is_asked_for_only_when_int8_fails_its_check(model):
    asked = []
    parts = {name: model.part(name) for name in (GOLDEN, INT8_GRAPH, FLOAT_GRAPH)}
    checked_graph(parts, lambda name: asked.append(name) or parts[name])
    assert asked == [GOLDEN, INT8_GRAPH]

    # A simulated CPU on which int8 products come out wrong.
    parts[INT8_GRAPH] = Part(with_scrambled_int8(parts[INT8_GRAPH].read()))
    graph = checked_graph(parts, parts.__getitem__)
    golden = parts[GOLDEN].arrays()
    assert np.allclose(graph.run(golden["pictures"][0]), golden["vectors"][0], atol=1e-5)

    parts[FLOAT_GRAPH] = parts[INT8_GRAPH]
    with pytest.raises(ModelError, match="wrong vectors"):
        checked_graph(parts, parts.__getitem__)


def with_scrambled_int8(graph):
    model = onnx.load_from_string(graph)
    for tensor in model.graph.initializer:
        if tensor.data_type == onnx.TensorProto.INT8 and len(tensor.dims) == 2:
            tensor.raw_data = np.random.default_rng(0).bytes(len(tensor.raw_data))
    return model.SerializeToString()


@settings(
    max_examples=60,
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)
@given(st.floats(0, 1, exclude_max=True), st.integers(1, 255))
def test_a_changed_byte_is_refused_or_changes_nothing(model, file, place, flip):
    damaged = bytearray(file.read_bytes())
    # Cubed towards the end, where the archive's directory is.
    damaged[-1 - int(place**3 * len(damaged))] ^= flip
    (copy := file.with_name("damaged")).write_bytes(damaged)

    with suppress(ModelError):
        assert Recognizer(read_bundle(copy)).recognize(photo("Lime")) == Recognizer(
            model
        ).recognize(photo("Lime"))


@settings(max_examples=40, derandomize=True, database=None)
@given(arrays(np.float32, array_shapes(min_side=0), elements=st.floats(-1000, 1000, width=32)))
def test_quantized_arrays_come_back_within_half_a_step(array):
    restored = Part.of_quantized(a=array).floats()["a"]
    assert restored == pytest.approx(array, abs=float(np.abs(array).max(initial=1e-9)) / 250)
