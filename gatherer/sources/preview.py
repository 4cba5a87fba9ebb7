"""Reads the first documents of a source for a preview, with a short crawl that stores nothing."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from dtd import limits
from dtd.errors import DocumentError
from dtd.reading.documents import Document
from gatherer.config.site_settings import Mode, SiteSettings
from gatherer.config.url_templates import names_in
from gatherer.errors import InvalidError
from gatherer.fetch import errors
from gatherer.fetch.client import Client
from gatherer.fetch.errors import SkipReason
from gatherer.sources.collector import is_named_as_feed
from gatherer.sources.crawl.crawler import Crawler
from gatherer.sources.crawl.feed_pages import FeedPages
from gatherer.sources.crawl.frontier import FrontierEntry
from gatherer.sources.crawl.result import no_xml_cause
from gatherer.sources.crawl.visits import VisitResult
from gatherer.sources.platforms.recognition import sample_api
from gatherer.sources.preview_visitor import PreviewedPage, PreviewVisitor, read_limit
from gatherer.sources.samples import excerpt_of
from gatherer.store.database import Database
from gatherer.store.documents.fetches import (
    DocumentRole,
    FetchedDocument,
    blob_size,
    lazy_document,
)
from gatherer.store.site_sources import SiteSource, SourceKind
from gatherer.store.sites import mask_settings
from mapper.convert.detection import detect_format
from mapper.convert.formats import Format
from mapper.convert.text_format import is_pdf_or_image
from mapper.html.links import url_key

_SKIPPED_PER_REASON = 10
_MAX_PRODUCT_PAGES = 4
_MAX_FEED_BYTES = 4 * limits.MIB
_ONLY_THE_START = "The preview read only the start of a large document."


@dataclass(frozen=True)
class SourceSample:
    """The start of what a run would collect."""

    url: str
    pages: list[PreviewedPage]
    """Those that were visited, the start first, and then some of those that were skipped."""
    documents: list[tuple[Document, DocumentRole]] = field(default_factory=list)
    is_crawl: bool = False
    stopped_early: str | None = None
    """Why the sample has less than a run would find."""
    fault: str | None = None
    """Why a run would fail."""
    no_feed: str | None = None
    """For a crawl that gave only pages: why a run would fail if they hold nothing."""
    platform: str | None = None
    """The shop platform whose API a run would read."""
    unread: frozenset[str] = frozenset()
    """The `url_key` of each address that a run would go on to."""


def sample_source(
    database: Database, source: SiteSource, settings: SiteSettings, seconds: float, max_pages: int
) -> SourceSample:
    """Read a source until it, the pages or the time run out. Its failure is part of the result."""
    if source.upload_id is not None:
        fetch = FetchedDocument(
            source.address, source.upload_id, blob_size(database, source.upload_id)
        )
        return _sample_file(lazy_document(database, fetch, settings.encoding))
    if source.kind is SourceKind.PATH:
        if not Path(source.address).is_file():
            raise InvalidError("source", "A preview reads one file, not a folder or a pattern.")
        file = Document.from_file(Path(source.address))
        return _sample_file(replace(file, encoding=settings.encoding))
    if source.is_file_server:
        return _sample_server(database, source, settings, seconds, max_pages)
    if names := names_in(str(source)):
        advice = "Add the site, and try it under Steps to reach pages or with `gatherer agent run`."
        raise InvalidError("source", f"The address needs a value for {names[0]}. {advice}")
    return _sample_crawl(database, source, settings, seconds, max_pages)


def _sample_crawl(
    database: Database, source: SiteSource, settings: SiteSettings, seconds: float, max_pages: int
) -> SourceSample:
    limit = min(max_pages, settings.crawl.max_pages)
    crawl = replace(mask_settings(settings, source.keys).crawl, max_pages=limit)
    crawler = Crawler(str(source), replace(settings, crawl=crawl), {})
    visitor, stopped_early, cause = PreviewVisitor(settings, database.now()), None, None
    feeds = FeedPages(crawler, lambda address, _: visitor.documents[address])
    try:
        with Client.dry_run(database, source, settings, seconds) as client:
            visit = partial(visitor.visit, client)
            first = visit(FrontierEntry(crawler.start))
            if from_api := _sample_api(client, crawler.start, visitor):
                return from_api
            crawler.run(
                lambda entry: first if entry.is_start else visit(entry), client.cancel, feeds.follow
            )
            if crawler.unvisited() and limit < settings.crawl.max_pages:
                stopped_early = f"The preview stopped after {limit:,} pages."
                _visit_products(crawler, visitor, visit)
    except errors.OutOfTimeError:
        stopped_early = f"The preview stopped after {seconds:g} seconds."
    except (DocumentError, errors.ServerBusyError) as error:
        cause = str(error)
    visited = [page for address, page in visitor.pages.items() if address not in crawler.dropped]
    skipped = [page for page in _skipped_pages(crawler) if page.address not in visitor.pages]
    sample = _sample_of(crawler.start, visitor, visited, stopped_early, cause)
    has_feed = any(page.role is DocumentRole.DATA for page in visited)
    if not (stopped_early or cause or has_feed):
        no_feed = f"{crawler.start}: {no_xml_cause(crawler, visitor.html_start)}"
        sample = replace(sample, no_feed=no_feed)
    followed = any(page.role is DocumentRole.INDEX for page in visited)
    read = {page.address for page in visited if page.role}
    unread = {*(entry.address for entry in crawler.unvisited()), *crawler.frontier.entries} - read
    return replace(
        sample,
        pages=sample.pages + skipped,
        is_crawl=followed or len(visited) + len(skipped) > 1,
        unread=frozenset(map(url_key, unread if stopped_early else ())),
    )


def _visit_products(
    crawler: Crawler, visitor: PreviewVisitor, visit: Callable[[FrontierEntry], VisitResult]
) -> None:
    """Read the pages of a few listed products, as those may give another price than the list."""
    waiting = {url_key(entry.address): entry for entry in crawler.unvisited()}
    listed = [waiting[link] for link in visitor.product_links if link in waiting]
    for entry in listed[:_MAX_PRODUCT_PAGES]:
        visit(entry)


def _sample_api(client: Client, typed: str, visitor: PreviewVisitor) -> SourceSample | None:
    """The first products of a shop whose platform's API is open."""
    found = visitor.start and sample_api(client, typed, visitor.start)
    if not found:
        return None
    api, documents = found
    page = PreviewedPage(documents[0].name, 0, DocumentRole.DATA, 200, documents[0].size)
    return SourceSample(
        typed,
        [replace(page, share=None, format=Format.JSON)],
        [(document, DocumentRole.DATA) for document in documents],
        stopped_early="The preview read only the API's first page.",
        platform=api.name,
    )


