"""Visits the pages of a preview: keeps them in memory, and notes what each holds."""

from dataclasses import dataclass, replace
from datetime import datetime

from dtd import limits
from dtd.errors import DocumentError
from dtd.reading.documents import Document
from gatherer.config.site_settings import SiteSettings
from gatherer.fetch.client import Client
from gatherer.fetch.errors import SkippedError, SkipReason, StatusError
from gatherer.fetch.request import FetchRequest
from gatherer.fetch.transports.base import Download
from gatherer.sources.crawl.classify import (
    DocumentClassifier,
    html_page,
    is_standalone_page,
    page_of,
)
from gatherer.sources.crawl.frontier import FrontierEntry
from gatherer.sources.crawl.rendering import PageRenderer
from gatherer.sources.crawl.visitor import with_masked_links
from gatherer.sources.crawl.visits import VisitResult, failure_of
from gatherer.sources.platforms.shop_api import ShopResponse
from gatherer.sources.samples import excerpt_of
from gatherer.store.documents.fetches import DocumentRole
from mapper.convert.detection import detect_format
from mapper.convert.formats import Format
from mapper.html.links import url_key
from mapper.shops.site.outline import read_outline
from mapper.tables.html_tables import page_tables

_MAX_BYTES = 4 * limits.MIB
_MAX_ZIP_BYTES = 32 * limits.MIB
"""A zip archive can be read only from its end."""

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
    share: float | None = 1
    """About how much of it was read. None for a part of unknown size."""
    format: Format | None = None

    @property
    def partial(self) -> bool:
        """Whether only the start was read, so that size and products are lower bounds."""
        return self.share != 1


class PreviewVisitor:
    """Fetches and classifies as a run's visitor does, but only the start of a large document."""

    def __init__(self, settings: SiteSettings, now: datetime) -> None:
        self._settings, self._now = settings, now
        self._seen_digests: set[str | None] = set()
        self.pages: dict[str, PreviewedPage] = {}
        self.documents: dict[str, Document] = {}
        """Each document as far as it was read."""
        self.excerpts: dict[str, Document] = {}
        """The pages, and each feed or its first records, once for each content."""
        self.product_links: dict[str, None] = {}
        """The `url_key` of each product on the pages, in order."""
        self.start: ShopResponse | None = None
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

    def _fetch(self, client: Client, entry: FrontierEntry) -> VisitResult:
        address, settings = entry.address, self._settings
        classifier = DocumentClassifier(entry, settings.crawl.mode, client.cancel)

        def screen(head: bytes) -> int:
            classifier.screen(head)
            return read_limit(head)

        download, document = client.read(
            FetchRequest(entry.url or address, truncate=True, screen=screen)
        )
        document, data = replace(document, name=address), document.head(document.size)
        if entry.is_start:
            self.start = ShopResponse(download.hints.base, document, download.headers)
        truncated = len(data) == read_limit(data)
        share = _received_share(download, len(data)) if truncated else 1
        renderer = PageRenderer(client, _MAX_LIST_STEPS)
        parsed = html_page(document)
        if rendered := parsed and renderer.rendered(download, parsed, starts_crawl=entry.is_start):
            download, data = rendered
            document = Document.from_bytes(address, data, download.charset)
        document = replace(document, final_url=download.final_url)
        incomplete = renderer.incomplete.get(download.address)
        page = PreviewedPage(address, entry.depth, None, download.status, len(data))
        page = self.pages[address] = replace(page, share=None if rendered and incomplete else share)
        detection = detect_format(document)
        if truncated and data.startswith(b"PK"):
            self.documents[address] = document
            self.pages[address] = replace(page, role=DocumentRole.DATA)
            return VisitResult(DocumentRole.DATA, download.hints)
        if truncated and (detection.format.has_records or detection.format is Format.SITEMAP):
            document, share = excerpt_of(document, share)
        role, links = classifier.classify(document, download.hints, renderer.sitemaps, incomplete)
        links = [*links, *renderer.sitemaps]
        is_page, page = role is DocumentRole.PAGE, replace(page, role=role, format=detection.format)
        self.documents[address] = document
        if entry.is_start:
            client.http.robots.adopt(address, data)
            self.html_start = detection.error.cause if is_page else None
        if role is DocumentRole.DATA and download.sha256 not in self._seen_digests:
            self._seen_digests.add(download.sha256)
            excerpt, share = (document, share) if truncated else excerpt_of(document, 1)
            self.excerpts[address], page = excerpt, replace(page, share=share)
        elif is_page:
            self.excerpts[address], page = document, self._with_contents(page, document)
        self.pages[address] = page
        alone = entry.is_start and is_page and is_standalone_page(document, links, settings)
        return VisitResult(role, download.hints, download.sha256, links=links, is_standalone=alone)

    def _with_contents(self, page: PreviewedPage, document: Document) -> PreviewedPage:
        parsed = page_of(document)
        if not (products := read_outline(parsed, self._now).products):
            return replace(page, tables=len(page_tables(parsed).tables))
        self.product_links |= dict.fromkeys(url_key(each.url) for each in products if each.url)
        return replace(page, products=len(products))


def read_limit(head: bytes) -> int:
    """How much a preview reads of a document that starts so."""
    return _MAX_ZIP_BYTES if head.startswith(b"PK") else _MAX_BYTES


def _received_share(download: Download, received: int) -> float | None:
    """None if the server states no length, or that of a compressed transfer."""
    headers = dict(download.headers)
    stated = headers.get("content-length", "")
    is_known = stated.isdecimal() and "content-encoding" not in headers
    return received / int(stated) if is_known and int(stated) > received else None
