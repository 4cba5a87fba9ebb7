"""Saved pages with their markup hidden, and what that markup said."""

import gzip
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from dtd.reading.documents import Document
from mapper.html.links import preferred_url, url_key
from mapper.html.page import Page, read_page
from mapper.shops.main_product import find_candidates, main_candidates, page_titles
from mapper.shops.product import PageProduct, fill_gaps
from mapper.shops.structured.jsonld import jsonld_items
from mapper.shops.structured.microdata import microdata_items, rdfa_items
from mapper.shops.structured.opengraph import opengraph_item
from mapper.shops.structured.products import read_product
from mapper.shops.visible.amounts import ShownAmount, find_amounts
from mapper.shops.visible.page_text import PageText
from mapper.shops.visible.shown_product import ShownProduct, find_shown_product

_MARKUP = (
    'script[type*="ld+json" i], meta[itemprop], link[itemprop], meta[property^="product:"], '
    'meta[property*="price"], meta[property="og:type"], meta[property="og:availability"]'
)
_MARKUP_ATTRIBUTES = ("itemprop", "itemscope", "itemtype", "typeof")
_NAMING_ATTRIBUTES = ("class", "id", "data-testid", "data-price-type")


@dataclass(frozen=True)
class TrainingPage:
    """A page with its markup hidden, and what the markup said."""

    page: Page
    domain: str
    stated: list[PageProduct]
    """The page's own product and its variants. Empty if the page is about no product."""
    is_augmented: bool
    """Whether this is an altered copy of a real page."""

    @cached_property
    def text(self) -> PageText:
        return PageText(self.page)

    @cached_property
    def amounts(self) -> list[ShownAmount]:
        return find_amounts(self.text, self.page.language)

    @cached_property
    def titles(self) -> list[str]:
        return page_titles(self.page, opengraph_item(self.page))

    @cached_property
    def shown(self) -> ShownProduct | None:
        site = opengraph_item(self.page).text("site")
        return find_shown_product(self.text, self.amounts, self.titles, site)


def training_pages(folder: Path) -> Iterator[TrainingPage]:
    """The pages that have a label, and a scrambled copy of each product page."""
    index = next(folder.glob("*.tsv"), None)
    rows = [line.split("\t") for line in index.read_text().splitlines()] if index else []
    known = {Path(row[0]).name.partition(".")[0]: row[1:3] for row in rows}
    for file in sorted(folder.glob("*.html*")):
        data = gzip.decompress(file.read_bytes()) if file.suffix == ".gz" else file.read_bytes()
        name = file.name.partition(".")[0]
        kind, url = known.get(name, ("product", None))
        document = Document.from_bytes(name, data)
        page = read_page(document)
        stated = stated_products(page) if kind == "product" else []
        if kind == "product" and not stated:
            continue
        domain = url_key(url or preferred_url(page)).partition("/")[0] or name.partition("-")[0]
        yield TrainingPage(hide_markup(page), domain, stated, is_augmented=False)
        if stated:
            copy = scramble_names(hide_markup(read_page(document)))
            yield TrainingPage(copy, domain, stated, is_augmented=True)


def stated_products(page: Page) -> list[PageProduct]:
    """The page's own product and its variants, by the markup alone."""
    opengraph = opengraph_item(page)
    syntaxes = [read(page) for read in (jsonld_items, microdata_items, rdfa_items)]
    candidates, _ = find_candidates(syntaxes, None, None)
    main = main_candidates(candidates, None, page_titles(page, opengraph), preferred_url(page))
    extra = read_product(opengraph, [], None, None)
    rows = [row for candidate in main for row in candidate.rows]
    if not rows:
        return [extra] if extra.price else []
    return [fill_gaps(rows[0], extra), *rows[1:]]


def hide_markup(page: Page) -> Page:
    for node in page.tree.css(_MARKUP):
        node.decompose()
    return _drop_attributes(page, _MARKUP_ATTRIBUTES)


def scramble_names(page: Page) -> Page:
    """The page as a build tool would write it, with a hash for each class name and id."""
    for name in _NAMING_ATTRIBUTES:
        for node in page.tree.css(f"[{name}]"):
            words = (node.attrs[name] or "").split()
            node.attrs[name] = " ".join(f"x{zlib.crc32(word.encode())}x" for word in words)
    return page


def _drop_attributes(page: Page, names: Iterable[str]) -> Page:
    for name in names:
        for node in page.tree.css(f"[{name}]"):
            del node.attrs[name]
    return page
