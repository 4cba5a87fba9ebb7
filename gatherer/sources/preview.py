"""Previews what a URL would yield, with a short crawl that stores nothing."""

from dataclasses import dataclass, field, replace
from functools import partial
from itertools import islice

from dtd import limits
from dtd.errors import DocumentError
from dtd.reading.documents import Document
from gatherer.config.site_settings import Mode, SiteSettings
from gatherer.config.url_templates import names_in
from gatherer.errors import InvalidError
from gatherer.fetch import errors
from gatherer.fetch.client import Client
from gatherer.fetch.errors import SkippedError, SkipReason, StatusError
from gatherer.fetch.request import FetchRequest
from gatherer.sources.crawl.classify import (
    DocumentClassifier,
    html_page,
    is_standalone_page,
    page_of,
)
from gatherer.sources.crawl.crawler import Crawler
from gatherer.sources.crawl.feed_pages import FeedPages
from gatherer.sources.crawl.frontier import FrontierEntry
from gatherer.sources.crawl.rendering import PageRenderer
from gatherer.sources.crawl.result import no_xml_cause
from gatherer.sources.crawl.visitor import with_masked_links
from gatherer.sources.crawl.visits import VisitResult, failure_of
from gatherer.sources.platforms.recognition import sample_api
from gatherer.sources.platforms.shop_api import ShopResponse
from gatherer.sources.samples import leading_xml, suggested_feed
from gatherer.store.database import Database
from gatherer.store.documents.fetches import DocumentRole
from gatherer.store.site_sources import SiteSource, url_source
from gatherer.store.sites import mask_settings
from mapper.convert.conversion import to_xml
from mapper.convert.detection import detect_format
from mapper.convert.formats import Format
from mapper.convert.products import current_products
from mapper.products.product import Product
from mapper.questions import Question
from mapper.shops.product import with_keys
from mapper.shops.records import outline_records, products_document
from mapper.shops.site.outline import PageOutline, read_outline
from mapper.tables.html_tables import page_tables

_MAX_BYTES = 4 * limits.MIB
_MAX_ZIP_BYTES = 32 * limits.MIB
"""A zip archive can be read only from its end."""

_SKIPPED_PER_REASON = 10
_MAX_SAMPLES = 3
_MAX_LIST_STEPS = 2


@dataclass(frozen=True)
class PreviewedPage:
    """One address that the preview visited or skipped."""

    address: str
    depth: int
    role: DocumentRole | None = None
    status: int | None = None
    size: int | None = None
    skipped: SkipReason | None = None
    fault: str | None = None
    products: int | None = None
    tables: int | None = None
    """How many data tables a page with no products has."""
    samples: list[Product] = field(default_factory=list)
    questions: list[Question] = field(default_factory=list)
    partial: bool = False
    """Whether only the start was read, so that size and products are lower bounds."""
    format: Format | None = None


@dataclass(frozen=True)
class SourcePreview:
    """What gathering a URL would find."""

    url: str
    is_crawl: bool
    pages: list[PreviewedPage]
    """Those that were visited, the start first, and then some of those that were skipped."""
    stopped_early: str | None = None
    """Why the preview shows less than a run would find."""
    fault: str | None = None
    """Why a run would fail."""
    platform: str | None = None
    """The shop platform whose API a run would read."""
    shop: PreviewedPage | None = None
    """The HTML pages as a whole, with each of their products once."""

    @property
    def _sources(self) -> list[PreviewedPage]:
        feeds = [page for page in self.pages if page.role is not DocumentRole.PAGE]
        return [*feeds, self.shop] if self.shop else self.pages

    @property
    def products(self) -> int:
        return sum(page.products or 0 for page in self._sources)

    @property
    def samples(self) -> list[Product]:
        return [product for page in self._sources for product in page.samples][:5]

    @property
    def questions(self) -> list[Question]:
        return list({q.key: q for page in self._sources for q in page.questions}.values())


