"""Array types, small numeric functions, and the binary form of a vector."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

Picture = NDArray[np.uint8]
"""RGB, of shape (height, width, 3)."""

Floats = NDArray[np.float32]

Mask = NDArray[np.bool_]
"""True where a picture shows produce."""

STORED_FLOAT = np.dtype("<f2")


def unit(vectors: ArrayLike) -> Floats:
    """Scale to length 1 along the last axis. Zero stays zero."""
    floats = np.asarray(vectors, np.float32)
    scaled: Floats = floats / np.maximum(np.linalg.norm(floats, axis=-1, keepdims=True), 1e-12)
    return scaled


def softmax(logits: Floats) -> Floats:
    """Turn logits into probabilities along the last axis. SciPy's would slow a lane's start."""
    odds = np.exp(logits - logits.max(axis=-1, keepdims=True))
    probabilities: Floats = odds / odds.sum(axis=-1, keepdims=True)
    return probabilities


def sigmoid(log_odds: float) -> float:
    """Turn log-odds into a probability, with no overflow."""
    return float(1 + np.tanh(log_odds / 2)) / 2


def pack_vector(vector: Floats) -> bytes:
    """Return a vector as little-endian float16 bytes, the form that is stored and uploaded."""
    return vector.astype(STORED_FLOAT).tobytes()


def unpack_vector(data: bytes | memoryview) -> Floats:
    """Return the float32 vector that `pack_vector` wrote."""
    return np.frombuffer(data, STORED_FLOAT).astype(np.float32)


def is_valid_vector(data: bytes, length: int) -> bool:
    """Return whether the bytes are a packed unit vector with `length` elements.

    Every descriptor gives unit vectors. Checking the norm also rules out NaN and infinity.
    """
    if len(data) != length * STORED_FLOAT.itemsize:
        return False
    with np.errstate(invalid="ignore"):
        return bool(abs(np.linalg.norm(unpack_vector(data)) - 1) < 0.01)
