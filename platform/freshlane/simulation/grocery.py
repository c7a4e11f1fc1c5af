"""The Grocery Store Dataset (Klasson, Zhang and Kjellström, 2019; MIT licence)."""

import tempfile
import zipfile
from pathlib import Path

import httpx

from freshlane_vision.encoders.cache import cache_dir
from freshlane_vision.errors import FreshlaneError
from freshlane_vision.progress import byte_counter

URL = "https://github.com/marcusklasson/GroceryStoreDataset/archive/HEAD.zip"

_SECTIONS = ("Fruit", "Vegetables")


def produce_folders(dataset: Path, split: str) -> list[Path]:
    """Return the fruit and vegetable folders of one split.

    `dataset` is a clone of the dataset's repository, or the `dataset` folder in that.
    """
    for root in (dataset, dataset / "dataset"):
        folders = [root / split / section for section in _SECTIONS]
        if all(folder.is_dir() for folder in folders):
            return folders
    raise FreshlaneError(f"{dataset} has no {split}/Fruit and {split}/Vegetables folders.")


def downloaded_grocery(url: str = URL) -> Path:
    """Return the dataset's folder in the cache, downloading it the first time."""
    target = cache_dir() / "grocery"
    if target.exists():
        return target
    try:
        with (
            tempfile.TemporaryDirectory(dir=cache_dir()) as work,
            tempfile.TemporaryFile(dir=work) as file,
        ):
            with httpx.stream("GET", url, follow_redirects=True, timeout=60) as response:
                total = int(response.raise_for_status().headers.get("Content-Length", 0))
                with byte_counter("Downloading the photos", done=0, total=total) as counter:
                    for chunk in response.iter_bytes():
                        counter.update(file.write(chunk))
            zipfile.ZipFile(file).extractall(work)
            next(Path(work).glob("*/dataset")).rename(target)
    except (httpx.HTTPError, zipfile.BadZipFile, StopIteration) as error:
        raise FreshlaneError(
            f"The photos could not be downloaded from {url} ({error}). "
            "Get that file some other way, unpack it, and name its folder in --grocery."
        ) from error
    return target