def preview_source(
    database: Database, url: str, settings: SiteSettings, seconds: float = 20, max_pages: int = 30
) -> SourcePreview:
    """Crawl from a URL until the site, the pages or the time run out.

    Raises InvalidError for a bad URL. A server's failure is part of the result.
    """
    source = url_source(url)
    if source.is_file_server:
        return _preview_files(database, source, settings, seconds, max_pages)
    if names := names_in(str(source)):
        advice = "Add the site, and try it in its Agent tab or with `gatherer agent run`."
        raise InvalidError("source", f"The address needs a value for {names[0]}. {advice}")
    limit = min(max_pages, settings.crawl.max_pages)
    crawl = replace(mask_settings(settings, source.keys).crawl, max_pages=limit)
    crawler = Crawler(str(source), replace(settings, crawl=crawl), {})
    visitor, stopped_early, cause = _PreviewVisitor(database, settings), None, None
    feeds = FeedPages(crawler, lambda address, _: visitor.documents[address])
    try:
        with Client.dry_run(database, source, settings, seconds) as client:
            visit = partial(visitor.visit, client)
            first = visit(FrontierEntry(crawler.start))
            if from_api := visitor.preview_api(client, crawler.start):
                return from_api
            crawler.run(
                lambda entry: first if entry.is_start else visit(entry), client.cancel, feeds.follow
            )
    except errors.OutOfTimeError:
        stopped_early = f"The preview stopped after {seconds:g} seconds."
    except (DocumentError, errors.ServerBusyError) as error:
        cause = str(error)
    visited = [page for address, page in visitor.pages.items() if address not in crawler.dropped]
    skipped = _skipped_pages(crawler)
    if not stopped_early and crawler.unvisited() and limit < settings.crawl.max_pages:
        stopped_early = f"The preview stopped after {limit:,} pages."
    has_data = any(p.role is DocumentRole.DATA or p.products or p.tables for p in visited)
    if not (stopped_early or cause or has_data):
        cause = f"{crawler.start}: {no_xml_cause(crawler, visitor.html_start)}"
    if not stopped_early and any(page.partial for page in visited):
        stopped_early = "The preview read only the start of a large document."
    followed = any(page.role is DocumentRole.INDEX for page in visited)
    is_crawl = followed or len(visited) + len(skipped) > 1
    shop = visitor.shop(visited)
    return SourcePreview(
        crawler.start, is_crawl, visited + skipped, stopped_early, cause, shop=shop
    )


def _preview_files(
    database: Database, source: SiteSource, settings: SiteSettings, seconds: float, limit: int
) -> SourcePreview:
    """Preview the first files on a file server. One bad file would fail a run."""
    settings = replace(settings, crawl=replace(settings.crawl, mode=Mode.NEVER))
    visitor, stopped_early, cause = _PreviewVisitor(database, settings), None, None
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
    if not stopped_early and any(page.partial for page in pages):
        stopped_early = "The preview read only the start of a large document."
    shop = visitor.shop(pages)
    return SourcePreview(str(source), len(pages) > 1, pages, stopped_early, cause, shop=shop)


