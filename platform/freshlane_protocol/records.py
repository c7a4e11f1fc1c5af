"""What a lane reports of a weighing."""

from typing import Annotated, Literal, Self
from uuid import UUID

from pydantic import Field, model_validator

from freshlane_protocol.fields import (
    Count,
    Grams,
    Identifier,
    Message,
    Moment,
    Name,
    Probability,
    Quantity,
)

Decision = Literal["sure", "shortlist", "unknown", "empty", "unavailable"]
Chooser = Literal["cashier", "shopper", "auto"]


class Candidate(Message):
    item_id: Identifier
    name: Name
    probability: Probability


class Outcome(Message):
    """What was sold. An item that the lane's model lacks has a name or a code, but no id."""

    item_id: Identifier | None = None
    name: Name | None = None
    group: Name | None = None
    code: Identifier | None = None
    article: Identifier | None = None
    """The chain's article number."""
    by: Chooser
    operator: Identifier | None = None
    quantity: Quantity | None = None
    """The number of pieces."""
    plausible: bool = True
    """Whether the lane's model thought that the photo could be this item."""

    @model_validator(mode="after")
    def _names_something(self) -> Self:
        if not (self.item_id or self.name or self.code or self.article):
            raise ValueError("an outcome needs an item, a code or an article number")
        return self

    def contradicts(self, candidate: Candidate) -> bool:
        """Return whether another item was sold. An unknown code may be the candidate's own."""
        return bool(self.item_id or self.name) and self.item_id != candidate.item_id


class Check(Message):
    """Why a person looked at the answer, and how likely that was. An override has no known odds."""

    reason: Literal["shortlist", "spot_check", "silent", "override"]
    probability: Probability | None


class PictureFacts(Message):
    """Of the whole frame, so that the hub can notice a dead lamp, dirty glass or a moved camera."""

    brightness: Probability
    sharpness: Probability
    across: Probability | None = None
    down: Probability | None = None
    """Where the produce lay, if it stood out."""


class Evidence(Message):
    """Sent only with a weighing that is worth learning from."""

    crop: bytes | None = None
    """A JPEG of the produce alone."""
    descriptor: Identifier | None = None
    vector: bytes | None = None
    """Little-endian float16."""


class Record(Message):
    """An event as it stood at one revision. It never changes, and the highest revision wins."""

    event: UUID
    revision: Annotated[Count, Field(ge=1)]
    reference: Identifier
    """The id that the till knows it by."""
    occurred_at: Moment
    model: Identifier | None
    decision: Decision
    candidates: Annotated[list[Candidate], Field(max_length=4)]
    confidence: Probability | None = None
    """Set when nothing but this figure decided between `sure` and `shortlist`."""
    weight_g: Grams | None = None
    asked: Check | None = None
    """Set when the till was not told `decision`: for a spot check, and in silent mode."""
    picture: PictureFacts | None = None
    outcome: Outcome | None = None
    check: Check | None = None
    void: bool = False

    @property
    def is_correction(self) -> bool:
        if self.outcome is None or not self.candidates:
            return False
        return self.outcome.contradicts(self.candidates[0])

    @property
    def is_worth_learning(self) -> bool:
        """Whether a person chose the item, and the answer was wrong, doubtful or being checked.

        A code that the lane lacks counts too, since the hub may know it for another item's.
        """
        if self.void or self.outcome is None or self.outcome.by == "auto":
            return False
        return self.decision != "sure" or self.check is not None or not self.outcome.item_id
