"""Fetches the second look's encoder in the background, and uses it only if this lane can."""

import logging
import shutil
import threading
import time
from collections.abc import Callable, Collection
from contextlib import suppress
from pathlib import Path

import numpy as np
import psutil

from freshlane_lane.journal import MIN_FREE_BYTES
from freshlane_lane.till_messages import SecondLookState
from freshlane_vision.encoders.golden import INT8_GRAPH
from freshlane_vision.encoders.runtime import return_freed_memory
from freshlane_vision.errors import FreshlaneError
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
# The machine may only have been busy, so it is tried again, at doubling intervals.
_FIRST_RETRY_SECONDS = 60
_LAST_RETRY_SECONDS = 3600
_NOT_IN_THE_MODEL = "The model has none: the hub is still preparing it, or has it turned off."
_LAST_RESULT = "last-result.txt"


class SecondLookLoader:
    """Holds the slower encoder, which successive models share. Until then they go without."""

    def __init__(self, folder: Path, download: Callable[[PartReference, Path], None]) -> None:
        self.state: SecondLookState = "off"
        self.note: str | None = _NOT_IN_THE_MODEL
        """Why it is off."""
        self._folder, self._download = folder, download
        self._loaded: Describer | None = None
        self._tried: str | None = None
        self._failures, self._try_again_at = 0, 0.0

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
        descriptor = manifest.descriptor if manifest else None
        if descriptor != self._tried:
            self._loaded, self._tried = None, descriptor
            self._failures, self._try_again_at = 0, 0.0
            if manifest is None:
                self._report("off", _NOT_IN_THE_MODEL)
                self._delete_parts(keep=())
        if manifest is None or self._loaded or time.monotonic() < self._try_again_at:
            return
        self.state, self.note = "loading", None
        try:
            self._loaded, problem = self._load(manifest), None
        except Exception as error:  # Whatever it is, the lane can sell without.
            problem = str(error).rstrip(".") or repr(error)
        if problem is None:
            self._report("on", None)
            return
        rest = min(_FIRST_RETRY_SECONDS * 2**self._failures, _LAST_RETRY_SECONDS)
        self._failures, self._try_again_at = self._failures + 1, time.monotonic() + rest
        self._report("off", f"This lane goes without, and will try again: {problem}.")

    def _report(self, state: SecondLookState, note: str | None) -> None:
        """Put the result in the status, in the log, and where `lane doctor` finds it."""
        return_freed_memory()
        self.state, self.note = state, note
        text = f"It is {state}. {note or ''}".strip()
        logger.log(
            logging.WARNING if self._failures and note else logging.INFO, "Second look: %s", text
        )
        with suppress(OSError):  # The disk may be full.
            self._folder.mkdir(parents=True, exist_ok=True)
            (self._folder / _LAST_RESULT).write_text(text, "utf-8")

    def _load(self, manifest: Manifest) -> Describer:
        """Download, load and time the encoder. Raise if this machine falls short."""
        graph = manifest.parts[INT8_GRAPH]
        self._folder.mkdir(parents=True, exist_ok=True)
        self._delete_parts(keep={part.sha256 for part in manifest.parts.values()})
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
        # A part remembers its digest, so the model's own check does not read the file again.
        if path.exists() and (kept := Part(path)).reference == reference:
            return kept
        path.unlink(missing_ok=True)
        self._download(reference, path)
        return Part(path)

    def _delete_parts(self, *, keep: Collection[str]) -> None:
        for path in self._folder.glob("[0-9a-f]*"):
            if path.stem not in keep:
                path.unlink()


def last_result(folder: Path) -> str:
    """Return what came of the second look when a lane last ran in this folder."""
    path = folder / _LAST_RESULT
    return path.read_text("utf-8") if path.exists() else f"It is off. {_NOT_IN_THE_MODEL}"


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
