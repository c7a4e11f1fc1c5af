"""A simulated encoder: the real architecture, a few kilobytes of it, with random weights.

With it the histograms do the recognising, which is enough for generated pictures.
"""

import hashlib
import json
import re
from importlib import resources

import numpy as np
import pytest
import safetensors.numpy

from freshlane_vision.recipes.fusion.calibration import Weights

WIDTH = 16
CALIBRATION = {
    "weights": dict.fromkeys(Weights.model_fields, 0) | {"mean": 20, "match": 2, "none": 5},
    "confidence": {"lead": 1},
    "sure_above": 0.95,
    "min_variance": 5e-4,
    "similarity": {"similar": 0.98, "same": 0.99},
}


def write_tiny_encoder(folder, name="tiny", seed=0, subfolder=""):
    random = np.random.default_rng(seed)
    shapes = {"patch_embed.proj": (WIDTH, 3, 8, 8), "norm": (WIDTH,)}
    for layer in ("norm1", "norm2"):
        shapes[f"blocks.0.{layer}"] = (WIDTH,)
    for layer in ("attn.proj", "mlp.fc1", "mlp.fc2"):
        shapes[f"blocks.0.{layer}"] = (WIDTH, WIDTH)
    shapes["blocks.0.attn.qkv"] = (3 * WIDTH, WIDTH)
    tensors = {"cls_token": np.zeros((1, 1, WIDTH)), "pos_embed": np.zeros((1, 17, WIDTH))}
    for layer, shape in shapes.items():
        is_norm = len(shape) == 1
        tensors[f"{layer}.weight"] = np.ones(shape) if is_norm else random.normal(0, 0.1, shape)
        tensors[f"{layer}.bias"] = np.zeros(shape[0])
    weights = safetensors.numpy.save({k: v.astype(np.float32) for k, v in tensors.items()})

    shipped = resources.files("freshlane_vision.encoders") / "descriptions"
    description = (shipped / "vit-small.toml").read_text("utf-8")
    changes = {
        "name": f'"{name}"\nsubfolder = "{subfolder}"',
        "sha256": f'"{hashlib.sha256(weights).hexdigest()}"',
        "size": len(weights),
        "side": 32,
        "width": WIDTH,
        "count": 1,
        "heads": 2,
        "detail_block": "0\nmerges = { 0 = 4 }",
    }
    for key, value in changes.items():
        description = re.sub(rf"(?m)^{key} = .*$", f"{key} = {value}", description)
    (folder / subfolder).mkdir(parents=True, exist_ok=True)
    (folder / subfolder / "model.safetensors").write_bytes(weights)
    (folder / f"{name}.toml").write_text(description, "utf-8")
    (folder / f"{name}.calibration.json").write_text(json.dumps(CALIBRATION))
    return {
        "FRESHLANE_ENCODER": str(folder / f"{name}.toml"),
        "FRESHLANE_ENCODER_DIR": str(folder),
        "FRESHLANE_CACHE_DIR": str(folder / "cache"),
    }


def write_tiny_second_look(folder):
    settings = write_tiny_encoder(folder, "tiny-second", seed=1, subfolder="second")
    return {"FRESHLANE_SECOND_LOOK": settings["FRESHLANE_ENCODER"]}


@pytest.fixture(scope="session")
def tiny_encoder_settings(tmp_path_factory):
    return write_tiny_encoder(tmp_path_factory.mktemp("encoder"))


@pytest.fixture
def tiny_encoder(tiny_encoder_settings, monkeypatch):
    for name, value in tiny_encoder_settings.items():
        monkeypatch.setenv(name, value)


@pytest.fixture
def tiny_second_look(tiny_encoder, tmp_path, monkeypatch):
    """A second simulated encoder, not yet built. Returns the folder of its published file."""
    folder = tmp_path / "encoders"
    for name, value in (write_tiny_encoder(folder) | write_tiny_second_look(folder)).items():
        monkeypatch.setenv(name, value)
    return folder / "second"
