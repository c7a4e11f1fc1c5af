"""Failures that a person can mend. Each message names the cause, and is shown as it is."""


class FreshlaneError(Exception):
    pass


class PhotoError(FreshlaneError):
    pass


class ModelError(FreshlaneError):
    pass


class DownloadError(FreshlaneError):
    pass


class EncoderUnavailableError(FreshlaneError):
    pass
