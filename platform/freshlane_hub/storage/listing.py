"""Lists the files in the hub's storage, on a disk or on S3."""

from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Any

from django.core.files.storage import FileSystemStorage, default_storage


def subfolders_of(folder: str) -> list[str]:
    """Return the paths of the folders that are directly in this one."""
    try:
        return [f"{folder}/{name}" for name in default_storage.listdir(folder)[0]]
    except FileNotFoundError:
        return []


def files_under(folder: str) -> Iterator[tuple[str, datetime]]:
    """Yield the name of each file at any depth in the folder, and when it was written."""
    storage: Any = default_storage
    if not isinstance(storage, FileSystemStorage):
        # One request for a thousand files. Django's interface needs one for each file's time.
        for entry in storage.bucket.objects.filter(Prefix=f"{folder}/"):
            yield entry.key, entry.last_modified
        return
    for path in Path(storage.path(folder)).rglob("*"):
        if path.is_file():
            name = path.relative_to(storage.location).as_posix()
            with suppress(FileNotFoundError):
                yield name, storage.get_modified_time(name)
