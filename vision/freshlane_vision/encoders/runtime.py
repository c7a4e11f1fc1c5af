"""Runs an encoder's graph on ONNX Runtime."""

import ctypes
import os
import platform
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import cv2
import onnxruntime
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from freshlane_vision.arrays import Floats, unit
from freshlane_vision.errors import FreshlaneError, ModelError

_DEFAULT_MAX_THREADS = 4
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3


class Graph:
    """A loaded ONNX graph. Loading one limits the process's BLAS and OpenCV to one thread."""

    def __init__(self, source: Path | bytes) -> None:
        # Idle BLAS and OpenCV threads spin, and would take the encoder's cores.
        threadpool_limits(1, "blas")
        cv2.setNumThreads(1)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = _thread_count()
        # The till's own software shares these cores, so idle threads must sleep.
        options.add_session_config_entry("session.force_spinning_stop", "1")
        try:
            with _freeing_at_once():
                self._session = onnxruntime.InferenceSession(
                    source, options, ["CPUExecutionProvider"]
                )
        except Exception as error:  # ONNX Runtime's errors have no base class of their own.
            raise ModelError(f"the encoder cannot be loaded ({error})") from error
        self.input_shape: list[int] = self._session.get_inputs()[0].shape
        return_freed_memory()

    def run(self, value: NDArray[Any]) -> Floats:
        """Run the graph on one input, and return its output with each row scaled to length 1."""
        return unit(self._session.run(None, {"input": value})[0])


def return_freed_memory() -> None:
    """Give back the memory that glibc keeps once a graph is loaded or dropped: about its size."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)


@contextmanager
def _freeing_at_once() -> Iterator[None]:
    """Have glibc map each large block by itself, so that freeing one returns it to the system.

    Loading repacks every weight, and the heap would hold both copies of most at its peak.
    """
    if platform.libc_ver()[0] != "glibc":
        yield
        return
    mallopt = ctypes.CDLL(None).mallopt
    mallopt(_M_MMAP_THRESHOLD, 1 << 19)
    try:
        yield
    finally:
        # The limits that glibc would have risen to, had none been set.
        mallopt(_M_MMAP_THRESHOLD, 1 << 25)
        mallopt(_M_TRIM_THRESHOLD, 1 << 26)


def _thread_count() -> int:
    chosen = os.environ.get("FRESHLANE_THREADS")
    if not chosen:
        return min(os.cpu_count() or 1, _DEFAULT_MAX_THREADS)
    if not chosen.isdecimal() or int(chosen) < 1:
        raise FreshlaneError(f"FRESHLANE_THREADS must be 1 or more, not {chosen!r}.")
    return int(chosen)
