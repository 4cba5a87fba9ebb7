"""Reads the products of feeds and HTML pages, with no database."""

import re
import tempfile
import weakref
from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from contextlib import ExitStack
from datetime import UTC, datetime
from itertools import chain, islice
from pathlib import Path

from dtd import names
from dtd.errors import DocumentError, HtmlPageError
from dtd.inference.structure import StructureTree, learn_document, roots_of
from dtd.reading.archives import unpack
from dtd.reading.documents import Document, Source, documents_in
from dtd.reading.parser import Progress
from dtd.reading.repairs import Repair
from mapper.convert.conversion import to_xml
from mapper.convert.converted import with_scratch
from mapper.convert.detection import detect_format
from mapper.convert.feed_files import FEED_AND_HTML_FILES
from mapper.convert.formats import Format
from mapper.html.javascript_shells import is_shell, shell_error
from mapper.html.page import Page, read_page
from mapper.matching.matcher import suggest_mapping
from mapper.products.feed import Feed
from mapper.products.mapping import Mapping
from mapper.products.product import Product, price_periods
from mapper.products.product_xml import product_error, product_xml

_BATCH_SIZE = 500
_MAX_IDS_SEEN = 100_000
"""Only repeats of this many ids are reported, so that memory stays flat."""
PageReader = Callable[[Iterator[Page]], Iterator[Document]]
"""Converts pages to XML records. Each document has the name of its page."""

_FEED_NAME = re.compile(r"(?i)\.(?:xml|rss|atom|[ct]sv|jsonl?|ndjson)(?:\.\w+)?$")


def read_products(source: Source, *, mapping: Mapping | None = None) -> Iterator[Product]:
    """The products in a file, a folder or a document's bytes, feeds or HTML, at today's prices.

    With no mapping, one is suggested. Raises DocumentError, before any product is given, if a
    document is refused.
    """
    with ExitStack() as stack:
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        inputs = ProductInputs(with_scratch(documents_in(source, FEED_AND_HTML_FILES), scratch))
        weakref.finalize(inputs, stack.pop_all().close)
    tree, _ = learn_feed(inputs())
    mapping = mapping or suggest_mapping(tree, inputs())
    return current_products(Feed(inputs, mapping), datetime.now(UTC))


def learn_feed(
    documents: Iterable[Document], progress: Progress | None = None, *, profile: bool = False
) -> tuple[StructureTree, list[Repair]]:
    """Learn the documents' structure tree.

    They are read to the end first, so that a cut-off document gives no product.
    """
    tree = StructureTree()
    repairs = []
    for document in to_xml(documents):
        repairs += learn_document(tree, document, progress, profile=profile)
        if any(names.local(root).lower() == "html" for root in roots_of(tree)):
            raise HtmlPageError.titled(document.name, None)
    return tree, repairs


def current_products(feed: Feed, now: datetime) -> Iterator[Product]:
    """The valid, visible products at their prices for `now`. Invalid ones are noted in the feed."""
    offers = (o for item in feed.records() for o in feed.offers_at(item, now) if not o.hidden)
    ids: set[tuple[str, str | None]] = set()
    while batch := list(islice(offers, _BATCH_SIZE)):
        for offer in batch:
            _, product = next(price_periods(offer.product, offer.schedule, now))
            if error := product_error(product, product_xml(product)):
                what = f"a product was set aside because {error}"
                feed.notices.add(what, product.id or "", serious=True, place=offer.place)
                continue
            if product.id and (offer.identity, product.seller) in ids:
                what = "several products have the same id"
                feed.notices.add(what, product.id, serious=True, place=offer.place)
            if len(ids) < _MAX_IDS_SEEN:
                ids.add((offer.identity, product.seller))
            yield product


class ProductInputs:
    """The XML inputs of `map`: call it for the feeds, then the pages' records.

    Pages are parsed once, on construction.
    """

    def __init__(self, documents: Sequence[Document], reader: PageReader | None = None) -> None:
        """Raises DocumentError for a page with no product, if it is alone or named as a feed."""
        self._documents = documents
        self._page_numbers: set[int] = set()
        self._has_feeds = False
        self._errors: dict[str, DocumentError] = {}
        self._records: list[Document] = []
        pages = self._pages()
        if first := next(pages, None):
            self._records = list((reader or self._shop_records)(chain([first], pages)))
        for record in self._records:
            self._errors.pop(record.name, None)
        for name, error in self._errors.items():
            if not (self._records or self._has_feeds) or _FEED_NAME.search(name):
                raise error

    def __call__(self) -> Iterator[Document]:
        """The plain XML documents, in the same order each time."""
        if self._has_feeds:
            numbered = enumerate(self._unpacked())
            yield from to_xml(each for at, each in numbered if at not in self._page_numbers)
        yield from self._records

    @property
    def unused(self) -> list[str]:
        return list(self._errors)

    def _unpacked(self) -> Iterator[Document]:
        for packed in self._documents:
            yield from unpack(packed, FEED_AND_HTML_FILES)

    def _pages(self) -> Iterator[Page]:
        for number, document in enumerate(self._unpacked()):
            if detect_format(document).format is Format.HTML:
                self._page_numbers.add(number)
                page = read_page(document)
                self._errors[page.name] = _no_product_error(page)
                yield page
            else:
                self._has_feeds = True

    def _shop_records(self, pages: Iterator[Page]) -> Iterator[Document]:
        from mapper.shops.records import site_records  # Feeds need none of it.

        def reopen(wanted: Container[str]) -> Iterator[Page]:
            return (read_page(each) for each in self._unpacked() if each.name in wanted)

        return site_records(pages, reopen)


def _no_product_error(page: Page) -> DocumentError:
    if is_shell(page):
        return shell_error(page)
    titled = f' titled "{page.title[:120]}"' if page.title else ""
    cause = f"this is an HTML page{titled}, and no product was found on it."
    return HtmlPageError(page.name, cause)
