"""The error with which the hub refuses a request."""

from freshlane_vision.errors import FreshlaneError


class RefusedError(FreshlaneError):
    """The hub will not do what was asked. The message says why."""
