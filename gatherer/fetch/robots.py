"""Fetches, parses, caches and enforces robots.txt, by RFC 9309."""

import re
import threading
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Self

from sqlalchemy import select

from dtd.errors import DocumentError
from dtd.reading.decoding import decode
from dtd.reading.documents import Document
from gatherer.fetch.context import FetchContext
from gatherer.fetch.errors import DisallowedError, RefusedError, ServerBusyError, StatusError
from gatherer.fetch.http_session import USER_AGENT
from gatherer.fetch.urls import origin_of
from gatherer.store.tables.fetching import robots_files

MAX_ROBOTS_BYTES = 500 * 1024

_RECORD = re.compile(
    rb"(?:(?P<agent>user[- ]?agent)|(?P<allow>allow)|(?P<disallow>d(?:iss?all?ow|iasllow|isallaw))"
    rb"|(?P<delay>crawl[- ]?delay)|(?P<sitemap>site-?maps?))(?:\s*:|\s+(?=\S+$))",
    re.IGNORECASE,
)
"""With the usual misspellings. The colon may be missing before a value of one word."""
_COMMENT = re.compile(rb"#|<!--|<br\s*/?>|</pre>", re.IGNORECASE)
_PRODUCT_TOKEN = re.compile(rb"\*(?!\S)|\*?([\w-]+)")
_SECONDS = re.compile(rb"\d{1,12}(?:\.\d*)?|\.\d+")
_ESCAPE = re.compile(rb"%([0-9A-Fa-f]{2})?")
_BOM = b"\xef\xbb\xbf"
_MAX_AGE = timedelta(hours=24)
_ADVICE = (
    "If the site's owner agrees, use --ignore-robots or turn robots.txt off in the site's settings."
)


@dataclass(frozen=True)
class _Rule:
    allows: bool
    parts: tuple[bytes, ...]
    """The literal text between the wildcards."""
    anchored: bool

    @classmethod
    def parse(cls, pattern: bytes, *, allows: bool) -> Self:
        parts = pattern.removesuffix(b"$").split(b"*")
        return cls(allows, tuple(map(_normalise_path, parts)), pattern.endswith(b"$"))

    def priority(self) -> tuple[int, bool]:
        """The longest pattern wins. On a tie, Allow wins."""
        return len(b"*".join(self.parts)) + self.anchored, self.allows

    def matches(self, path: bytes) -> bool:
        """Each part is matched at its first occurrence, so wildcards cause no backtracking."""
        if not path.startswith(self.parts[0]):
            return False
        at = len(self.parts[0])
        for part in self.parts[1:]:
            if (at := path.find(part, at)) < 0:
                return False
            at += len(part)
        if not self.anchored:
            return True
        return path.endswith(self.parts[-1]) if self.parts[1:] else at == len(path)


@dataclass
class RobotsRules:
    """The rules of a robots.txt for one crawler."""

    crawl_delay: float = 0
    sitemaps: list[str] = field(default_factory=list)
    by_priority: list[_Rule] = field(default_factory=list)

    def allows(self, url: str) -> bool:
        """Whether an absolute URL with no fragment may be fetched."""
        target = re.sub(r"^[^/]*//[^/?]*/?", "/", url)
        path, mark, query = _normalise_path(target.encode()).partition(b"?")
        # In a query, a slash means the same whether it is escaped or not.
        queries = {query, query.replace(b"%2F", b"/"), query.replace(b"/", b"%2F")}
        spellings = [path + mark + query for query in queries]
        matching = (rule for rule in self.by_priority if any(map(rule.matches, spellings)))
        return next((rule.allows for rule in matching), True)

    def add(self, kind: str, value: bytes) -> None:
        if kind == "delay":
            if _SECONDS.fullmatch(value):
                self.crawl_delay = max(self.crawl_delay, float(value))
        elif value:
            self.by_priority.append(_Rule.parse(value, allows=kind == "allow"))


def parse_robots(body: bytes) -> RobotsRules:
    """Merge the groups that name Gatherer, or else those for `*`."""
    own_name, sitemaps = USER_AGENT.lower().encode(), []
    merged: dict[bytes, RobotsRules] = {}
    group: dict[bytes, RobotsRules] = {}
    has_rules = False
    for kind, value in _records(body):
        if kind == "agent":
            if has_rules:  # Only a rule ends a group's list of agents (section 2.2.4).
                group, has_rules = {}, False
            token = _PRODUCT_TOKEN.match(value.lower())
            if token and (name := token[1] or b"*") in (own_name, b"*"):
                group[name] = merged.setdefault(name, RobotsRules())
        elif kind == "sitemap":
            sitemaps.append(value.decode(errors="replace"))
        else:
            has_rules |= kind != "delay"
            for rules in group.values():
                rules.add(kind, value)
    found = merged.get(own_name) or merged.get(b"*") or RobotsRules()
    found.by_priority.sort(key=_Rule.priority, reverse=True)
    found.sitemaps = sitemaps
    return found


