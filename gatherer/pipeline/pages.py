"""Reads a run's HTML pages: their products as XML records, and the pages that give tables."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

from dtd.reading.documents import Document
from gatherer.errors import GathererError
from gatherer.fetch.transports import transport_for
from gatherer.pipeline.context import StepContext
from gatherer.pipeline.feed_coverage import PageRecords, page_documents, records_beside_feeds
from gatherer.sources.crawl.classify import page_of
from gatherer.sources.crawl.frontier import CrawlScope
from gatherer.sources.crawl.kept_readings import KeptReading
from gatherer.sources.crawl.links import page_links
from gatherer.sources.crawl.outlines import corrected_outline, outline_of
from gatherer.sources.result import Collected, Gap, limit_lines
from gatherer.store.digests import text_digest
from gatherer.store.documents.fetches import DocumentRole, FetchedDocument
from gatherer.store.fetching.links import LinkKind
from gatherer.store.run_reports import NOTHING_FOUND
from mapper.html.javascript_shells import is_shell, shell_error
from mapper.html.page import Page
from mapper.html.text import leading_text
from mapper.shops.error_pages import is_error_page, is_not_found, is_server_message
from mapper.shops.site.outline import PageOutline
from mapper.shops.site.price_check import PageAge, PageProducts
from mapper.shops.site.products import site_products
from mapper.shops.site.rereading import Correction
from mapper.tables.html_tables import page_tables

if TYPE_CHECKING:
    from gatherer.store.extractors import SavedExtractor

_MIN_TEXT_LENGTH = 200
_MIN_ELEMENTS = 6
_FEED_ADDRESS = re.compile(
    r"(?i)[/=_.-](?:feeds?|rss|atom|xml|yml|export)(?:\.php|\.aspx?)?/?(?:$|[?&])"
)


def with_page_records(run: StepContext, collected: Collected) -> tuple[Collected, bool]:
    """Add as XML documents the pages' products that no feed has.

    Also returns whether the site switches between feeds and pages as its source of products.
    """
    run = replace(run, sells_on_pages=True) if collected.replaces_api else run
    feeds = [fetch for fetch in collected.fetches if fetch.role is DocumentRole.DATA]
    pages = {fetch.address: fetch for fetch in _included(run, collected.fetches)}
    disagreements: list[str] = []
    shown = _shop_products(run, pages, disagreements)
    if run.extractor:
        records = PageRecords(DocumentRole.RECORDS, _extracted(run, run.extractor, pages))
    elif feeds:
        records = records_beside_feeds(run, feeds, shown)
    else:
        records = PageRecords(DocumentRole.RECORDS, page_documents(shown))
    made, notes = [], [records.note] if records.note else []
    for document in records.documents:
        blob = run.copies.keep(b"".join(document.chunks()), address=document.name, derived=True)
        at = pages[document.name].confirmed_at
        made.append(FetchedDocument(document.name, *blob, confirmed_at=at, role=records.role))
    if records.role is DocumentRole.RECORDS:
        notes += limit_lines(disagreements)
    if not (feeds or made or _check_for_content(run, collected)):
        advice = "Teach an extractor by example."
        advice = "The extractor matched no page." if run.extractor else advice
        notes.append(f"{NOTHING_FOUND} {advice}")
    collected = replace(
        collected,
        fetches=collected.fetches + made,
        notes=collected.notes + notes,
        warnings=[*collected.warnings, *records.omissions],
        gaps=[*collected.gaps, *map(Gap, records.omissions)],
    )
    return collected, records.switches_kind or collected.replaces_api


def watched_pages(run: StepContext, fetches: list[FetchedDocument]) -> Iterator[Page]:
    """The pages to take tables from: the start page and its frames, or all included pages."""
    pages = {fetch.address: fetch for fetch in fetches if fetch.role is DocumentRole.PAGE}
    start = str(run.site.source)
    settings, is_crawled = run.site.settings, transport_for(run.site.source).follows_links
    if settings.crawl.include or settings.agent or not is_crawled or start not in pages:
        yield from _parse_pages(run, _included(run, fetches), "Reading tables")
        return
    waiting = [pages.pop(start)]
    while waiting:
        yield (page := page_of(run.copies.document(waiting.pop(0))))
        links = page_links(page, page.final_url or page.name)
        frames = (link for link in links if link.kind is LinkKind.FRAME)
        waiting += [pages.pop(link.target) for link in frames if link.target in pages]


def _included(run: StepContext, fetches: list[FetchedDocument]) -> list[FetchedDocument]:
    scope = CrawlScope(run.site.settings.crawl)
    is_crawled = transport_for(run.site.source).follows_links
    pages = (fetch for fetch in fetches if fetch.role is DocumentRole.PAGE)
    return [fetch for fetch in pages if not is_crawled or scope.includes(fetch.address)]


def _parse_pages(run: StepContext, fetches: list[FetchedDocument], action: str) -> Iterator[Page]:
    progress = run.progress(action, fetches)
    for fetch in fetches:
        yield page_of(run.copies.document(fetch))
        progress(fetch.size)


def _shop_products(
    run: StepContext, fetches: dict[str, FetchedDocument], notes: list[str]
) -> Iterator[PageProducts]:
    """Each product of the pages once. Where pages disagree on a price, `notes` is added to."""

    actions = iter(["Reading pages", "Applying the site's templates"])
    by_name: dict[str, FetchedDocument] = {}

    def outlines() -> Iterator[PageOutline]:
        progress = run.progress(next(actions), list(fetches.values()))
        for fetch in fetches.values():
            if outline := outline_of(run, fetch):
                by_name[outline.name] = fetch
                yield outline
            progress(fetch.size)

    def correct(pages: Iterator[tuple[PageOutline, Correction | None]]) -> Iterator[PageOutline]:
        for page, how in pages:
            yield corrected_outline(run, by_name[page.name], page, how) if how else page

    started = (run.fetched_by or run).started_at
    ages = {
        address: PageAge(
            at if (at := each.confirmed_at) and at < started else None, each.downloaded_at
        )
        for address, each in fetches.items()
    }
    for page in site_products(outlines, correct, ages):
        notes += page.notes
        yield page


def _extracted(
    run: StepContext, saved: "SavedExtractor", fetches: dict[str, FetchedDocument]
) -> Iterable[Document]:
    from mapper.extractors.runner import extracted_document

    def name_and_records(page: Page) -> list[str]:
        found = None if is_not_found(page) else extracted_document(saved.extractor, page, page.name)
        return [found.name, b"".join(found.chunks()).decode()] if found else []

    progress, rules = run.progress("Reading pages", list(fetches.values())), text_digest(saved.text)
    for fetch in fetches.values():
        if found := KeptReading(run, "extracted", fetch, rules).value(name_and_records):
            yield Document.from_bytes(found[0], found[1].encode())
        progress(fetch.size)


def _check_for_content(run: StepContext, collected: Collected) -> bool:
    """Raise unless some page has a table or text to read. Returns whether one has a table."""
    pages = [fetch for fetch in collected.fetches if fetch.role is DocumentRole.PAGE]
    progress, has_text = run.progress("Checking pages", pages), False
    for fetch in pages:
        found = KeptReading(run, "content", fetch).value(_kinds_of_content)
        if "table" in found and not collected.feed_failed:
            return True
        has_text |= "text" in found or ("short text" in found and not run.site.product_count)
        progress(fetch.size)
    if has_text and not collected.feed_failed:
        return False
    first = page_of(run.copies.document(pages[0])) if pages else None
    if first and is_shell(first) and not has_text:
        raise GathererError(collected.warnings[0]) if collected.warnings else shell_error(first)
    nearly_empty = f"{first and first.name}: this is an HTML page with next to nothing on it."
    raise GathererError(collected.no_xml or nearly_empty)


def _kinds_of_content(page: Page) -> list[str]:
    if is_shell(page):
        return []
    text = ["text"] if _has_content(page) else ["short text"] if _is_short_text(page) else []
    return ["table", *text] if page_tables(page).tables else text


def _is_short_text(page: Page) -> bool:
    """Whether a short page is real content, and not a notice in place of a feed or a page."""
    body = page.tree.body
    link_text = "".join(each.text() for each in page.tree.css("a"))
    words = re.findall(r"\w", leading_text(body, _MIN_TEXT_LENGTH, with_hidden=True))
    if len(words) <= len(re.findall(r"\w", link_text)) or _FEED_ADDRESS.search(page.url or ""):
        return False
    return not (is_error_page(page) or is_server_message(page))


def _has_content(page: Page) -> bool:
    """Whether a page has more than a server's message: some length, or many elements."""
    body = page.tree.body
    if body is None:
        return False
    parts = body.css("p, li, td, dd, div, span, h2, h3, h4")
    return len(parts) >= _MIN_ELEMENTS or len(body.text(strip=True)) >= _MIN_TEXT_LENGTH
