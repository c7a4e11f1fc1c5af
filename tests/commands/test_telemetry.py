"""Nothing reports to a library's vendor."""

import os
import subprocess
import sys

from tests.support.pictures import photo_folder

# ONNX Runtime keeps quiet where it sees a build server, which would hide the fault.
KEPT = ("PATH", "SYSTEMROOT", "FRESHLANE_ENCODER", "FRESHLANE_ENCODER_DIR", "FRESHLANE_CACHE_DIR")


def python(*arguments, home):
    environment = {name: os.environ[name] for name in KEPT if name in os.environ}
    return subprocess.check_output(
        [sys.executable, *arguments], env=environment | {"HOME": home}, text=True
    )


def test_running_an_encoder_leaves_no_device_id(tiny_encoder, tmp_path):
    (home := tmp_path / "home").mkdir()
    photos, model = photo_folder(tmp_path / "photos", count=1), tmp_path / "model"
    python("-m", "freshlane", "train", photos, "--out", model, home=home)
    python("-m", "freshlane", "recognize", "--model", model, photos, home=home)

    assert list(home.rglob("*")) == []


def test_the_model_hubs_client_is_told_not_to_report(tmp_path):
    program = (
        "from freshlane_vision.encoders.published import constants;"
        "print(constants.HF_HUB_DISABLE_TELEMETRY)"
    )
    assert python("-c", program, home=tmp_path) == "True\n"
