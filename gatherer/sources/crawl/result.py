"""Turns a finished crawl into the site's documents, with its gaps, warnings and notes."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace

from dtd.wording import plural
from gatherer.config.site_settings import CrawlSettings, Mode
from gatherer.errors import GathererError
from gatherer.fetch.context import FetchContext
from gatherer.fetch.errors import SkipReason
from gatherer.fetch.urls import looks_like_data, looks_like_feed
from gatherer.sources.crawl.crawler import Crawler
from gatherer.sources.crawl.linked_files import has_flat_name
from gatherer.sources.crawl.visits import VisitResult
from gatherer.sources.result import Collected, Gap, limit_lines
from gatherer.store.documents.fetches import DocumentRole, FetchedDocument
from mapper.convert.detection import detect_format

_ENDLESS = "its next pages list nothing new and seem endless, so no more were read."
_NOUNS = {"data": "feed document", "page": "HTML page", "index": "sitemap"}
"""By the value of a `DocumentRole`."""
_SKIP_TEXTS = {
    SkipReason.SCOPE: "outside the crawl's scope",
    SkipReason.PATTERN: "ruled out by the crawl's patterns",
    SkipReason.ROBOTS: "forbidden by robots.txt",
    SkipReason.NOFOLLOW: "marked nofollow",
    SkipReason.DEPTH: "past the depth limit",
    SkipReason.LIMIT: "past the page limit",
    SkipReason.TRAP: "on a path that seems endless",
}


def crawl_result(crawler: Crawler, context: FetchContext, short_feeds: Iterable[Gap]) -> Collected:
    """The site's documents in a stable order. Raises if they would make no good run."""
    previous = {f.address: f for f in context.previous if f.role is not DocumentRole.SCHEMA}
    fetches: list[FetchedDocument] = []
    warnings, notes, stale, repeats = [], [], [], []
    loaded, failed, unread = set[int](), 0, 0
    for address in _in_order(crawler, list(previous)):
        page, last = crawler.pages.get(address, VisitResult()), previous.get(address)
        fetch = page.fetch
        if last and not (fetch or page.gone or page.skipped):
            if page.error and context.is_past_age_limit(last):
                unread += 1
                why = "Its last copy is past the age limit, and is dropped."
                warnings.append(f"{page.error} {why}")
                continue
            fetch = last
        if page.error:
            failed += 1
            unread += not page.denied
            warnings.append(page.error + (" Its last good copy is kept." if fetch else ""))
            if last and last.is_data and not context.sells_on_pages:
                stale.append(page.error)
        elif page.gone and last:
            notes.append(f"{address} is gone, and is left out.")
        if fetch and fetch.is_data and fetch.blob_id in loaded:
            repeats.append(address)
        elif fetch:
            fetches.append(fetch)
            loaded.update([fetch.blob_id] if fetch.is_data else [])
    no_xml, feed_failed = _check_for_xml(crawler, context, fetches)
    gaps = [*_gaps(crawler, context.site.settings.crawl), *short_feeds]
    causes = limit_lines([gap.cause for gap in gaps if gap.cause])
    # A feed that is short says nothing of the pages that it had last time.
    lost = {a for a, f in previous.items() if f.is_data} | context.partial
    lost -= {fetch.address for fetch in fetches}
    gaps = [replace(gap, partial=gap.partial | _pages_of_same_feed(gap, lost)) for gap in gaps]
    endless = [f"{address}: {_ENDLESS}" for address in crawler.endless_lists[:3]]
    return Collected(
        fetches,
        warnings=[*causes, *endless, *limit_lines(warnings)],
        notes=[*_notes(crawler, previous, repeats), *limit_lines(notes)],
        stale=limit_lines(stale),
        failed=failed,
        gaps=[] if context.site.settings.crawl.mode is Mode.NEVER else gaps,
        unread=unread,
        unlinked={address for address, e in crawler.frontier.entries.items() if not e.linked},
        spared={address for address, page in crawler.pages.items() if page.spared},
        no_xml=no_xml,
        feed_failed=feed_failed,
    )


def _pages_of_same_feed(gap: Gap, addresses: set[str]) -> set[str]:
    """The addresses that are, or were, other pages of a gap's feed."""
    paths = {_path_shape(address) for address in gap.partial if gap.in_feed}
    return {address for address in addresses if _path_shape(address) in paths} if paths else set()