def _sample_server(
    database: Database, source: SiteSource, settings: SiteSettings, seconds: float, limit: int
) -> SourceSample:
    """The first files on a file server. One bad file would fail a run."""
    settings = replace(settings, crawl=replace(settings.crawl, mode=Mode.NEVER))
    visitor, stopped_early, cause = PreviewVisitor(settings, database.now()), None, None
    try:
        with Client.dry_run(database, source, settings, seconds) as client:
            addresses = client.transport.list_documents().addresses
            for address in addresses[:limit]:
                visitor.visit(client, FrontierEntry(address))
        if addresses[limit:]:
            stopped_early = f"The preview stopped after {limit:,} of {len(addresses):,} files."
    except errors.OutOfTimeError:
        stopped_early = f"The preview stopped after {seconds:g} seconds."
    except DocumentError as error:
        cause = str(error)
    pages = list(visitor.pages.values())
    sample = _sample_of(str(source), visitor, pages, stopped_early, cause)
    return replace(sample, is_crawl=len(pages) > 1)


def _sample_file(whole: Document) -> SourceSample:
    data = whole.head(read_limit(whole.head(2)))
    document = Document.from_bytes(whole.name, data, encoding=whole.encoding)
    page = PreviewedPage(whole.name, 0, DocumentRole.DATA, size=whole.size)
    is_cut = len(data) < whole.size
    if is_cut and data.startswith(b"PK"):
        return SourceSample(whole.name, [replace(page, share=None)], stopped_early=_ONLY_THE_START)
    try:
        found, why_not = detect_format(document)
        page = replace(page, format=found)
        if is_pdf_or_image(data):
            raise why_not
        if page.format is Format.HTML and not is_named_as_feed(whole.name):
            page = replace(page, role=DocumentRole.PAGE, share=None if is_cut else 1)
        else:
            document, share = excerpt_of(document, len(data) / whole.size if is_cut else 1)
            page = replace(page, share=share)
    except DocumentError as error:
        return SourceSample(whole.name, [replace(page, fault=error.cause)], fault=str(error))
    documents = [(document, page.role or DocumentRole.DATA)]
    note = _ONLY_THE_START if page.partial else None
    return SourceSample(whole.name, [page], documents, stopped_early=note)


def _sample_of(
    url: str,
    visitor: PreviewVisitor,
    pages: list[PreviewedPage],
    stopped_early: str | None,
    cause: str | None,
) -> SourceSample:
    """The visited pages with their documents, and no more feeds than a preview has time for."""
    documents, shown, feed_bytes = [], [], 0
    for page in pages:
        document = visitor.excerpts.get(page.address)
        if document and page.role is DocumentRole.DATA:
            is_first, feed_bytes = not feed_bytes, feed_bytes + document.size
            if feed_bytes >= _MAX_FEED_BYTES and not is_first:
                shown.append(replace(page, share=None))
                continue
        if document and page.role:
            documents.append((document, page.role))
        shown.append(page)
    if any(page.partial for page in shown):
        stopped_early = stopped_early or _ONLY_THE_START
    return SourceSample(url, shown, documents, stopped_early=stopped_early, fault=cause)


def _skipped_pages(crawler: Crawler) -> list[PreviewedPage]:
    groups = {reason: list(found.values()) for reason, found in crawler.skipped.items()}
    groups[SkipReason.LIMIT] = crawler.unvisited()
    return [
        PreviewedPage(entry.address, entry.depth, skipped=reason)
        for reason, entries in groups.items()
        for entry in entries[:_SKIPPED_PER_REASON]
    ]
