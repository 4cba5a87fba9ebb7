"""The documents that a run collected, and the parts of the site that it did not read."""

from collections.abc import Set
from dataclasses import dataclass, field

from gatherer.store.documents.fetches import FetchedDocument

MAX_REPORT_LINES = 50


@dataclass(frozen=True)
class Gap:
    """A part of a site that a run did not read."""

    cause: str | None
    """What to tell the admin. None if nothing is wrong, or if a warning already says it."""
    partial: frozenset[str] = frozenset()
    """The documents whose missing products may have moved into that part."""
    in_feed: bool = False


@dataclass(frozen=True)
class Collected:
    """A site's current documents."""

    fetches: list[FetchedDocument]
    """All of them. A page that failed has its copy from the last good run."""
    warnings: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    stale: list[str] = field(default_factory=list)
    """The errors of the XML documents whose old copies were kept."""
    failed: int = 0
    gaps: list[Gap] = field(default_factory=list)
    unread: int = 0
    """How many of the failed pages may hold the site's data, unlike those behind a login."""
    unlinked: Set[str] = frozenset()
    """The known documents that the site has stopped linking to."""
    spared: Set[str] = frozenset()
    """The product pages that were not fetched, because a listing confirms their products."""
    dead_ends: list[str] = field(default_factory=list)
    """The pages on which an agent's step finds nothing, though no known document is lost by it."""
    confirmations: dict[str, dict[str, str]] | None = None
    """From another Gatherer: when it last confirmed its offers."""
    no_xml: str | None = None
    """For a crawl that gave only HTML: what it found in place of XML."""
    feed_failed: bool = False
    """Whether `no_xml` is because a likely feed could not be read."""
    replaces_api: bool = False
    """Whether this is a crawl of a shop whose products came from its platform's API."""


def limit_lines(lines: list[str]) -> list[str]:
    """The first lines about single pages, and one more that counts the rest."""
    more = len(lines) - MAX_REPORT_LINES
    return lines[:MAX_REPORT_LINES] + [f"and {more:,} more pages like these"] * (more > 0)
