"""The errors of a fetch that callers tell apart."""

from enum import StrEnum

from dtd.errors import DocumentError
from gatherer.errors import GathererError

_ADVICE = {
    401: "It wants a user name and password, or a token, which go in the site's settings.",
    403: "It does not let Gatherer in.",
    404: "Check the address.",
    407: "The proxy wants a user name and password, which go in its URL.",
    410: "The document is gone for good.",
    429: "It asks to be called less often.",
}


class StatusError(DocumentError):
    """The server answered with an error status."""

    def __init__(self, source: str, status: int) -> None:
        from httpx2 import codes  # Only a site on the web needs the library.

        words = f"{status} {codes.get_reason_phrase(status)}".strip()
        super().__init__(source, f"the server answered {words}. {_ADVICE.get(status, '')}".strip())
        self.status = status


class NetworkError(DocumentError):
    """The connection failed."""

    transient = False
    """Whether it is worth retrying at once."""
    unreachable = False
    """Whether it suggests that the whole host is down."""


class ConnectError(NetworkError):
    """The host was not found, or refused the connection."""

    transient = unreachable = True


class CutOffError(NetworkError):
    """The response ended early."""

    transient = True


class FetchTimeoutError(NetworkError):
    """The server took too long. A retry would cost too much time."""

    unreachable = True


class StillWrittenError(DocumentError):
    """A file on a server is being uploaded."""

    def __init__(self, source: str, sign: str) -> None:
        cause = f"the file is still being written: {sign}. Gather again once the upload has ended."
        super().__init__(source, cause)


class RefusedError(DocumentError):
    """A link or a redirect leads to an address that Gatherer refuses to fetch."""


class SoftNotFoundError(DocumentError):
    """A soft 404: the status is 200, but the page says that nothing was found."""


class ServerBusyError(GathererError):
    """A server asks for a longer wait than a run allows."""


class OutOfTimeError(GathererError):
    """A dry run has used up its time."""


class SkipReason(StrEnum):
    """Why a crawl skipped an address."""

    SCOPE = "scope"
    PATTERN = "pattern"
    ROBOTS = "robots"
    NOFOLLOW = "nofollow"
    DEPTH = "depth"
    LIMIT = "limit"
    TRAP = "trap"
    ACTION = "action"
    TYPE = "type"


class SkippedError(DocumentError):
    """A crawl skips the document, which is not a failure."""

    reason = SkipReason.TYPE


class NotIncludedError(SkippedError):
    """The document is XML that no include pattern matches."""

    reason = SkipReason.PATTERN


class DisallowedError(SkippedError):
    """The server's robots.txt forbids the address."""

    reason = SkipReason.ROBOTS


def is_gone_error(error: Exception) -> bool:
    """Whether an error says that a document does not exist, by its status or by its text."""
    is_gone = isinstance(error, StatusError) and error.status in (404, 410)
    return is_gone or isinstance(error, SoftNotFoundError)
