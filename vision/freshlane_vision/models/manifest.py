"""A model's manifest, which lists its items, settings and parts, and the manifest's signature."""

import hashlib
from typing import Annotated, Any, Self

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey
from pydantic import AwareDatetime, BaseModel, Field, ValidationError

from freshlane_vision.errors import ModelError
from freshlane_vision.items import Item

FORMAT = 4
READABLE_FORMATS = (1, 2, 3, 4)


class PartReference(BaseModel, frozen=True):
    """A part's content address: its SHA-256, and its size in bytes."""

    sha256: Annotated[str, Field(pattern=r"^[0-9a-f]{64}$")]
    size: int


class _Versioned(BaseModel, frozen=True):
    format: int


class Manifest(_Versioned, frozen=True):
    """Everything about a model except the content of its parts."""

    recipe: str
    descriptor: str
    vector_length: int
    trained_at: AwareDatetime
    store: str | None
    items: list[Item]
    barcode_patterns: list[str] = []
    """Those of the chain's in-store barcodes."""
    sure_above: float
    """The lowest confidence at which an answer is `sure`."""
    spot_check_share: float = 0
    """The share of `sure` answers that a lane asks a person to check."""
    settings: dict[str, Any]
    parts: dict[str, PartReference]
    lane_watermarks: dict[str, int] = Field(alias="considered")
    """For each lane, the last sequence number that training took into account."""


class SignedManifest(BaseModel, frozen=True):
    """A manifest's JSON with its Ed25519 signature. It stays text, so the signed bytes are kept."""

    manifest: str
    key_id: str
    signature: str

    @classmethod
    def sign(cls, manifest: Manifest, key: Ed25519PrivateKey) -> Self:
        text = manifest.model_dump_json(by_alias=True)
        signature = key.sign(text.encode()).hex()
        return cls(manifest=text, key_id=_key_id(public_key_of(key)), signature=signature)

    @classmethod
    def parse(cls, data: str | bytes) -> Self:
        try:
            return cls.model_validate_json(data)
        except ValidationError as error:
            raise ModelError("its manifest is damaged") from error

    @property
    def model_id(self) -> str:
        return hashlib.sha256(self.manifest.encode()).hexdigest()[:16]

    def verify(self, public_key: str) -> Manifest:
        """Check the signature and format, and return the manifest or raise `ModelError`."""
        try:
            if self.key_id != _key_id(public_key):
                raise ModelError(f"it was signed with an unknown key ({self.key_id})")
            key = Ed25519PublicKey.from_public_bytes(bytes.fromhex(public_key))
            key.verify(bytes.fromhex(self.signature), self.manifest.encode())
        except (InvalidSignature, ValueError) as error:
            raise ModelError("its signature does not match") from error
        try:
            version = _Versioned.model_validate_json(self.manifest).format
            if version not in READABLE_FORMATS:
                raise ModelError(f"it has format {version}, which needs a newer Freshlane")
            return Manifest.model_validate_json(self.manifest)
        except ValidationError as error:
            raise ModelError("its manifest is damaged") from error


def public_key_of(key: Ed25519PrivateKey) -> str:
    """Return a signing key's public half, in hexadecimal."""
    return key.public_key().public_bytes_raw().hex()


def _key_id(public_key: str) -> str:
    return hashlib.sha256(bytes.fromhex(public_key)).hexdigest()[:16]