def _path_shape(address: str) -> str:
    return re.sub(r"[0-9]+", "", re.split("[?#]", address)[0])


def _in_order(crawler: Crawler, previous: list[str]) -> Iterator[str]:
    """An order that depends neither on timing nor on the order of links.

    The start, the linked addresses by name with each feed's pages in turn, and then the others.
    """
    entries = crawler.frontier.entries
    linked = sorted((address for address, e in entries.items() if e.linked), key=_natural_key)
    later_pages = set(crawler.next_of.values())
    done = set()
    for first in (crawler.start, *(a for a in linked if a not in later_pages), *linked):
        address: str | None = first
        while address and address in entries and address not in done:
            done.add(address)
            yield address
            address = crawler.next_of.get(address)
    for address in (*previous, *entries):
        if address in entries and address not in done:
            done.add(address)
            yield address


def _natural_key(address: str) -> tuple[str, str]:
    return re.sub(r"[0-9]+", lambda digits: digits[0].zfill(20), address), address


def _check_for_xml(
    crawler: Crawler, context: FetchContext, fetches: list[FetchedDocument]
) -> tuple[str | None, bool]:
    """`Collected.no_xml` and `feed_failed`. Raises if there are no usable pages either."""
    pages, cause = crawler.pages, None
    if any(page.fetch and page.is_data for page in pages.values()):
        return None, False
    errors = [
        page.error
        for address, page in pages.items()
        if page.error and (page.is_data or _is_likely_feed(address))
    ]
    if errors:
        others = f" All {len(errors):,} XML documents failed." if errors[1:] else ""
        cause = errors[0] + (others or " It is the only XML that the crawl found.")
    elif not any(fetch.is_data for fetch in fetches):
        page = fetches[0].role is DocumentRole.PAGE
        what = detect_format(context.copies.document(fetches[0])).error.cause if page else None
        cause = f"{crawler.start}: {no_xml_cause(crawler, what)}"
    had_feeds = not context.sells_on_pages and any(f.is_data for f in context.previous)
    if cause and (had_feeds or not any(fetch.is_page for fetch in fetches)):
        raise GathererError(cause)
    return cause, bool(errors)


def no_xml_cause(crawler: Crawler, html_start: str | None) -> str:
    """The error for a crawl that found no feed. `html_start` describes an HTML start page."""
    pages = crawler.pages
    start = html_start.rstrip(".") if html_start else "this is a sitemap or robots.txt"
    html = sum(page.is_page for page in pages.values())
    found = f" in {plural(html, 'HTML page')}" if html > bool(html_start) else ""
    cause = f"{start}, and the crawl from it found no feed{found}."
    skipped = [(a, reason) for reason in _SKIP_TEXTS for a in _skipped_for(crawler, reason)]
    clues = [
        *(f"{a} is {_SKIP_TEXTS[reason]}." for a, reason in skipped if _is_likely_feed(a)),
        *(f"{a} is gone." for a, page in pages.items() if page.gone and _is_likely_feed(a)),
        *(page.error for page in pages.values() if page.error),
        *(f"{a} is {_SKIP_TEXTS[skip]}." for a, skip in skipped if skip is not SkipReason.SCOPE),
    ]
    return " ".join([cause, *clues[:1]])


def _is_likely_feed(address: str) -> bool:
    return (looks_like_feed(address) or has_flat_name(address)) and "sitemap" not in address.lower()


def _skipped_for(crawler: Crawler, reason: SkipReason) -> list[str]:
    if reason is SkipReason.LIMIT:
        return [entry.address for entry in crawler.unvisited()]
    visited = (address for address, page in crawler.pages.items() if page.skipped is reason)
    return [*crawler.skipped[reason], *visited]


