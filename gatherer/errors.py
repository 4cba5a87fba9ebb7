"""Failures that are explained to the user in one line."""


class GathererError(Exception):
    """Something could not be done. The message names the cause, and any way out."""


class NotFoundError(GathererError):
    """A site, run, product or token does not exist."""


class GoneError(GathererError):
    """A cursor or a time names a state of the catalogue that is no longer kept."""


class StorageError(GathererError):
    """The database could not be reached, read or written."""


class SettingError(GathererError):
    """An environment variable names something that cannot be used."""


class InvalidError(GathererError):
    """A value that the user gave is not acceptable."""

    def __init__(self, field: str, message: str) -> None:
        super().__init__(message)
        self.field = field
