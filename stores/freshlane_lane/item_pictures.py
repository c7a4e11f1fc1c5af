"""A disk cache of the items' pictures, which follows the hub's list of them."""

import hashlib
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from urllib.parse import quote

from freshlane_protocol.pictures import ItemPicture
from freshlane_vision.files import replacing

_SECONDS_PER_SYNC = 10


class ItemPictures:
    """Keeps each picture in a file named by its item, whether it is approved, and its version."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._names = self._list_files()

    def path_of(self, item_id: str, *, approved_only: bool) -> Path | None:
        """Return the item's approved picture or, if that is allowed, else a photo from a scale."""
        for is_approved in (True,) if approved_only else (True, False):
            if name := self._names.get(_prefix(item_id, is_approved)):
                return self._folder / name
        return None

    def url_of(self, item_id: str, *, approved_only: bool) -> str | None:
        """Return where the till API serves it. The address changes with the picture."""
        path = self.path_of(item_id, approved_only=approved_only)
        route = "picture" if approved_only else "cashier-picture"
        return f"/v1/items/{quote(item_id, safe='')}/{route}?{path.stem}" if path else None

    def follow(
        self, wanted: Sequence[ItemPicture], fetch: Callable[[ItemPicture], bytes | None]
    ) -> bool:
        """Delete the pictures that have gone, and fetch new ones for some seconds.

        Returns whether the cache now matches the list.
        """
        by_name = {_name(one): one for one in sorted(wanted, key=lambda one: not one.is_approved)}
        deadline = time.monotonic() + _SECONDS_PER_SYNC
        try:
            for path in self._folder.glob("*.jpg"):
                if path.name not in by_name:
                    path.unlink()
            for name, picture in by_name.items():
                if time.monotonic() > deadline:
                    return False
                if not (self._folder / name).exists() and (photo := fetch(picture)):
                    with replacing(self._folder / name) as file:
                        file.write(photo)
        finally:
            self._names = self._list_files()
        return True

    def _list_files(self) -> dict[str, str]:
        return {path.stem.partition("_")[0]: path.name for path in self._folder.glob("*.jpg")}


def _name(picture: ItemPicture) -> str:
    return f"{_prefix(picture.item_id, picture.is_approved)}_{_digest(picture.version)}.jpg"


def _prefix(item_id: str, is_approved: bool) -> str:
    return _digest(item_id) + ("-approved" if is_approved else "")


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:16]
