"""Reads labelled photo folders and names files."""

import os
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from freshlane_vision.errors import FreshlaneError
from freshlane_vision.items import Item, item_key, name_problem

# The last few cannot be read. They are listed so that they are reported, not passed over.
_PHOTO_SUFFIXES = frozenset(
    {".jpg", ".jpeg", ".jpe", ".jfif", ".png", ".webp", ".bmp", ".tif", ".tiff", ".heic", ".heif"}
    | {".avif", ".dng", ".gif", ".jxl"}
)
_SYSTEM_FOLDERS = frozenset({"__MACOSX", "@eaDir", "$RECYCLE.BIN"})

OnSkip = Callable[[Path, str], None]
"""A callback that receives each file or folder that is left out, and the reason."""


@dataclass(frozen=True)
class LabelledPhoto:
    path: Path
    item: Item


def find_photos(folder: Path, on_skip: OnSkip) -> Iterator[Path]:
    """Yield the photos in and below a folder in name order, skipping hidden and system files."""

    def report(error: OSError) -> None:
        on_skip(Path(error.filename), f"the folder cannot be opened ({error.strerror})")

    visited = set()
    for parent, folders, files in os.walk(folder, onerror=report, followlinks=True):
        visited.add(Path(parent).resolve())
        folders[:] = [
            name for name in _visible(folders) if Path(parent, name).resolve() not in visited
        ]
        paths = (Path(parent, name) for name in _visible(files))
        yield from (path for path in paths if path.suffix.lower() in _PHOTO_SUFFIXES)


def find_labelled_photos(folders: Iterable[Path], on_skip: OnSkip) -> list[LabelledPhoto]:
    """Return the photos below these folders, labelled by their paths: `[Group/]Item/photo`.

    A given folder whose photos all lie directly in it is itself the item.
    """
    labelled = []
    for folder in folders:
        paths = list(find_photos(folder, on_skip))
        if not paths:
            raise FreshlaneError(f"There are no photos in {folder}.")
        is_one_item = all(path.parent == folder for path in paths)
        for path in paths:
            # Not `resolve`: a link's own name is the label.
            own_name = Path(os.path.abspath(folder)).name  # noqa: PTH100
            names = [own_name] if is_one_item else list(path.parent.relative_to(folder).parts)
            try:
                labelled.append(LabelledPhoto(path, _item_named(names)))
            except ValueError as error:
                on_skip(path, str(error))
    return labelled


def read_names(path: Path) -> list[Item]:
    """Return the items in a names file.

    Each line is `Item` or `Group/Item`, optionally followed by ` = ` and a plain description.
    """
    try:
        lines = path.read_text("utf-8-sig").splitlines()
    except UnicodeError as error:
        raise FreshlaneError(f"{path} is not UTF-8 text. Save it as UTF-8.") from error
    items = []
    for number, line in enumerate(lines, start=1):
        if line.strip():
            try:
                name, *description = re.split(r"\s=\s", line, maxsplit=1)
                item = _item_named(name.split("/"))
                items.append(
                    item.model_copy(update={"description": " ".join("".join(description).split())})
                )
            except ValueError as error:
                raise FreshlaneError(f"{path}, line {number}: {error}.") from error
    return items


def _item_named(path: list[str]) -> Item:
    if not path:
        raise ValueError("it is not inside an item's folder")
    *groups, name = (part.strip() for part in path[-2:])
    for word in (*groups, name):
        if problem := name_problem(word):
            raise ValueError(f"{word!r} cannot be a name: {problem}")
    group = groups[0] if groups else None
    return Item(id=item_key(name, group), name=name, group=group)


def _visible(names: list[str]) -> list[str]:
    return sorted(n for n in names if not n.startswith(".") and n not in _SYSTEM_FOLDERS)
