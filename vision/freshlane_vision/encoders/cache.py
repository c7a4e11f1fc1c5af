"""The on-disk cache of encoder files, and of vectors keyed by their input."""

import hashlib
import os
import sqlite3
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import platformdirs

from freshlane_vision.arrays import Floats, pack_vector, unpack_vector


def cache_dir() -> Path:
    """Return the cache folder, creating it if necessary. `FRESHLANE_CACHE_DIR` overrides it."""
    folder = Path(
        os.environ.get("FRESHLANE_CACHE_DIR") or platformdirs.user_cache_dir("freshlane", False)
    )
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def cached_vector(descriptor: str, content: bytes, compute: Callable[[], Floats]) -> Floats:
    """Return the cached vector for this descriptor and content, computing it on a miss.

    It is always rounded to the stored precision, so a hit and a miss give the same numbers.
    """
    key = _key_of(descriptor, content)
    with _vector_database() as database:
        if row := database.execute("SELECT data FROM vector WHERE key = ?", [key]).fetchone():
            return unpack_vector(row[0])
        data = pack_vector(compute())
        database.execute("INSERT OR IGNORE INTO vector VALUES (?, ?)", [key, data])
        return unpack_vector(data)


def cached_among(descriptor: str, contents: Iterable[bytes]) -> set[bytes]:
    """Return those of the contents whose vectors are in the cache."""
    query = "SELECT 1 FROM vector WHERE key = ?"
    with _vector_database() as database:
        return {
            content
            for content in contents
            if database.execute(query, [_key_of(descriptor, content)]).fetchone()
        }


def _key_of(descriptor: str, content: bytes) -> bytes:
    return hashlib.sha256(descriptor.encode() + b"\0" + content).digest()


@contextmanager
def _vector_database() -> Iterator[sqlite3.Connection]:
    path = cache_dir() / "vectors.sqlite3"
    with closing(sqlite3.connect(path, timeout=60, isolation_level=None)) as database:
        database.execute("CREATE TABLE IF NOT EXISTS vector (key BLOB PRIMARY KEY, data BLOB)")
        yield database
