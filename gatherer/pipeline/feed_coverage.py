"""A site with both XML and pages: which of them its products come from, each product once."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import count, islice
from urllib.parse import urlsplit

from dtd.reading.documents import Document
from gatherer.pipeline.context import MAX_EXCERPT_PRODUCTS, StepContext
from gatherer.pipeline.documents import XmlDocuments
from gatherer.store.documents.fetches import DocumentRole, FetchedDocument
from gatherer.store.mappings import MappingOrigin
from mapper.html.links import url_key
from mapper.matching.matcher import suggest_mapping
from mapper.products.feed import Feed
from mapper.products.product import Product
from mapper.shops.product import PageProduct
from mapper.shops.records import products_document
from mapper.shops.site.addresses import plain_link
from mapper.shops.site.price_check import PageProducts
from mapper.values.text import fold

_NEWS = re.compile(r".*/(?:feed/entry|channel/item|RDF/item)$")
_MAX_NEWS_ENTRIES = 50
"""RSS or Atom with no more entries than this is likely to have only the newest."""
_MAX_PAIRS = 1_000_000
_MIN_PRICES_COMPARED = 3


@dataclass(frozen=True)
class PageRecords:
    """The XML documents that are made of a site's pages."""

    role: DocumentRole
    documents: Iterable[Document] = ()
    note: str = ""
    omissions: tuple[str, ...] = ()
    """Warnings about products that are left out, which make the run incomplete."""
    switches_kind: bool = False
    """Whether they replace a feed as the source of the site's products, or the reverse."""


@dataclass(frozen=True)
class Coverage:
    """How a site's feeds and pages differ in their products."""

    only_on_pages: set[int]
    """The positions of the pages' priced products that no feed has."""
    only_in_feeds: list[Product]
    """The feeds' products that no page has with a price."""
    doubtful: int
    """How many of those have no link to the site, and so may be on it under other names."""
    prices_differ: bool
    """Whether most of the products that both have cost something else on the pages."""


def records_beside_feeds(
    run: StepContext, feeds: list[FetchedDocument], pages: Iterator[PageProducts]
) -> PageRecords:
    """The pages' records: all, if they replace the feeds, or else those that the feeds lack."""
    site, saved, sells_in_feeds = run.site, run.saved, run.sells_in_feeds
    parts = saved.mapping.parts if saved else ()
    lists_changes = site.settings.changes_only or any("changes_only" in p.fields for p in parts)
    if sells_in_feeds and (site.product_count > MAX_EXCERPT_PRODUCTS or lists_changes):
        return PageRecords(DocumentRole.SUPPLEMENT)
    xml = XmlDocuments(run, feeds)
    if saved and sells_in_feeds:
        mapping = saved.mapping
    else:
        tree = xml.tree(run.progress("Looking for products", feeds))
        mapping = suggest_mapping(tree, xml.open())
    if not mapping.parts:
        return PageRecords(DocumentRole.RECORDS, page_documents(pages))
    feed = Feed(xml.open, mapping, site.settings.defaults)
    offers = (offer.product for item in feed.records() for offer in feed.offers(item))
    in_feeds = list(islice(offers, MAX_EXCERPT_PRODUCTS + 1))
    if len(in_feeds) > MAX_EXCERPT_PRODUCTS or (sells_in_feeds and not in_feeds) or lists_changes:
        return PageRecords(DocumentRole.SUPPLEMENT)
    shown = list(pages)
    is_news = all(_NEWS.match(part.record) for part in mapping.parts)
    on_pages = [product for page in shown for product in page.products]
    found = coverage(in_feeds, on_pages)
    is_unasked = not (sells_in_feeds or site.settings.crawl.include)
    if is_unasked and found.prices_differ and all(each.converted_from for each in xml.open()):
        warning = (
            f"{feeds[0].address}: its prices are not those of the pages, so it is left out as an "
            "old or a dealer's list. To read it, add its address as a site."
        )
        return PageRecords(DocumentRole.RECORDS, page_documents(shown), omissions=(warning,))
    return _choose_records(run, in_feeds, shown, found, is_news=is_news)


def page_documents(pages: Iterable[PageProducts]) -> Iterator[Document]:
    return (products_document(page.products, page.name) for page in pages)