def _records(body: bytes) -> Iterator[tuple[str, bytes]]:
    """The kind and value of each line that can be parsed, ignoring markup around it."""
    text = body[:MAX_ROBOTS_BYTES]
    if b"\0" in text[:4]:  # UTF-16. Otherwise paths match by their bytes, whatever those encode.
        text = b"".join(decode(Document.from_bytes("robots.txt", text), errors="ignore"))
    lines = text.splitlines()
    if len(body) >= MAX_ROBOTS_BYTES and not text.endswith((b"\r", b"\n")):
        del lines[-1:]  # Half a line would be another rule.
    for line in lines:
        # A server's comment or warning may end on the line where the file begins.
        after_markup = b"" if line.lstrip().startswith(b"#") else line.rpartition(b">")[2]
        for candidate in (line, after_markup):
            bare = _COMMENT.split(candidate.replace(_BOM, b""), maxsplit=1)[0].strip()
            if (record := _RECORD.match(bare)) and record.lastgroup:
                yield record.lastgroup, bare[record.end() :].strip()
                break


def _normalise_path(text: bytes) -> bytes:
    """Decode a path's escapes, except those that would give a delimiter."""

    def decode(escape: re.Match[bytes]) -> bytes:
        code = (escape[1] or b"25").upper()
        return b"%" + code if code in (b"25", b"2F", b"3F") else bytes([int(code, 16)])

    return _ESCAPE.sub(decode, text)


class RobotsCache:
    """Each origin's rules, read once a day. A run also stores them for later runs."""

    def __init__(
        self, download: Callable[[str], bytes], max_delay: float, context: FetchContext | None
    ) -> None:
        self._download, self._max_delay, self._context = download, max_delay, context
        self._rules: dict[str, RobotsRules | DocumentError] = {}
        self._read_at: dict[str, datetime] = {}
        self._locks: dict[str, threading.Lock] = {}

    def check(self, url: str, name: str) -> float:
        """Raise if a URL may not be fetched. Returns its Crawl-delay."""
        origin = origin_of(url)
        if url == f"{origin}/robots.txt":
            return 0
        rules = self._rules_of(origin)
        if isinstance(rules, DocumentError):
            cause = f"{rules.cause} Nothing is fetched while {origin}/robots.txt cannot be read."
            advice = f" {_ADVICE}" if isinstance(rules, StatusError) else ""
            raise DocumentError(name, cause + advice)
        if not rules.allows(url):
            raise DisallowedError(name, f"{origin}/robots.txt forbids fetching it. {_ADVICE}")
        delay = rules.crawl_delay
        if delay > self._max_delay:
            raise ServerBusyError(
                f"{origin}/robots.txt asks for a Crawl-delay of {delay:g} seconds, which is over "
                f"the limit of {self._max_delay:g}. {_ADVICE}"
            )
        return delay

    def sitemaps(self, origin: str) -> list[str]:
        rules = self._rules_of(origin)
        return [] if isinstance(rules, DocumentError) else rules.sitemaps

    def _rules_of(self, origin: str) -> RobotsRules | DocumentError:
        with self._locks.setdefault(origin, threading.Lock()):
            if origin not in self._rules or self._is_stale(self._read_at.get(origin)):
                self._rules[origin] = self._read(origin)
        return self._rules[origin]

    def share_rules(self, earlier: "RobotsCache") -> None:
        """Use the rules that another dry run has read, and let it have those read here."""
        self._rules, self._locks = earlier._rules, earlier._locks

    def adopt(self, url: str, body: bytes) -> None:
        """Take the rules from a robots.txt that was fetched as a crawl's start."""
        if url == f"{origin_of(url)}/robots.txt":
            self._rules[origin_of(url)] = parse_robots(body)

    def _is_stale(self, read_at: datetime | None) -> bool:
        return bool(
            self._context and read_at and self._context.database.now() - read_at >= _MAX_AGE
        )

    def _read(self, origin: str) -> RobotsRules | DocumentError:
        context = self._context
        key = {"site_id": context and context.site.id, "origin": origin}
        copy = (
            context.database.first_row(select(robots_files).filter_by(**key)) if context else None
        )
        stored = (copy and copy.body) or b""
        # A run that an admin starts reads the file again, as it may just have been changed.
        scheduled = context and context.lease.job.argument.get("scheduled")
        if scheduled and copy and not self._is_stale(copy.read_at):
            self._read_at[origin] = copy.read_at
            return parse_robots(stored)
        if context:
            self._read_at[origin] = context.database.now()
        try:
            body = self._download(f"{origin}/robots.txt")
        except RefusedError:
            body = b""
        except DocumentError as error:
            status = error.status if isinstance(error, StatusError) else None
            if status is None or status >= 500:
                return parse_robots(stored) if copy else error
            if status in (408, 429):  # These do not say that the file is gone.
                return parse_robots(stored)
            body = b""
        if context:
            row = {"body": body or None, "read_at": context.database.now(), **key}
            with context.writing() as connection:
                connection.execute(robots_files.delete().filter_by(**key))
                connection.execute(robots_files.insert(), row)
        return parse_robots(body)
