"""A batch of a lane's records, and the hub's receipt."""

from typing import Annotated, Any, Literal

from pydantic import Field

from freshlane_protocol.fields import Count, Identifier, Message, Moment, Sentence, Sequence

MAX_ENTRIES = 500
MAX_UPLOAD_BYTES = 16_000_000

NEEDS_UPGRADE = "needs a newer Freshlane"
"""The words by which a lane's `problem` asks for an upgrade. Every released lane uses them."""

Mode = Literal["active", "silent", "off"]


class Entry(Message):
    """One record in an upload. The hub validates each separately, so a bad one blocks no other."""

    sequence: Sequence
    record: Annotated[Any, Field(description="A Record.")]
    evidence: Annotated[Any, Field(description="Evidence, or null.")] = None


class Upload(Message):
    """A batch of records with the lane's status. One with no entries is a heartbeat."""

    entries: Annotated[list[Entry], Field(max_length=MAX_ENTRIES)]
    follows: Annotated[int, Field(ge=0, lt=2**53)]
    """The watermark as the lane knows it. The entries are the next ones that the lane holds."""
    model: Identifier | None
    pending_events: Count
    sent_at: Moment
    """By the lane's clock, so that the hub can tell how wrong that is."""
    version: Identifier
    latency_ms: Count | None
    """The median of its recent recognitions, or null before the first."""
    problem: Sentence | None
    """What a manager should know, such as why it refused a model."""

    @property
    def needs_upgrade(self) -> bool:
        """Whether the lane reports that it cannot understand the hub or its model."""
        return NEEDS_UPGRADE in (self.problem or "")

    @property
    def last_sequence(self) -> int:
        """The watermark that the hub reaches by storing this upload."""
        return max([self.follows, *(entry.sequence for entry in self.entries)])


class Rejection(Message):
    """A record that the hub could not use, and why."""

    sequence: int
    reason: str


class Receipt(Message):
    """The hub's reply to an upload: what it has stored, and what the lane should do."""

    watermark: int
    """The hub has every record of this lane up to here."""
    rejected: list[Rejection]
    """Records that the hub keeps but could not use. They count towards the watermark."""
    mode: Mode
    rotate_token: bool
    model: str | None
    """The store's released model. A lane that runs it need not ask for another."""
    pictures_revision: int = 0
    """It changes whenever a manager changes a picture of one of the store's items."""
