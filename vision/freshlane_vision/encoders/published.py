"""Finds the publisher's files: in a folder that the user names, in a cache, or by download."""

import functools
import os
from pathlib import Path

import httpx
from huggingface_hub import constants, hf_hub_url, try_to_load_from_cache

from freshlane_vision.encoders.cache import cache_dir
from freshlane_vision.encoders.description import WEIGHTS, Encoder
from freshlane_vision.encoders.downloads import download, partial_of
from freshlane_vision.errors import DownloadError, EncoderUnavailableError
from freshlane_vision.files import sha256_of


def published_file(encoder: Encoder, name: str) -> Path:
    """Return the path of one of the publisher's files, checked against its digest.

    It comes from `FRESHLANE_ENCODER_DIR` if that is set. Otherwise it comes from Hugging Face's
    cache or Freshlane's, and is downloaded if neither has it.
    """
    if folder := os.environ.get("FRESHLANE_ENCODER_DIR"):
        return _checked(encoder, Path(folder, encoder.subfolder, name))
    shared = try_to_load_from_cache(encoder.repository, name, revision=encoder.revision)
    if isinstance(shared, str):
        return _checked(encoder, Path(shared))
    target = _download_target(encoder, name)
    if not target.exists():
        _download(encoder, name, target)
    return target


def bytes_arriving(encoder: Encoder) -> int | None:
    """Return how much of the weights has been downloaded, or None if no download is unfinished."""
    try:
        return partial_of(_download_target(encoder, WEIGHTS)).stat().st_size
    except FileNotFoundError:
        return None


def _download_target(encoder: Encoder, name: str) -> Path:
    return cache_dir() / "encoders" / encoder.id / name


def _download(encoder: Encoder, name: str, target: Path) -> None:
    expected = encoder.files[name]
    url = hf_hub_url(encoder.repository, name, revision=encoder.revision)
    try:
        if constants.HF_HUB_OFFLINE:
            raise DownloadError("HF_HUB_OFFLINE is set")
        timeout = httpx.Timeout(max(60, constants.HF_HUB_DOWNLOAD_TIMEOUT), connect=15)
        with httpx.Client(timeout=timeout) as client:
            title = f"Downloading {encoder.name}"
            download(client, url, target, sha256=expected.sha256, size=expected.size, title=title)
    except DownloadError as error:
        raise EncoderUnavailableError(
            f"The encoder could not be downloaded: {error}.\n"
            f"Run the command again to resume. Without a network, {_how_to_supply(encoder)}"
        ) from error


def _checked(encoder: Encoder, path: Path) -> Path:
    if not path.is_file():
        raise EncoderUnavailableError(f"{path} is missing. To mend it, {_how_to_supply(encoder)}")
    if _digest(path, path.stat().st_mtime_ns) != encoder.files[path.name].sha256:
        raise EncoderUnavailableError(
            f"{path} is damaged or of another revision. To mend it, {_how_to_supply(encoder)}"
        )
    return path


@functools.cache
def _digest(path: Path, modified: int) -> str:
    return sha256_of(path)


def _how_to_supply(encoder: Encoder) -> str:
    below = f"the subfolder {encoder.subfolder} of " if encoder.subfolder else ""
    return (
        f"copy {' and '.join(encoder.files)} from\n"
        f"https://huggingface.co/{encoder.repository}/tree/{encoder.revision}\n"
        f"into {below}a local folder, and set FRESHLANE_ENCODER_DIR to that folder."
    )
