"""Where a hub keeps its secrets and files, and its database when it is embedded."""

import os
import secrets
from pathlib import Path

import platformdirs
from filelock import FileLock

from freshlane_vision.errors import FreshlaneError
from freshlane_vision.files import replacing

_HOME = platformdirs.user_data_path("freshlane", appauthor=False)
DEFAULT_HUB_FOLDER = _HOME / "hub"
DEFAULT_DEMO_FOLDER = _HOME / "demo"
DEFAULT_LANE_FOLDER = _HOME / "lane"


def hub_folder() -> Path:
    """Return the hub's data folder, creating it if need be."""
    folder = Path(os.environ.get("FRESHLANE_DATA_DIR") or DEFAULT_HUB_FOLDER).expanduser().resolve()
    folder.mkdir(0o700, parents=True, exist_ok=True)
    return folder


def secret_file(name: str) -> Path:
    return hub_folder() / "secrets" / name


def secret(name: str) -> str:
    """Return a named secret: 32 random bytes in hex, made on first use."""
    path = secret_file(name)
    if not path.exists():
        with FileLock(hub_folder() / "secrets.lock"):
            if not path.exists():
                with replacing(path, private=True) as file:
                    file.write(secrets.token_hex(32).encode())
    value = path.read_text("ascii").strip()
    if len(value) != 64:
        raise FreshlaneError(f"{path} is damaged. Restore it from a backup.")
    return value


def remember_address(url: str) -> None:
    """Save the address that `up` serves, so that other commands can print links to it."""
    (hub_folder() / "address").write_text(url, "utf-8")


def hub_address() -> str:
    """Return the hub's URL: FRESHLANE_URL, or else the address that `up` last served."""
    remembered = hub_folder() / "address"
    served = remembered.read_text("utf-8") if remembered.exists() else "http://127.0.0.1:8000"
    return (os.environ.get("FRESHLANE_URL") or served).rstrip("/")
