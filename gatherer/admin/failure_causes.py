"""Sorts the messages of failed runs into a few causes, each with plain words and a remedy."""

import re
import zlib
from dataclasses import dataclass, replace

_PLACE = re.compile(r"(?:\w+://\S+?|[^:\n]{1,300}?\.\w{1,5})(?::(\d+))?: ")
_UNCHANGED = re.compile(r" ?The (?:[\d,]+ )?stored products? (?:is|are) unchanged\.$")
_QUOTED = re.compile(r'"[^"]*"|“[^”]*”|\w+://\S+')


@dataclass(frozen=True)
class Remedy:
    """The change to a site that most likely ends a failure."""

    action: str
    field: str
    """The field of the site's settings form to change."""
    advice: str = ""


@dataclass(frozen=True)
class FailureCause:
    """What the failures of many sites may have in common."""

    key: str
    headline: str


_CAUSES = {
    r"the key is missing": FailureCause("key", "The address lacks its key"),
    r"answered 40[17]|refused the login|credentials are missing|private key|not let it be read": (
        FailureCause("login", "The server wants a password or key")
    ),
    r"answered 403|check for robots": FailureCause("refused", "The server refuses access"),
    r"answered 4(?:04|10)|no such file|nothing was found": FailureCause(
        "not-found", "Nothing is at the address"
    ),
    r"the host \S+ was not found": FailureCause("unknown-host", "The server's name is unknown"),
    r"certificate is not trusted|host's key has changed": FailureCause(
        "untrusted", "The server cannot be trusted"
    ),
    r"answered 429": FailureCause("busy", "The server asks to be called less often"),
    r"answered 50\d|answered 5\d\d\.": FailureCause("server-error", "The server has a fault"),
    r"could not connect": FailureCause("unreachable", "The server cannot be reached"),
    r"timed out|took longer than": FailureCause("slow", "The server is too slow"),
    r"robots\.txt forbids": FailureCause("robots", "The site forbids robots"),
    r"cut off|still being written": FailureCause("cut-off", "The file is incomplete"),
    r"the document is empty": FailureCause("empty", "The file is empty"),
    r"this is an HTML page|this is not XML": FailureCause("no-feed", "The address gives no feed"),
    r"encoding": FailureCause("encoding", "The text cannot be decoded"),
    r"its process stopped": FailureCause("interrupted", "The run was interrupted"),
}

_REMEDIES = {
    "key": Remedy("Enter the whole address", "source"),
    "login": Remedy("Enter the login", "user"),
    "refused": Remedy(
        "Enter a login",
        "user",
        "If you have a login or a key for it, enter that. "
        "Otherwise ask its owner to let Gatherer in.",
    ),
    "not-found": Remedy(
        "Fix the address", "source", "The shop's home page will do, if you have no other address."
    ),
    "unknown-host": Remedy("Fix the address", "source", "Check how it is spelled."),
    "untrusted": Remedy("Change what is trusted", "ca_bundle"),
    "unreachable": Remedy("Check the address", "source"),
    "robots": Remedy(
        "Change the robots.txt setting",
        "obey_robots",
        "Its robots.txt asks programs not to fetch this. Go on only if its owner agrees.",
    ),
    "no-feed": Remedy("Check the address", "source"),
    "encoding": Remedy("Choose the encoding", "encoding"),
}
_COOKIES = Remedy(
    "Enter cookies",
    "cookies",
    "If it has a login page, enter the cookies of a browser that is logged in.",
)
_ANOTHER_FILE = Remedy("Choose another file", "file")


def failure_cause(message: str) -> FailureCause:
    """Messages of no known cause count as one if they differ only in numbers and quotations."""
    own_words = _QUOTED.sub(_keep_robots_file, without_place(message))
    for pattern, cause in _CAUSES.items():
        if re.search(pattern, own_words):
            return cause
    return FailureCause(f"other-{message_key(message)}", "The last run failed")


def failure_remedy(cause: FailureCause, message: str, *, is_file: bool = False) -> Remedy | None:
    """None where no setting is likely to help, as when the server has a fault."""
    if is_file:
        return _REMEDIES["encoding"] if cause.key == "encoding" else _ANOTHER_FILE
    if "login notice" in message:
        return _COOKIES
    remedy = _REMEDIES.get(cause.key)
    if remedy and cause.key == "untrusted" and message.startswith("sftp:"):
        return replace(remedy, field="host_key")
    if remedy and cause.key == "unreachable" and message.startswith("https:"):
        return replace(remedy, advice="If the site has no HTTPS, start its address with http://.")
    return remedy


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
