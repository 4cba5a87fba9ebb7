"""robots.txt, as RFC 9309 has it."""

import threading
from collections.abc import Callable
from datetime import timedelta

from protego import Protego

from dtd.errors import DocumentError
from dtd.reading.encodings import wide_codec
from gatherer.collect.errand import Errand
from gatherer.collect.faults import BusyError, DisallowedError, NetworkError
from gatherer.collect.http import PRODUCT, StatusError
from gatherer.collect.urls import origin_of
from gatherer.store.robots_files import RobotsFile, robots_file_of, save_robots_file

MOST_BYTES = 500 * 1024

_FRESH = timedelta(hours=24)
_WAY_OUT = (
    "If the site's owner agrees, use --ignore-robots or turn robots.txt off in the site's settings."
)


def rules_in(body: bytes) -> Protego:
    """A file's rules. A page or a feed that is served in its place has none."""
    text = body[:MOST_BYTES].decode(wide_codec(body) or "utf-8-sig", "replace")
    if len(body) >= MOST_BYTES:  # Half a line would be another rule.
        text = text.rpartition("\n")[0]
    return Protego.parse("" if text.lstrip().startswith("<") else text)


class Robots:
    """Reads each origin's rules once. With an errand, it keeps copies between runs."""

    def __init__(
        self, download: Callable[[str], bytes], longest_delay: float, errand: Errand | None
    ) -> None:
        self._download, self._longest_delay, self._errand = download, longest_delay, errand
        self._found: dict[str, Protego | DocumentError] = {}
        self._locks: dict[str, threading.Lock] = {}

    def admit(self, url: str, name: str) -> float:
        """The Crawl-delay for a URL. Raises if the URL may not be fetched."""
        origin = origin_of(url)
        if url == f"{origin}/robots.txt":
            return 0
        with self._locks.setdefault(origin, threading.Lock()):
            if origin not in self._found:
                self._found[origin] = self._read(origin)
        rules = self._found[origin]
        if isinstance(rules, DocumentError):
            cause = f"{rules.cause} Nothing is fetched while {origin}/robots.txt cannot be read."
            advice = f" {_WAY_OUT}" if isinstance(rules, StatusError) else ""
            raise DocumentError(name, cause + advice)
        if not rules.can_fetch(url, PRODUCT):
            raise DisallowedError(name, f"{origin}/robots.txt forbids fetching it. {_WAY_OUT}")
        delay = rules.crawl_delay(PRODUCT) or 0
        if delay > self._longest_delay:
            raise BusyError(
                f"{origin}/robots.txt asks for a Crawl-delay of {delay:g} seconds, which is over "
                f"the limit of {self._longest_delay:g}. {_WAY_OUT}"
            )
        return delay

    def adopt(self, url: str, body: bytes) -> None:
        """Take the rules from a robots.txt that was fetched as a crawl's start."""
        if url == f"{origin_of(url)}/robots.txt":
            self._found[origin_of(url)] = rules_in(body)

    def _read(self, origin: str) -> Protego | DocumentError:
        errand = self._errand
        copy = robots_file_of(errand.database, errand.site.id, origin) if errand else None
        if errand and errand.scheduled and copy and errand.database.now() - copy.read_at < _FRESH:
            return rules_in(copy.body)
        try:
            body = self._download(f"{origin}/robots.txt")
        except DocumentError as error:
            broken = isinstance(error, StatusError) and error.status >= 500
            if broken or isinstance(error, NetworkError):
                return rules_in(copy.body) if copy else error
            body = b""
        if errand:
            with errand.writing() as connection:
                file = RobotsFile(body, errand.database.now())
                save_robots_file(connection, errand.site.id, origin, file)
        return rules_in(body)