def _choose_records(
    run: StepContext,
    in_feeds: list[Product],
    pages: list[PageProducts],
    found: Coverage,
    *,
    is_news: bool,
) -> PageRecords:
    on_pages = [product for page in pages for product in page.products]
    saved, stored = run.saved, run.site.product_count
    was_pages, omitted = run.sells_on_pages, 0
    if saved and saved.origin is MappingOrigin.EDITED and stored and not run.move:
        by_pages, omitted = was_pages, sum(each.price is not None for each in found.only_in_feeds)
    else:
        priced = sum(each.price is not None for each in on_pages)
        by_pages = _pages_suffice(in_feeds, priced, found, is_news=is_news, was_pages=was_pages)
    extra = found.only_on_pages if len(found.only_on_pages) > found.doubtful else set()
    size = len(on_pages) if by_pages else len(in_feeds) + len(extra)
    switches = by_pages != was_pages and 0 < stored < 2 * size
    if by_pages:
        documents = page_documents(pages)
        note = "The products come from the pages, as the feed has only some."
        cause = f"products that only a feed has, which the edited mapping omits: {omitted:,}"
        return PageRecords(
            DocumentRole.RECORDS, documents, note, (cause,) if omitted else (), switches
        )
    note = ""
    if extra:
        note = f"Products that only the pages have: {len(extra):,}."
    elif same := len(found.only_on_pages):
        note = f"Products on pages that are taken to be the feed's under other names: {same:,}."
    return PageRecords(
        DocumentRole.SUPPLEMENT, _records_at(pages, extra), note, switches_kind=switches
    )


def _pages_suffice(
    in_feeds: list[Product], priced: int, found: Coverage, *, is_news: bool, was_pages: bool
) -> bool:
    """Whether the feeds are only an excerpt, whose products would change keys as they left it."""
    if not priced or any(each.price is not None or not is_news for each in found.only_in_feeds):
        return False
    is_short_news = is_news and len(in_feeds) <= _MAX_NEWS_ENTRIES
    if is_news and all(each.price is None for each in in_feeds):
        return True
    if not found.only_on_pages:
        return was_pages and is_short_news
    lacks_much = 10 * len(found.only_on_pages) > len(in_feeds)
    return was_pages or 2 * len(in_feeds) <= priced or (is_short_news and lacks_much)


def _records_at(pages: list[PageProducts], wanted: set[int]) -> Iterator[Document]:
    positions = count()
    for page in pages:
        if products := [each for each in page.products if next(positions) in wanted]:
            yield products_document(products, page.name)


def coverage(in_feeds: Sequence[Product], on_pages: Sequence[PageProduct]) -> Coverage:
    """Pair products by link or code, else by title, else by a similar title at the same price."""
    positions: defaultdict[tuple[str, str], set[int]] = defaultdict(set)
    for at, found in enumerate(on_pages):
        title = "title", _normalise_title(found.title)
        for name in (*_identifiers(found.url, found.sku, found.gtin), title):
            positions[name].add(at)
        if found.listed and found.url:
            positions["url", url_key(plain_link(found.url, with_variant=True))].add(at)
    positions.pop(("title", _normalise_title(None)), None)
    pairs = [
        {
            at
            for name in _identifiers(each.url, each.id, each.gtin)
            for at in positions.get(name, ())
        }
        or positions.get(("url", url_key(each.url).partition("?")[0]), set())
        for each in in_feeds
    ]
    taken = set().union(*pairs)
    for number, each in enumerate(in_feeds):
        same = positions.get(("title", _normalise_title(each.title)), set()) - taken
        # A page's product with neither link nor code can be known only by its title.
        title_only = {at for at in same if not (on_pages[at].url or on_pages[at].sku)}
        pairs[number] = pairs[number] | (title_only if pairs[number] else same)
    left = set(range(len(on_pages))).difference(*pairs)
    unpaired = [number for number, pair in enumerate(pairs) if not pair]
    if len(unpaired) * len(left) <= _MAX_PAIRS:
        for number in unpaired:
            pairs[number] = {at for at in left if _are_alike(in_feeds[number], on_pages[at])}
            left -= pairs[number]
    hosts = {_host(found.url) for found in on_pages} - {""}
    agree = [
        each.price in prices
        for each, pair in zip(in_feeds, pairs, strict=True)
        if each.price is not None and (prices := {on_pages[at].price for at in pair} - {None})
    ]
    return Coverage(
        {at for at in left if on_pages[at].price is not None},
        [
            each
            for each, pair in zip(in_feeds, pairs, strict=True)
            if all(on_pages[at].price is None for at in pair)
        ],
        sum(not pairs[number] and _host(in_feeds[number].url) not in hosts for number in unpaired),
        len(agree) >= _MIN_PRICES_COMPARED and 2 * sum(agree) < len(agree),
    )


def _identifiers(url: str | None, code: str | None, gtin: str | None) -> Iterator[tuple[str, str]]:
    if url and re.search(r"[/?].", link := url_key(url)):  # Not the home page.
        yield "url", link
    if code:
        yield "code", code.casefold()
    if gtin:
        yield "gtin", gtin.zfill(14)


def _are_alike(product: Product, found: PageProduct) -> bool:
    if product.price is None or product.price != found.price:
        return False
    one, other = _normalise_title(product.title), _normalise_title(found.title)
    return one in other or other in one


def _normalise_title(title: str | None) -> str:
    words = re.findall(r"\w+", fold(title or ""))
    return f" {' '.join(words)} "


def _host(url: str | None) -> str:
    return urlsplit(f"//{url_key(url)}").netloc if url else ""
