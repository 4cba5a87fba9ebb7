"""The products of pages as XML records, in the vocabulary that matching/data/pages.json maps."""

from collections.abc import Callable, Container, Iterable, Iterator
from datetime import UTC, datetime
from functools import partial
from itertools import groupby

from lxml import etree

from dtd.reading.documents import Document
from mapper.html.page import Page
from mapper.output.spool import Spool
from mapper.products.options import usual_name
from mapper.products.product import Pairs, time_text
from mapper.shops.page_products import page_products
from mapper.shops.product import PageProduct, with_keys, without_price
from mapper.shops.site.outline import PageOutline, read_outline
from mapper.shops.site.products import site_products
from mapper.shops.site.rereading import Correction, reread
from mapper.values.money import unambiguous_text
from mapper.values.text import NOT_IN_XML

PageOpener = Callable[[Container[str]], Iterable[Page]]
"""Parses again the pages with the given names."""


def records_document(page: Page, name: str, now: datetime | None = None) -> Document | None:
    """The page's products, the main one first, or None if it has none.

    Offers are judged by their dates at `now`, which is the present unless it is given.
    """
    products = page_products(page, now or datetime.now(UTC))
    return products_document(with_keys(products), name) if products else None


def site_records(
    pages: Iterable[Page], reopen: PageOpener, now: datetime | None = None
) -> Iterator[Document]:
    """Each product of a shop once, from its own page if it has one.

    A document is named as its page, and they come in order of name, once all pages are read.
    There is nobody to ask, so a product whose sources disagree has no price.
    """
    now = now or datetime.now(UTC)
    return outline_records((read_outline(page, now) for page in pages), reopen, now)


def outline_records(
    outlines: Iterable[PageOutline], reopen: PageOpener, now: datetime
) -> Iterator[Document]:
    """Like `site_records`, for pages that have been read."""
    with Spool[PageOutline]() as spool:
        for outline in outlines:
            spool.add(outline)
        for page in site_products(partial(iter, spool), partial(_corrected, reopen, now)):
            repeats = (list(same) for _, same in groupby(page.products, key=without_price))
            products = (without_price(first) if others else first for first, *others in repeats)
            yield products_document(products, page.name)


def _corrected(
    reopen: PageOpener, now: datetime, pages: Iterator[tuple[PageOutline, Correction | None]]
) -> Iterator[PageOutline]:
    """The pages to read again wait for the others, as they may come from one stream."""
    with Spool[tuple[PageOutline, Correction]]() as waiting:
        offsets = {}
        for outline, how in pages:
            if how:
                offsets[outline.name] = waiting.add((outline, how))
            else:
                yield outline
        for page in reopen(offsets) if offsets else ():
            yield reread(page, *waiting.read(offsets[page.name]), now)


def products_document(products: Iterable[PageProduct], name: str) -> Document:
    """One `<page-product>` for each product."""
    root = etree.Element("page-products")
    for product in products:
        record = etree.SubElement(root, "page-product")
        for tag, text in _elements(product):
            if text:
                etree.SubElement(record, tag).text = NOT_IN_XML.sub(" ", text)
        for label, text in _properties(product):
            entry = etree.SubElement(record, "property", name=NOT_IN_XML.sub(" ", label))
            entry.text = NOT_IN_XML.sub(" ", text)
    data = etree.tostring(root, encoding="utf-8", xml_declaration=True, pretty_print=True)
    return Document.from_bytes(name, data)


def _properties(product: PageProduct) -> Pairs:
    """With the usual options that neither an option nor another property states."""
    stated = {usual_name(label) for label, _ in (*product.options, *product.properties)}
    return (*product.properties, *(pair for pair in product.usual_options if pair[0] not in stated))


def _elements(product: PageProduct) -> list[tuple[str, str | None]]:
    """Tags and texts. An unclear price stays as written, so that the mapping asks about it."""
    sale, taxed = product.sale, product.includes_tax
    price = sale.normal_price if sale else product.price
    regular = product.regular_price
    return [
        ("key", product.key),
        ("sku", product.sku),
        ("title", product.title),
        ("price", product.unclear_price if price is None else unambiguous_text(price)),
        ("regular_price", None if regular is None else unambiguous_text(regular)),
        ("sale_price", sale and unambiguous_text(sale.price)),
        ("sale_start", sale and time_text(sale.start)),
        ("sale_end", sale and time_text(sale.end)),
        ("price_end", time_text(product.price_end)),
        ("includes_tax", None if taxed is None else str(taxed).lower()),
        ("currency", product.currency),
        ("currency_guess", product.currency_guess),
        ("url", product.url),
        *(("image", image) for image in product.images),
        ("brand", product.brand),
        ("gtin", product.gtin),
        ("mpn", product.mpn),
        ("availability", product.availability),
        ("condition", product.condition),
        ("category", " > ".join(product.category)),
        ("description", product.description),
        ("variant_group", product.variant_group),
        *product.options,
    ]