class _PreviewVisitor:
    """Visits pages without storing them, and notes what each holds."""

    def __init__(self, database: Database, settings: SiteSettings) -> None:
        self._database, self._settings = database, settings
        self._seen_digests: set[str | None] = set()
        self.pages: dict[str, PreviewedPage] = {}
        self.documents: dict[str, Document] = {}
        """The start, and each feed as far as it was read."""
        self._outlines: dict[str, tuple[PageOutline, Document]] = {}
        self._start: ShopResponse | None = None
        self.html_start: str | None = None
        """A description of the start page, if that is HTML."""

    def visit(self, client: Client, entry: FrontierEntry) -> VisitResult:
        try:
            return with_masked_links(self._fetch(client, entry), client.http.keyring)
        except DocumentError as error:
            page = self.pages.get(entry.address, PreviewedPage(entry.address, entry.depth))
            status = error.status if isinstance(error, StatusError) else page.status
            skipped = error.reason if isinstance(error, SkippedError) else None
            cause = None if skipped else error.cause
            self.pages[entry.address] = replace(page, status=status, skipped=skipped, fault=cause)
            if entry.is_start:
                raise
            return VisitResult(
                error=cause and str(error), skipped=skipped, failure=failure_of(error)
            )

    def preview_api(self, client: Client, typed: str) -> SourcePreview | None:
        """The first products of a shop whose platform's API is open."""
        sample = self._start and sample_api(client, typed, self._start)
        if not sample:
            return None
        api, documents = sample
        page = PreviewedPage(api.address, 0, DocumentRole.DATA, 200, documents[0].size)
        page = replace(page, partial=True, format=Format.JSON)
        page = self._with_products(page, *to_xml(documents))
        note = "The preview read only the API's first page."
        return SourcePreview(typed, False, [page], note, platform=api.name)

    def shop(self, pages: list[PreviewedPage]) -> PreviewedPage | None:
        """What a run would make of the HTML pages together, if there are several."""
        read = [self._outlines[page.address] for page in pages if page.address in self._outlines]
        if len(read) < 2:
            return None
        records = outline_records(
            (outline for outline, _ in read),
            lambda wanted: (page_of(html) for outline, html in read if outline.name in wanted),
            self._database.now(),
        )
        whole, documents = PreviewedPage(pages[0].address, 0), list(records)
        return self._with_products(whole, *documents) if documents else whole

    def _fetch(self, client: Client, entry: FrontierEntry) -> VisitResult:
        address, settings = entry.address, self._settings
        classifier = DocumentClassifier(entry, settings.crawl.mode, client.cancel)

        def screen(head: bytes) -> int:
            classifier.screen(head)
            return _limit_for(head)

        download, document = client.read(
            FetchRequest(entry.url or address, truncate=True, screen=screen)
        )
        document, data = replace(document, name=address), document.head(document.size)
        if entry.is_start:
            self._start = ShopResponse(download.hints.base, document, download.headers)
        truncated = len(data) == _limit_for(data)
        renderer = PageRenderer(client, _MAX_LIST_STEPS)
        parsed = html_page(document)
        if rendered := parsed and renderer.rendered(download, parsed, starts_crawl=entry.is_start):
            download, data = rendered
            document = Document.from_bytes(address, data, download.charset)
        incomplete = renderer.incomplete.get(download.address)
        page = PreviewedPage(address, entry.depth, None, download.status, len(data))
        page = self.pages[address] = replace(
            page, partial=truncated or bool(rendered and incomplete)
        )
        detection = detect_format(document)
        if truncated and data.startswith(b"PK"):
            self.documents[address] = document
            self.pages[address] = replace(page, role=DocumentRole.DATA)
            return VisitResult(DocumentRole.DATA, download.hints)
        if truncated and (detection.format.has_records or detection.format is Format.SITEMAP):
            document, _ = leading_xml(document, truncated=True)
        role, links = classifier.classify(document, download.hints, renderer.sitemaps, incomplete)
        links = [*links, *renderer.sitemaps]
        is_page, page = role is DocumentRole.PAGE, replace(page, role=role, format=detection.format)
        if entry.is_start or role is DocumentRole.DATA:
            self.documents[address] = document
        if entry.is_start:
            client.http.robots.adopt(address, data)
            self.html_start = detection.error.cause if is_page else None
        if role is DocumentRole.DATA and download.sha256 not in self._seen_digests:
            self._seen_digests.add(download.sha256)
            sample, more = leading_xml(document, truncated=False)
            page = replace(self._with_products(page, sample), partial=truncated or more)
        elif is_page:
            parsed = page_of(document)
            outline = read_outline(parsed, self._database.now())
            self._outlines[address] = outline, document
            if outline.products:
                records = products_document(with_keys(outline.products), address)
                page = self._with_products(page, records)
            else:
                page = replace(page, tables=len(page_tables(parsed).tables))
        self.pages[address] = page
        alone = entry.is_start and is_page and is_standalone_page(document, links, settings)
        return VisitResult(role, download.hints, download.sha256, links=links, is_standalone=alone)

    def _with_products(self, page: PreviewedPage, *documents: Document) -> PreviewedPage:
        feed = suggested_feed(*documents, defaults=self._settings.defaults)
        products = current_products(feed, self._database.now())
        samples = list(islice(products, _MAX_SAMPLES))
        number = len(samples) + sum(1 for _ in products)
        return replace(page, products=number, samples=samples, questions=feed.questions)


def _skipped_pages(crawler: Crawler) -> list[PreviewedPage]:
    groups = {reason: list(found.values()) for reason, found in crawler.skipped.items()}
    groups[SkipReason.LIMIT] = crawler.unvisited()
    return [
        PreviewedPage(entry.address, entry.depth, skipped=reason)
        for reason, entries in groups.items()
        for entry in entries[:_SKIPPED_PER_REASON]
    ]


def _limit_for(head: bytes) -> int:
    return _MAX_ZIP_BYTES if head.startswith(b"PK") else _MAX_BYTES