def _notes(
    crawler: Crawler, previous: dict[str, FetchedDocument], repeats: list[str]
) -> Iterator[str]:
    pages = crawler.pages
    roles = [str(p.role) for p in pages.values() if p.fetch and not (p.not_due or p.spared)]
    if len(pages) > 1 and roles:
        counts = [plural(roles.count(r), noun) for r, noun in _NOUNS.items() if r in roles]
        yield f"The crawl read {', '.join(counts)}."
    if not_due := sum(page.not_due and bool(page.fetch) for page in pages.values()):
        yield f"Not due yet, and left as stored: {plural(not_due, 'document')}."
    if spared := sum(page.spared for page in pages.values()):
        yield f"Unchanged on the listings, and so spared: {plural(spared, 'product page')}."
    groups = {
        "Loaded once, as another address gives the same content": repeats,
        "Broken links": [a for a, page in pages.items() if page.gone and a not in previous],
        "Left out, being outside the crawl now": [a for a, skip in crawler.dropped.items() if skip],
    }
    for reason, words in _SKIP_TEXTS.items():
        addresses = _skipped_for(crawler, reason) if reason is not SkipReason.LIMIT else []
        if reason is SkipReason.SCOPE:  # Most pages link to other sites.
            addresses = list(filter(looks_like_feed, addresses))
        groups[f"Not fetched, being {words}"] = addresses
    files = _skipped_for(crawler, SkipReason.TYPE)
    groups["Passed over, being neither a feed nor a page to read"] = [
        address for address in files if address in pages or looks_like_data(address)
    ]
    for what, addresses in groups.items():
        if addresses:
            yield f"{what}: {addresses[0]}{' and others' if addresses[1:] else ''}."


def _gaps(crawler: Crawler, crawl: CrawlSettings) -> Iterator[Gap]:
    """The limits that cut a crawl short, and the lists and feeds that were not read to the end."""
    if unvisited := crawler.unvisited():
        yield Gap(
            f"the crawl stopped at its limit of {plural(crawl.max_pages, 'page')}, with at least "
            f"{len(unvisited):,} more to go. Known documents among them are kept. "
            "Raise the site's page limit (--max-pages) to read them."
        )
    if deep := _skipped_for(crawler, SkipReason.DEPTH):
        yield Gap(
            f"the crawl stopped at its depth limit of {plural(crawl.max_depth, 'link')}, before "
            f"{deep[0]}{' and others' if deep[1:] else ''}. "
            "Raise the site's depth limit (--max-depth) to read on."
        )
    if cut := crawler.guesses.cut_lists(crawler.pages, crawler.start):
        yield Gap(
            f"{cut[0]}{' and others' if cut[1:] else ''}: its embedded state says that the list "
            "goes on, and no usual address gives the next page. To page through it in a browser, "
            "set --render always.",
            frozenset(cut),
        )
    yield from _incomplete_series(crawler, crawler.next_of, "feed")
    yield from _incomplete_series(crawler, crawler.next_in_list, "list")


def _incomplete_series(crawler: Crawler, next_of: Mapping[str, str], noun: str) -> Iterator[Gap]:
    """Products move between a series' pages, so a missing one may be on an unread page."""
    skips = {address: skip for skip in SkipReason for address in _skipped_for(crawler, skip)}
    forbidden = {SkipReason.ROBOTS, SkipReason.NOFOLLOW}
    if noun == "feed":
        forbidden.add(SkipReason.SCOPE)
    for series in _connected_series(next_of):
        unread, cause = False, None
        for address in series:
            page, skip = crawler.pages.get(address), skips.get(address)
            if skip is SkipReason.TYPE and page and not cause:
                unread, cause = True, f"{address}: this next page of a {noun} could not be read."
            if skip in forbidden and not cause:
                unread = True
                reason = _SKIP_TEXTS[skip]
                cause = f"{address}: this next page of a {noun} is {reason}, so it was not read."
            unread |= skip is SkipReason.LIMIT or bool(page and (page.error or page.not_due))
        if unread:
            pages = crawler.pages
            lost = {a for a in series if a in pages and pages[a].gone}
            yield Gap(cause, frozenset(series) - lost, in_feed=noun == "feed")


def _connected_series(next_of: Mapping[str, str]) -> list[list[str]]:
    """The groups of addresses that next links connect, each sorted by name."""
    series_of: dict[str, list[str]] = {}
    for pair in next_of.items():
        one, other = sorted((series_of.setdefault(each, [each]) for each in pair), key=len)
        if one is not other:
            other += one
            series_of.update(dict.fromkeys(one, other))
    return sorted(map(sorted, {id(series): series for series in series_of.values()}.values()))
