"""Keeps and rotates the lane's token, so that the hub always accepts one that the lane holds."""

from collections.abc import Callable
from http import HTTPStatus

from freshlane_lane.folder import Identity, LaneFolder
from freshlane_lane.hub_client import HubClient, HubError


class Credentials:
    """The lane's current and former tokens, kept in its folder and set on its hub client."""

    def __init__(self, folder: LaneFolder, identity: Identity, hub: HubClient) -> None:
        self._folder, self._identity, self._hub = folder, identity, hub
        hub.use_token(identity.enrollment.token)

    def rotate(self) -> None:
        """Fetch a new token and save it. The hub accepts the old one until the new one is used."""
        self._adopt(self._hub.next_token())

    def call_with_fallback[T](self, call: Callable[[], T]) -> T:
        """Return `call()`, trying again with the former token if the hub refuses the current one.

        A hub restored from a backup may know only the former token.
        """
        try:
            return call()
        except HubError as error:
            former = self._identity.former_token
            if error.status != HTTPStatus.UNAUTHORIZED or not former:
                raise
        self._hub.use_token(former)
        try:
            result = call()
            self._adopt(former)
        finally:
            self._hub.use_token(self._identity.enrollment.token)
        return result

    def _adopt(self, token: str) -> None:
        """Make this the current token, on disk first, and keep the one before as the fallback."""
        enrollment = self._identity.enrollment
        changes = {
            "enrollment": enrollment.model_copy(update={"token": token}),
            "former_token": enrollment.token,
        }
        identity = self._identity.model_copy(update=changes)
        self._folder.write_identity(identity)
        self._identity = identity
        self._hub.use_token(token)
