"""Remembers why a lane needs an upgrade, across restarts and for `doctor`."""

from contextlib import suppress
from importlib.metadata import version
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ValidationError

from freshlane_vision.errors import FreshlaneError
from freshlane_vision.files import replacing

VERSION = version("freshlane")

Subject = Literal["hub", "model"]


class UpgradeNeededError(FreshlaneError):
    """This release of the lane cannot understand its hub, or the hub's model."""


class _Stored(BaseModel):
    version: str
    reasons: dict[Subject, str]


class UpgradeNotice:
    """The reasons why the lane needs an upgrade, kept in a file.

    Reasons that another version wrote are ignored, so an upgrade clears them.
    """

    def __init__(self, path: Path) -> None:
        self._path = path
        self._reasons: dict[Subject, str] = {}
        with suppress(OSError, ValidationError):
            stored = _Stored.model_validate_json(path.read_bytes())
            if stored.version == VERSION:
                self._reasons = stored.reasons

    @property
    def text(self) -> str | None:
        """The reasons as sentences, or None if the lane needs no upgrade."""
        return " ".join(self._reasons.values()) or None

    def set(self, subject: Subject, reason: str | None) -> None:
        """Record why the hub or its model is not understood. None means that it is."""
        if reason == self._reasons.get(subject):
            return
        reasons = self._reasons | {subject: reason}
        self._reasons = {key: text for key, text in reasons.items() if text}
        # A full disk must not stop the sync. The status and the hub still get the reason.
        with suppress(OSError), replacing(self._path) as file:
            file.write(_Stored(version=VERSION, reasons=self._reasons).model_dump_json().encode())
