"""A lane trades a one-use code for its credentials."""

from uuid import UUID

from freshlane_protocol.fields import Identifier, Message, Name


class EnrollmentRequest(Message):
    code: Identifier
    name: Name | None = None


class Enrollment(Message):
    lane: UUID
    name: str
    store: str
    token: str
    public_key: str
    """The hub's Ed25519 key, in hex. The lane accepts models signed with this key only."""


class NewToken(Message):
    """The old one works until this one is first used, so a lost reply strands no lane."""

    token: str
