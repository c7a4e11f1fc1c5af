"""The schema of an encoder's TOML description. String fields name tensors in its weights file."""

import hashlib
import tomllib
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ValidationError

from freshlane_vision.errors import EncoderUnavailableError

WEIGHTS = "model.safetensors"
TOKENIZER = "tokenizer.json"

_SHIPPED = {file.stem: file for file in Path(__file__).with_name("descriptions").glob("*.toml")}


class _Table(BaseModel, frozen=True, extra="forbid"):
    pass


class PublishedFile(_Table, frozen=True):
    """The digest and size in bytes that one of the publisher's files must have."""

    sha256: str
    size: int


class Blocks(_Table, frozen=True):
    """A stack of pre-norm transformer blocks. Names follow `prefix` and the block's number."""

    prefix: str
    count: int
    heads: int
    gelu: Literal["none", "tanh"]
    epsilon: float
    attention_norm: str
    query_key_value: list[str]
    attention_out: str
    mlp_norm: str
    mlp_in: str
    mlp_out: str


class AttentionPool(_Table, frozen=True):
    """A pooling head, in which one learned query (the probe) attends to all tokens."""

    probe: str
    query_key_value_weight: str
    query_key_value_bias: str
    attention_out: str
    mlp_norm: str
    mlp_in: str
    mlp_out: str


class ImageTower(_Table, frozen=True):
    """A vision transformer, which gives two vectors: the embedding and the detail.

    The embedding is the attention pool's output if there is one, else the first token. The detail
    is the mean token after block `detail_block`, which keeps more colour and texture.
    """

    side: int
    width: int
    mean: list[float]
    deviation: list[float]
    patches: str
    class_token: str | None = None
    positions: str
    blocks: Blocks
    final_norm: str
    pool: AttentionPool | None = None
    detail_block: int
    has_outlier_tokens: bool = False
    """Whether a few tokens have huge values. Int8 then needs a scale per token, and is slower."""
    has_outlier_channels: bool = False
    """Whether a few channels have huge values too. Int8 then needs the tokens rotated first."""
    merges: dict[int, int] = {}
    """By block number, how many tokens are merged into similar ones before the block's MLP."""


class TextTower(_Table, frozen=True):
    """A text transformer. Its output is the last token, projected into the image tower's space."""

    length: int
    tokens: str
    positions: str
    blocks: Blocks
    final_norm: str
    projection: str


class Encoder(_Table, frozen=True):
    """A pretrained encoder: where it is published, and the layout of its towers."""

    name: str
    repository: str
    revision: str
    files: dict[str, PublishedFile]
    subfolder: str = ""
    """Where its files lie in `FRESHLANE_ENCODER_DIR`, so that two encoders can share that."""
    image: ImageTower
    text: TextTower | None = None
    captions: list[str] = [
        "a photo of {} in a grocery store.",
        "a pile of {}",
        "{} in a plastic bag",
        "a hand holding {}",
    ]
    """A name's vector is the mean of these sentences'."""

    @property
    def id(self) -> str:
        """The name, with a digest of everything in the description that affects the vectors."""
        facts = self.model_dump_json(include={"files", "image", "text"}, exclude_defaults=True)
        return f"{self.name}-{hashlib.sha256(facts.encode()).hexdigest()[:8]}"


def description_file(name_or_file: str) -> Path:
    """Return the path of a shipped description by name. Any other string is taken as a path."""
    return _SHIPPED.get(name_or_file) or Path(name_or_file)


def load_encoder(name_or_file: str) -> Encoder:
    """Read and validate a description, given a shipped encoder's name or a TOML file."""
    try:
        text = description_file(name_or_file).read_text("utf-8-sig")
        return Encoder.model_validate(tomllib.loads(text))
    except (OSError, UnicodeError, tomllib.TOMLDecodeError, ValidationError) as error:
        raise EncoderUnavailableError(
            f"The encoder {name_or_file!r} is neither one of {', '.join(sorted(_SHIPPED))} "
            f"nor a description file: {error}"
        ) from error
