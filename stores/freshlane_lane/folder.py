"""The layout of a lane's data folder, and the identity stored in it."""

from dataclasses import dataclass
from pathlib import Path

from pydantic import BaseModel, ValidationError

from freshlane_protocol.enrollment import Enrollment
from freshlane_vision.errors import FreshlaneError
from freshlane_vision.files import replacing

FORMAT = 1


class Identity(BaseModel, frozen=True):
    """The contents of `lane.json`: the hub's address and the lane's credentials."""

    format: int = FORMAT
    hub: str
    enrollment: Enrollment
    former_token: str | None = None
    authority: str | None = None
    """The PEM certificate of the CA that vouches for the hub, if it is the chain's own."""


@dataclass(frozen=True)
class LaneFolder:
    """The paths within a lane's data folder."""

    path: Path

    @property
    def journal(self) -> Path:
        return self.path / "journal.sqlite3"

    @property
    def models(self) -> Path:
        return self.path / "models"

    @property
    def second_look(self) -> Path:
        return self.models / "second-look"

    @property
    def empty_scale(self) -> Path:
        return self.path / "empty-scale"

    @property
    def pictures(self) -> Path:
        return self.path / "pictures"

    @property
    def upgrade_notice(self) -> Path:
        return self.path / "upgrade-notice.json"

    @property
    def lock(self) -> Path:
        return self.path / "lane.lock"

    @property
    def is_enrolled(self) -> bool:
        return self._identity.exists()

    def create(self) -> None:
        self.path.mkdir(0o700, parents=True, exist_ok=True)

    def read_identity(self) -> Identity:
        if not self.is_enrolled:
            raise FreshlaneError(
                f"No lane is enrolled in {self.path}. Run `freshlane lane enroll URL CODE` first."
            )
        try:
            identity = Identity.model_validate_json(self._identity.read_text("utf-8-sig"))
        except (ValidationError, UnicodeError) as error:
            raise FreshlaneError(f"{self._identity} is damaged.") from error
        if identity.format > FORMAT:
            raise FreshlaneError(f"{self.path} was written by a newer Freshlane.")
        return identity

    def write_identity(self, identity: Identity) -> None:
        with replacing(self._identity, private=True) as file:
            file.write(identity.model_dump_json(indent=2).encode())

    @property
    def _identity(self) -> Path:
        return self.path / "lane.json"
