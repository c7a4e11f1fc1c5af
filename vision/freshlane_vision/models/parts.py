"""A model's parts: arrays, JSON and ONNX graphs, each known by its digest."""

import functools
import hashlib
import io
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any, Self

import numpy as np
import safetensors.numpy
from numpy.typing import NDArray

from freshlane_vision.arrays import Floats
from freshlane_vision.errors import ModelError
from freshlane_vision.files import sha256_of
from freshlane_vision.models.manifest import Manifest, PartReference

_SCALE = ".scale"


@dataclass(frozen=True)
class QuantizedArray:
    """A float array stored as int8, with one scale for each row."""

    values: NDArray[np.int8]
    scales: Floats

    @classmethod
    def of(cls, array: Floats) -> Self:
        scales = np.abs(array).max(axis=-1, keepdims=True, initial=1e-12) / 127
        return cls(np.round(array / scales).astype(np.int8), scales.astype(np.float32))

    def floats(self) -> Floats:
        return self.values.astype(np.float32) * self.scales


@dataclass(frozen=True)
class Part:
    """One file of a model, held as bytes or, if it is large, as a path."""

    content: bytes | Path

    @classmethod
    def of_arrays(cls, **arrays: NDArray[Any] | QuantizedArray) -> Self:
        """Return a safetensors part that holds these arrays."""
        stored: dict[str, NDArray[Any]] = {}
        for name, array in arrays.items():
            if isinstance(array, QuantizedArray):
                stored |= {name: array.values, f"{name}{_SCALE}": array.scales}
            else:
                stored[name] = array
        # safetensors writes the buffer as it lies, so a transposed view would come back scrambled.
        return cls(safetensors.numpy.save({k: v.copy(order="C") for k, v in stored.items()}))

    @classmethod
    def of_quantized(cls, **arrays: Floats) -> Self:
        """Return a safetensors part that holds these arrays in int8."""
        return cls.of_arrays(**{name: QuantizedArray.of(array) for name, array in arrays.items()})

    @functools.cached_property
    def reference(self) -> PartReference:
        if isinstance(self.content, Path):
            return PartReference(sha256=sha256_of(self.content), size=self.content.stat().st_size)
        digest = hashlib.sha256(self.content).hexdigest()
        return PartReference(sha256=digest, size=len(self.content))

    def open(self) -> IO[bytes]:
        content = self.content
        return content.open("rb") if isinstance(content, Path) else io.BytesIO(content)

    def read(self) -> bytes:
        with self.open() as file:
            return file.read()

    def arrays(self) -> dict[str, NDArray[Any]]:
        """Return the arrays as they are stored."""
        return safetensors.numpy.load(self.read())

    def quantized(self) -> dict[str, QuantizedArray]:
        """Return only the quantised arrays, each with its scales."""
        arrays = self.arrays()
        names = [name.removesuffix(_SCALE) for name in arrays if name.endswith(_SCALE)]
        return {name: QuantizedArray(arrays[name], arrays[f"{name}{_SCALE}"]) for name in names}

    def floats(self) -> dict[str, Floats]:
        """Return every array as float32, with the quantised ones scaled back."""
        arrays = self.arrays()
        return {
            name: array.astype(np.float32) * arrays.get(f"{name}{_SCALE}", 1)
            for name, array in arrays.items()
            if not name.endswith(_SCALE)
        }


@dataclass(frozen=True)
class Model:
    """A manifest, and a function that fetches its parts."""

    manifest: Manifest
    fetch: Callable[[PartReference], Part]

    def part(self, name: str) -> Part:
        """Fetch a part and check its digest. Raise `ModelError` if it is missing or damaged."""
        expected = self.manifest.parts[name]
        try:
            part = self.fetch(expected)
            if part.reference == expected:
                return part
        except OSError as error:
            raise ModelError(f"its part {name!r} cannot be read ({error})") from error
        raise ModelError(f"its part {name!r} is damaged")

    def parts_named(self, prefix: str) -> list[Part]:
        """Return the parts whose names begin with `prefix`, in name order."""
        return [self.part(name) for name in sorted(self.manifest.parts) if name.startswith(prefix)]

    def with_parts(self, parts: Mapping[str, Part], *, in_place_of: str) -> Self:
        """Return a copy in which `parts` replace those whose names begin with `in_place_of`."""
        kept = {k: v for k, v in self.manifest.parts.items() if not k.startswith(in_place_of)}
        references = kept | {name: part.reference for name, part in parts.items()}
        by_reference = {part.reference: part for part in parts.values()}
        return type(self)(
            self.manifest.model_copy(update={"parts": references}),
            lambda reference: by_reference.get(reference) or self.fetch(reference),
        )
