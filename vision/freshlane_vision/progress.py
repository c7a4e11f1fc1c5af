"""Progress bars, on standard error and only for work that takes a while."""

import sys
import threading
from collections.abc import Iterable
from typing import Any

from tqdm import tqdm

# Its default lock is a semaphore between processes, which an abrupt exit reports as leaked.
tqdm.set_lock(threading.RLock())


def track[T](work: Iterable[T], title: str, unit: str, total: int | None = None) -> Iterable[T]:
    """Yield from `work`, with a progress bar if it takes more than a second."""
    return tqdm(work, desc=title, total=total, unit=f" {unit}", **_pacing())


def byte_counter(title: str, *, done: int, total: int) -> tqdm[Any]:
    """Return a progress bar for a download, of which `done` bytes have already arrived."""
    return tqdm(desc=title, initial=done, total=total, unit="B", unit_scale=True, **_pacing())


def _pacing() -> dict[str, Any]:
    # A log keeps every redraw, so it gets few.
    return {"delay": 1, "mininterval": 0.2 if sys.stderr.isatty() else 5}
