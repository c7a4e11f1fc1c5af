"""The model file: a ZIP archive of a signed manifest and its parts."""

import shutil
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from freshlane_vision.errors import ModelError
from freshlane_vision.files import replacing
from freshlane_vision.models.manifest import PartReference, SignedManifest, public_key_of
from freshlane_vision.models.parts import Model, Part

_MANIFEST = "manifest.json"
_PUBLIC_KEY = "public-key"
_DAMAGE = (
    zipfile.BadZipFile,
    KeyError,
    EOFError,
    UnicodeError,
    NotImplementedError,
    OSError,  # A damaged offset makes it seek to before the start.
    RuntimeError,
    ValueError,
    zlib.error,
)


def write_bundle(model: Model, path: Path) -> None:
    """Write a model to one file, signed with a new key that the file also holds.

    The signature therefore detects damage, but does not prove who made the file.
    """
    key = Ed25519PrivateKey.generate()
    with replacing(path) as file, zipfile.ZipFile(file, "w") as archive:
        archive.writestr(_MANIFEST, SignedManifest.sign(model.manifest, key).model_dump_json())
        archive.writestr(_PUBLIC_KEY, public_key_of(key))
        for reference in dict.fromkeys(model.manifest.parts.values()):
            with (
                model.fetch(reference).open() as source,
                archive.open(f"parts/{reference.sha256}", "w") as target,
            ):
                shutil.copyfileobj(source, target, 1 << 20)


def read_bundle(path: Path) -> Model:
    """Open a model file and verify its manifest. Parts are read when they are needed."""

    def fetch(reference: PartReference) -> Part:
        with _opened(path) as archive:
            return Part(archive.read(f"parts/{reference.sha256}"))

    with _opened(path) as archive:
        signed = SignedManifest.parse(archive.read(_MANIFEST))
        return Model(signed.verify(archive.read(_PUBLIC_KEY).decode("ascii")), fetch)


@contextmanager
def _opened(path: Path) -> Iterator[zipfile.ZipFile]:
    with path.open("rb") as file:
        try:
            with zipfile.ZipFile(file) as archive:
                yield archive
        except _DAMAGE as error:
            raise ModelError("it is not a Freshlane model file, or it is damaged") from error
