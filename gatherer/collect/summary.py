"""Puts a crawl into words."""

from collections.abc import Iterator

from gatherer.collect.crawler import Crawler
from gatherer.collect.faults import Skip
from gatherer.collect.urls import looks_like_feed
from gatherer.store.documents import Fetch, Role

_REASONS = {
    Skip.SCOPE: "outside the crawl's scope",
    Skip.PATTERN: "ruled out by the crawl's patterns",
    Skip.ROBOTS: "forbidden by robots.txt",
    Skip.NOFOLLOW: "marked nofollow",
    Skip.DEPTH: "past the depth limit",
    Skip.LIMIT: "past the page limit",
    Skip.TRAP: "on a path that seems endless",
}


def no_xml(crawler: Crawler, html_start: str | None) -> str:
    """What a crawl that found no XML did find. `html_start` says that it began at a page."""
    pages = crawler.pages
    start = html_start.rstrip(".") if html_start else "this is a sitemap or robots.txt"
    html = sum(page.role is Role.PAGE for page in pages.values())
    found = f" in {_counted(html, 'HTML page')}" if html > bool(html_start) else ""
    cause = f"{start}, and the crawl from it found no XML{found}."
    skipped = [(a, reason) for reason in _REASONS for a in _skipped(crawler, reason)]
    clues = [
        *(f"{a} is {_REASONS[reason]}." for a, reason in skipped if is_likely_feed(a)),
        *(f"{a} is gone." for a, page in pages.items() if page.gone and is_likely_feed(a)),
        *(page.fault for page in pages.values() if page.fault),
        *(f"{a} is {_REASONS[why]}." for a, why in skipped if why is not Skip.SCOPE),
    ]
    return " ".join([cause, *clues[:1]])


def is_likely_feed(address: str) -> bool:
    """Whether an address that could not be read was probably XML data."""
    return looks_like_feed(address) and "sitemap" not in address.lower()


def _skipped(crawler: Crawler, reason: Skip) -> list[str]:
    if reason is Skip.LIMIT:
        return [entry.address for entry in crawler.unreached()]
    visited = (address for address, page in crawler.pages.items() if page.skipped is reason)
    return [*crawler.passed_over[reason], *visited]


def crawl_warnings(crawler: Crawler, most_pages: int) -> Iterator[str]:
    """What may have kept a crawl from the whole site."""
    if unreached := crawler.unreached():
        yield (
            f"the crawl stopped at its limit of {_counted(most_pages, 'page')}"
            f", with at least {len(unreached):,} more to go. Known documents among them are kept."
        )
    following = set(crawler.next_of.values())
    for reason in (Skip.SCOPE, Skip.ROBOTS):
        for address in following.intersection(_skipped(crawler, reason)):
            yield f"{address}: this next page of a feed is {_REASONS[reason]}, so it was not read."


def crawl_notes(crawler: Crawler, previous: dict[str, Fetch], repeats: list[str]) -> Iterator[str]:
    """What a crawl read, and what it left alone."""
    pages = crawler.pages
    roles = [page.role for page in pages.values() if page.fetch and not page.rested]
    if len(pages) > 1 and roles:
        nouns = {Role.DATA: "XML document", Role.PAGE: "HTML page", Role.INDEX: "sitemap"}
        counts = [
            _counted(roles.count(role), noun) for role, noun in nouns.items() if role in roles
        ]
        yield f"The crawl read {', '.join(counts)}."
    if rested := sum(page.rested and bool(page.fetch) for page in pages.values()):
        yield f"Not due yet, and left as stored: {_counted(rested, 'document')}."
    groups = {
        "Loaded once, as another address gives the same content": repeats,
        "Broken links": [a for a, page in pages.items() if page.gone and a not in previous],
        "Left out, being outside the crawl now": [a for a, why in crawler.dropped.items() if why],
    }
    for reason, words in _REASONS.items():
        addresses = _skipped(crawler, reason) if reason is not Skip.LIMIT else []
        if reason is Skip.SCOPE:  # Most pages link to other sites.
            addresses = list(filter(looks_like_feed, addresses))
        groups[f"Not fetched, being {words}"] = addresses
    for what, addresses in groups.items():
        if addresses:
            yield f"{what}: {addresses[0]}{' and others' if addresses[1:] else ''}."


def _counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
