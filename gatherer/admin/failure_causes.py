"""Sorts the messages of failed runs into a few causes, each with plain words and a remedy."""

import re
import zlib
from dataclasses import dataclass
from enum import StrEnum

_PLACE = re.compile(r"(?:\w+://\S+?|[^:\n]{1,300}?\.\w{1,5})(?::(\d+))?: ")
_UNCHANGED = re.compile(r" ?The (?:[\d,]+ )?stored products? (?:is|are) unchanged\.$")
_QUOTED = re.compile(r'"[^"]*"|“[^”]*”|\w+://\S+')


class Remedy(StrEnum):
    """What most likely ends a failure."""

    RETRY = "retry"
    ADDRESS = "address"
    CREDENTIALS = "credentials"
    SETTINGS = "settings"


@dataclass(frozen=True)
class FailureCause:
    """What the failures of many sites may have in common."""

    key: str
    headline: str
    remedy: Remedy = Remedy.RETRY


_CAUSES = {
    r"the key is missing": FailureCause("key", "The address lacks its key", Remedy.ADDRESS),
    r"answered 40[17]|refused the login|credentials are missing|private key|not let it be read": (
        FailureCause("login", "The server wants a password or key", Remedy.CREDENTIALS)
    ),
    r"answered 403|check for robots": (
        FailureCause("refused", "The server refuses access", Remedy.CREDENTIALS)
    ),
    r"answered 4(?:04|10)|no such file|nothing was found": (
        FailureCause("not-found", "Nothing is at the address", Remedy.ADDRESS)
    ),
    r"the host \S+ was not found": (
        FailureCause("unknown-host", "The server's name is unknown", Remedy.ADDRESS)
    ),
    r"certificate is not trusted|host's key has changed": (
        FailureCause("untrusted", "The server cannot be trusted", Remedy.SETTINGS)
    ),
    r"answered 429": FailureCause("busy", "The server asks to be called less often"),
    r"answered 50\d|answered 5\d\d\.": FailureCause("server-error", "The server has a fault"),
    r"could not connect": FailureCause("unreachable", "The server cannot be reached"),
    r"timed out|took longer than": FailureCause("slow", "The server is too slow"),
    r"robots\.txt forbids": FailureCause("robots", "The site forbids robots", Remedy.SETTINGS),
    r"cut off|still being written": FailureCause("cut-off", "The file is incomplete"),
    r"the document is empty": FailureCause("empty", "The file is empty"),
    r"this is an HTML page|this is not XML": (
        FailureCause("no-feed", "The address gives no feed", Remedy.ADDRESS)
    ),
    r"encoding": FailureCause("encoding", "The text cannot be decoded", Remedy.SETTINGS),
    r"its process stopped": FailureCause("interrupted", "The run was interrupted"),
}


def failure_cause(message: str) -> FailureCause:
    """Messages of no known cause count as one if they differ only in numbers and quotations."""
    own_words = _QUOTED.sub(_keep_robots_file, without_place(message))
    for pattern, cause in _CAUSES.items():
        if re.search(pattern, own_words):
            return cause
    return FailureCause(f"other-{message_key(message)}", "The last run failed")


def message_key(message: str) -> str:
    """A short key that is the same for all messages of one wording."""
    wording = re.sub(r"[\d,]+", "", _QUOTED.sub("", without_place(message)))
    return f"{zlib.crc32(wording.removeprefix('line : ').encode(errors='replace')):08x}"


def without_place(message: str) -> str:
    """A run's message without the document's address, and without the count of stored products."""
    if place := _PLACE.match(message):
        message = (f"line {place[1]}: " if place[1] else "") + message[place.end() :]
    return _UNCHANGED.sub("", message)


def _keep_robots_file(quoted: re.Match[str]) -> str:
    return "robots.txt" if quoted[0].endswith("/robots.txt") else ""
