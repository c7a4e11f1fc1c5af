"""Errors that a user can fix. Each message names the cause, and is shown as it is."""


class FreshlaneError(Exception):
    """The base of all errors whose message is meant for the user."""


class PhotoError(FreshlaneError):
    """A photo cannot be opened or decoded."""


class ModelError(FreshlaneError):
    """A model is damaged, is wrongly signed, or cannot run here."""


class DownloadError(FreshlaneError):
    """A download failed, or did not match its checksum."""


class EncoderUnavailableError(FreshlaneError):
    """An encoder's description, weights or calibration is missing or unusable."""
