"""What Freshlane needs to know of a pretrained transformer. Strings name its tensors."""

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
    probe: str
    query_key_value_weight: str
    query_key_value_bias: str
    attention_out: str
    mlp_norm: str
    mlp_in: str
    mlp_out: str


class ImageTower(_Table, frozen=True):
    """Gives two vectors: its own embedding, and the mean token after block `detail_block`.

    The embedding is the attention pool's output if there is one, else the first token.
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
    """If so, int8 needs a scale for each token, which is a little slower."""
    merges: dict[int, int] = {}
    """For some blocks, how many tokens merge into their nearest twins before the MLP."""


class TextTower(_Table, frozen=True):
    """Its vector is the projected last token, in the image tower's space."""

    length: int
    tokens: str
    positions: str
    blocks: Blocks
    final_norm: str
    projection: str


class Encoder(_Table, frozen=True):
    name: str
    repository: str
    revision: str
    files: dict[str, PublishedFile]
    image: ImageTower
    text: TextTower | None = None

    @property
    def id(self) -> str:
        """Changes with anything that changes the vectors."""
        facts = self.model_dump_json(include={"files", "image", "text"}, exclude_defaults=True)
        return f"{self.name}-{hashlib.sha256(facts.encode()).hexdigest()[:8]}"


def description_file(name_or_file: str) -> Path:
    """One of the descriptions that ship with Freshlane, or a TOML file like them."""
    return _SHIPPED.get(name_or_file) or Path(name_or_file)


def load_encoder(name_or_file: str) -> Encoder:
    try:
        text = description_file(name_or_file).read_text("utf-8-sig")
        return Encoder.model_validate(tomllib.loads(text))
    except (OSError, UnicodeError, tomllib.TOMLDecodeError, ValidationError) as error:
        raise EncoderUnavailableError(
            f"The encoder {name_or_file!r} is neither one of {', '.join(sorted(_SHIPPED))} "
            f"nor a description file: {error}"
        ) from error
