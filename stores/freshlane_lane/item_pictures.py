"""A photo of each item, for the cashier's screen."""

import hashlib
import time
from collections.abc import Callable, Sequence
from pathlib import Path

from freshlane_vision.files import replacing
from freshlane_vision.items import Item

_FETCHES_PER_SYNC = 10
_ASK_AGAIN_SECONDS = 3600
_REFRESH_SECONDS = 7 * 24 * 3600


class ItemPictures:
    """A disk cache of the hub's item photos, each refreshed weekly."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._asked_at: dict[str, float] = {}

    def path_of(self, item_id: str) -> Path:
        return self._folder / f"{hashlib.sha256(item_id.encode()).hexdigest()[:16]}.jpg"

    def fetch_some(self, items: Sequence[Item], fetch: Callable[[str], bytes | None]) -> None:
        """Fetch up to ten missing or stale photos, so that no single sync takes long."""
        due = [item.id for item in items if self._is_due(item.id)]
        for item_id in due[:_FETCHES_PER_SYNC]:
            self._asked_at[item_id] = time.monotonic()
            if photo := fetch(item_id):
                with replacing(self.path_of(item_id)) as file:
                    file.write(photo)

    def _is_due(self, item_id: str) -> bool:
        if time.monotonic() - self._asked_at.get(item_id, -_ASK_AGAIN_SECONDS) < _ASK_AGAIN_SECONDS:
            return False
        path = self.path_of(item_id)
        return not path.exists() or abs(time.time() - path.stat().st_mtime) > _REFRESH_SECONDS
