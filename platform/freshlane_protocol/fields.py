"""Field types that lane and hub share, so that the hub can store whatever a lane accepts."""

from datetime import UTC, datetime
from typing import Annotated

from pydantic import AwareDatetime, BaseModel, ConfigDict, Field, StringConstraints, ValidationError

PRINTABLE = r"^[^\x00-\x1f\x7f-\x9f]*$"

Name = Annotated[
    str, StringConstraints(strip_whitespace=True, min_length=1, max_length=120, pattern=PRINTABLE)
]
Identifier = Annotated[
    str, StringConstraints(strip_whitespace=True, min_length=1, max_length=64, pattern=PRINTABLE)
]
Sentence = Annotated[str, StringConstraints(max_length=500, pattern=PRINTABLE)]
Count = Annotated[int, Field(ge=0, lt=2**31)]
Sequence = Annotated[int, Field(ge=1, lt=2**53)]
Probability = Annotated[float, Field(ge=0, le=1)]
Grams = Annotated[float, Field(ge=-1_000_000, le=1_000_000)]
Quantity = Annotated[int, Field(ge=1, le=10_000)]
Moment = Annotated[
    AwareDatetime, Field(gt=datetime(1900, 1, 1, tzinfo=UTC), lt=datetime(9000, 1, 1, tzinfo=UTC))
]


class Message(BaseModel):
    """The base of every message: immutable, with bytes as base64 and unknown fields ignored."""

    model_config = ConfigDict(frozen=True, ser_json_bytes="base64", val_json_bytes="base64")


def explain_invalid(error: ValidationError) -> str:
    """Return up to five fields at fault, each with its error but not its value."""
    return "; ".join(
        f"{'.'.join(map(str, problem['loc'])) or 'message'}: {problem['msg']}"
        for problem in error.errors()[:5]
    )


def missing_fields(error: ValidationError) -> list[str]:
    """Return the fields that a message lacks, or none if it is malformed in any other way."""
    problems = error.errors()
    if any(problem["type"] != "missing" for problem in problems):
        return []
    return list(dict.fromkeys(str(problem["loc"][-1]) for problem in problems))
