"""Fetches the second look's encoder in the background, and uses it only if this lane can."""

import logging
import shutil
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Literal

import numpy as np
import psutil

from freshlane_lane.journal import MIN_FREE_BYTES
from freshlane_vision.encoders.golden import INT8_GRAPH
from freshlane_vision.errors import DownloadError, FreshlaneError
from freshlane_vision.imaging.cropping import View
from freshlane_vision.models.manifest import Manifest, PartReference
from freshlane_vision.models.parts import Model, Part
from freshlane_vision.recipes import load_describer
from freshlane_vision.recipes.interface import Describer

logger = logging.getLogger(__name__)

MAX_SECONDS = 1.5

# Loading takes about twice the graph's size, and the till's own software needs some room.
_MEMORY_OVER_SIZE = 3
_CONTAINER_MEMORY_LIMIT = Path("/sys/fs/cgroup/memory.max")
_TICK_SECONDS = 1
_RETRY_DOWNLOAD_SECONDS = 60
# The machine may only have been busy.
_MEASURE_AGAIN_SECONDS = 3600

State = Literal["on", "loading", "off"]


class SecondLookLoader:
    """Holds the slower encoder, which successive models share. Until then they go without."""

    def __init__(self, folder: Path, download: Callable[[PartReference, Path], None]) -> None:
        self.state: State = "off"
        self.note: str | None = "The model has none."
        """Why it is off."""
        self._folder, self._download = folder, download
        self._loaded: Describer | None = None
        self._tried: str | None = None
        self._try_again_at = 0.0

    def describer_for(self, manifest: Manifest) -> Describer | None:
        """Return the encoder of this second look, if it is loaded."""
        loaded = self._loaded
        return loaded if loaded and loaded.descriptor == manifest.descriptor else None

    def run(self, wanted: Callable[[], Manifest | None], stopped: threading.Event) -> None:
        """Keep up with the second look that `wanted` returns, until stopped."""
        while not stopped.is_set():
            self.update(wanted())
            stopped.wait(_TICK_SECONDS)

    def update(self, manifest: Manifest | None) -> None:
        """Load this second look's encoder, unless it is loaded or was lately found wanting."""
        if manifest is None:
            self._loaded = self._tried = None
            self.state, self.note = "off", "The model has none."
            return
        is_resting = self._tried == manifest.descriptor and time.monotonic() < self._try_again_at
        if self.describer_for(manifest) or is_resting:
            return
        self._loaded, self._tried = None, manifest.descriptor
        self.state, self.note = "loading", None
        try:
            self._loaded = self._load(manifest)
        except (FreshlaneError, OSError, MemoryError) as error:
            is_download = isinstance(error, DownloadError)
            rest = _RETRY_DOWNLOAD_SECONDS if is_download else _MEASURE_AGAIN_SECONDS
            self._try_again_at = time.monotonic() + rest
            reason = str(error).rstrip(".") or "memory ran out"
            self.state, self.note = "off", f"This lane goes without: {reason}."
            logger.warning("The second look is off. %s", self.note)
        else:
            self.state = "on"
            logger.info("The second look is on.")

    def _load(self, manifest: Manifest) -> Describer:
        """Download, load and time the encoder. Raise if this machine falls short."""
        graph = manifest.parts[INT8_GRAPH]
        self._delete_other_encoders(manifest)
        if (free := _available_memory()) < (needed := _MEMORY_OVER_SIZE * graph.size):
            raise FreshlaneError(_shortage("memory", needed, free))
        free, needed = shutil.disk_usage(self._folder).free, graph.size + MIN_FREE_BYTES
        if free < needed and not (self._folder / graph.sha256).exists():
            raise FreshlaneError(_shortage("disk", needed, free))
        describer = load_describer(Model(manifest, self._fetch))
        seconds = min(_seconds_to_describe(describer) for _ in range(3))
        if seconds > MAX_SECONDS:
            raise FreshlaneError(f"it takes {seconds:.1f} s here, and the limit is {MAX_SECONDS} s")
        return describer

    def _fetch(self, reference: PartReference) -> Part:
        path = self._folder / reference.sha256
        if path.exists() and Part(path).reference != reference:
            path.unlink()
        self._download(reference, path)
        return Part(path)

    def _delete_other_encoders(self, manifest: Manifest) -> None:
        self._folder.mkdir(parents=True, exist_ok=True)
        needed = {part.sha256 for part in manifest.parts.values()}
        for path in self._folder.glob("[0-9a-f]*"):
            if path.stem not in needed:
                path.unlink()


def _available_memory() -> int:
    """Return the bytes that this process could still take."""
    available: int = psutil.virtual_memory().available
    # psutil reports the host's. The file is missing, or says "max", where there is no limit.
    with suppress(OSError, ValueError):
        limit = int(_CONTAINER_MEMORY_LIMIT.read_text("ascii"))
        available = min(available, limit - psutil.Process().memory_info().rss)
    return available


def _shortage(what: str, needed: int, free: int) -> str:
    return f"it needs {needed // 10**6:,} MB of free {what}, and there is {free // 10**6:,} MB"


def _seconds_to_describe(describer: Describer) -> float:
    started = time.perf_counter()
    describer.describe(View(np.full((64, 64, 3), 128, np.uint8)))
    return time.perf_counter() - started
