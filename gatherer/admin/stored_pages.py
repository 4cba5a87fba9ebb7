"""A site's stored HTML pages, parsed for teaching."""

from dataclasses import dataclass
from functools import lru_cache

from dtd import limits
from dtd.reading.archives import unpack
from dtd.reading.documents import Document
from gatherer.errors import NotFoundError
from gatherer.store.blob_storage import blobs
from gatherer.store.database import Database
from gatherer.store.documents.fetches import DERIVED_ROLES, FetchedDocument, latest_fetches
from gatherer.store.fetching.visits import last_download
from gatherer.store.sites import Site
from mapper.convert.html_format import XML_AND_HTML_FILES
from mapper.extractors.learning.occurrences import ValueFinder
from mapper.html.page import MAX_PAGE_BYTES, Page, read_page
from mapper.html.text_tree import TextTree
from mapper.shops.page_products import page_products
from mapper.shops.product import PageProduct

_MAX_CACHED_PAGE_BYTES = 4 * limits.MIB


@dataclass(frozen=True)
class PageAnalysis:
    """What each click on a page needs. It holds no parser's tree, which threads cannot share."""

    finder: ValueFinder
    products: list[PageProduct]
    """What the automatic reader finds."""


class StoredPages:
    """A site's latest pages by address. Calling it gives a page's `ValueFinder`."""

    def __init__(self, database: Database, site: Site) -> None:
        found = latest_fetches(database, site.id)
        self.fetches = {fetch.address: fetch for fetch in found if fetch.is_page}
        self._with_records = {fetch.address for fetch in found if fetch.role in DERIVED_ROLES}
        self._database, self._site = database, site
        self._analysed: dict[str | None, PageAnalysis] = {}

    def __call__(self, address: str | None) -> ValueFinder:
        return self.analysis(address).finder

    @property
    def first_address(self) -> str | None:
        """The page to begin on: the first that gave records, if any did."""
        fruitful = (address for address in self.fetches if address in self._with_records)
        return next(fruitful, None) or next(iter(self.fetches), None)

    def page(self, address: str | None) -> Page:
        return _read(self._database, self.fetch(address), self._site.settings.encoding)

    def served_page(self, address: str | None) -> Page:
        """A page at the URL that any redirects led to, which its pictures are relative to."""
        fetch, page = self.fetch(address), self.page(address)
        visit, _ = last_download(self._database, self._site.id, fetch.address, fetch.blob_id)
        return page.at(visit.final_url) if visit and visit.redirects else page

    def analysis(self, address: str | None) -> PageAnalysis:
        if address not in self._analysed:
            fetch = self.fetch(address)
            analyse = _analyse if fetch.size <= _MAX_CACHED_PAGE_BYTES else _analyse.__wrapped__
            self._analysed[address] = analyse(self._database, fetch, self._site.settings.encoding)
        return self._analysed[address]

    def fetch(self, address: str | None) -> FetchedDocument:
        if address is None or address not in self.fetches:
            named = address or "of that name"
            raise NotFoundError(f"{self._site.name} has no stored page {named}.")
        return self.fetches[address]


@lru_cache(maxsize=4)
def _analyse(database: Database, fetch: FetchedDocument, encoding: str | None) -> PageAnalysis:
    page = _read(database, fetch, encoding)
    return PageAnalysis(ValueFinder(TextTree(page)), page_products(page, fetch.confirmed_at))


def _read(database: Database, fetch: FetchedDocument, encoding: str | None) -> Page:
    data = bytearray()
    for chunk in blobs.read_chunks(database, fetch.blob_id):
        data += chunk
        if len(data) > MAX_PAGE_BYTES:
            break
    packed = fetch.with_encoding(Document.from_bytes(fetch.address, bytes(data)), encoding)
    return read_page(next(unpack(packed, XML_AND_HTML_FILES), packed))
