"""The messages by which a lane gets its credentials and rotates its token."""

from uuid import UUID

from freshlane_protocol.fields import Identifier, Message, Name


class EnrollmentRequest(Message):
    """A one-use code, and the name that the lane would like."""

    code: Identifier
    name: Name | None = None


class Enrollment(Message):
    """A new lane's identity and credentials."""

    lane: UUID
    name: str
    store: str
    token: str
    public_key: str
    """The hub's Ed25519 key, in hex. The lane accepts models signed with this key only."""


class NewToken(Message):
    """A lane's next token. The old one works until this is used, so a lost reply is harmless."""

    token: str
