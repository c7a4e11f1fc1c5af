"""The lane's token, which changes without ever leaving the lane unable to sign in."""

from collections.abc import Callable
from http import HTTPStatus
from typing import TypeVar

from freshlane_lane.folder import Identity, LaneFolder
from freshlane_lane.hub_client import HubClient, HubError

T = TypeVar("T")


class Credentials:
    def __init__(self, folder: LaneFolder, identity: Identity, hub: HubClient) -> None:
        self._folder, self._identity, self._hub = folder, identity, hub
        hub.use_token(identity.enrollment.token)

    def rotate(self) -> None:
        """The hub takes the old token until the new one is used, and that is on disk by then."""
        self._adopt(self._hub.next_token())

    def call_with_fallback(self, call: Callable[[], T]) -> T:
        """A hub restored from a backup may know only the token before this one."""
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
        enrollment = self._identity.enrollment
        changes = {
            "enrollment": enrollment.model_copy(update={"token": token}),
            "former_token": enrollment.token,
        }
        identity = self._identity.model_copy(update=changes)
        self._folder.write_identity(identity)
        self._identity = identity
        self._hub.use_token(token)
