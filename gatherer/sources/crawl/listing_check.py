"""Spares the product pages whose tiles on a shop's listings show that they have not changed."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from datetime import timedelta
from typing import TYPE_CHECKING

from sqlalchemy import ColumnElement, select

from gatherer.config.site_settings import ChangeAlert, Mode
from gatherer.fetch.context import FetchContext
from gatherer.fetch.headers import ResponseHints
from gatherer.sources.crawl.order import PageContents
from gatherer.sources.crawl.visits import VisitResult
from gatherer.store import runs
from gatherer.store.database import in_batches
from gatherer.store.digests import text_digest
from gatherer.store.documents.fetches import FetchedDocument
from gatherer.store.tables.core import documents, versions
from mapper.html.links import url_key
from mapper.html.page import Page
from mapper.products.product import Product
from mapper.products.product_xml import from_xml
from mapper.values.text import hash64

if TYPE_CHECKING:
    from mapper.shops.product import PageProduct
    from mapper.shops.site.outline import PageOutline

_SMALL_SHOP = 10
"""A shop with no more product pages than this is fetched whole."""
_MIN_SAMPLE, _SAMPLE_SHARE = 3, 0.05
_MAX_AGE = timedelta(days=1)
_MAX_LISTING_AGE = timedelta(minutes=5)
"""An older copy of a listing, from a cache or an interrupted run, vouches for nothing."""
_SPREAD = 1 / 3
"""A copy expires up to this share of its age early, so that pages do not stay in step."""

_Offer = tuple[object, ...]


class ListingCheck:
    """One crawl's reading of listings, compared with the last good run's."""

    def __init__(self, context: FetchContext, known: dict[str, FetchedDocument]) -> None:
        self._context, self._known = context, known
        settings = context.site.settings
        may_sell = context.sells_on_pages or not known
        self._reads = may_sell and not settings.extractor and settings.crawl.mode is not Mode.NEVER
        self._stored = _stored_products(context) if self._reads and known else {}
        self.product_pages = {
            address
            for address, products in self._stored.items()
            if _is_own_page(address, products[0])
        }
        """The known pages that are a stored product's own. Tiles may show more to be."""
        self._is_on = len(self._stored) > _SMALL_SHOP and _may_spare(context)
        self._tiles: defaultdict[str, list[PageProduct]] = defaultdict(list)
        self._old_tiles: set[tuple[str, _Offer]] = set()
        self._freshly_listed: set[str] = set()
        self._on_other_pages: defaultdict[str, list[PageProduct]] = defaultdict(list)
        """Products whose page was fetched, perhaps at a second address."""
        self.notes: list[str] = []

    def read(
        self, fetch: FetchedDocument, hints: ResponseHints | None, parsed: Page | None
    ) -> PageContents | None:
        """What a page that this run has fetched sells. None if the site's pages are not read."""
        if not self._reads:
            return None
        if self._is_product_page(fetch.address):
            if parsed:  # Its outline is kept, so that the pipeline need not parse it again.
                self._outline(fetch, parsed)
            return PageContents(is_product_page=True)
        products = self._products(fetch, parsed)
        tiles = [each for each in products if each.listed]
        if self._is_on:
            for each in products:
                if each.listed or each.main:
                    found = self._tiles if each.listed else self._on_other_pages
                    found[url_key(each.url)].append(each)
            if self._age(fetch) + timedelta(seconds=hints.age if hints else 0) <= _MAX_LISTING_AGE:
                self._freshly_listed.update(url_key(e.url) for e in tiles if e.price is not None)
            if tiles and (last := self._known.get(fetch.address)) and last.is_page:
                old = (each for each in self._products(last) if each.listed)
                self._old_tiles.update((url_key(each.url), _shown(each)) for each in old)
        keys = frozenset(url_key(each.url) or each.title or "" for each in tiles)
        return PageContents(keys, any(each.main for each in products))

    def vouches_for(self, address: str) -> bool:
        """Whether a page's tiles are as they were, and agree with what is stored of the page."""
        key, stored = url_key(address), self._only_product(address)
        if not (self._is_on and stored and key in self._freshly_listed):
            return False
        tiles = self._tiles[key]
        priced = [each for each in tiles if each.price is not None]
        others = self._on_other_pages.get(url_key(stored.url), [])
        is_unchanged = all((key, _shown(each)) in self._old_tiles for each in tiles)
        return is_unchanged and all(_agrees(each, stored) for each in priced + others)

    def verify(self, spared: list[str], fetch: Callable[[str], VisitResult]) -> None:
        """Fetch the spared pages that are old, and a sample. If one has changed, fetch them all."""
        pages = sorted(spared, key=lambda address: self._age(self._known[address]), reverse=True)
        doubted = {address for address in pages if not self.vouches_for(address)}
        self._is_on = False
        if sum(map(self._is_product_page, self._stored)) <= _SMALL_SHOP:
            doubted = set(pages)
        size = max(_MIN_SAMPLE, round(_SAMPLE_SHARE * len(pages)))
        checked = {*pages[:size], *filter(self._is_expired, pages)} - doubted
        changed = min(self._ahead_of_tiles(), default=None)
        for address in sorted(pages, key=lambda address: address not in checked):
            if changed or address in checked or address in doubted:
                page = fetch(address)
                if not changed and address in checked and self._has_changed(address, page):
                    changed = address
        if changed:
            self.notes.append(
                f"{changed} has changed though its listing has not, so every product page was "
                "fetched."
            )

    def _only_product(self, address: str) -> Product | None:
        """None for a page with variants, as a tile shows the price and stock of only one."""
        stored = self._stored.get(address, [])
        return stored[0] if len(stored) == 1 else None

    def _ahead_of_tiles(self) -> Iterator[str]:
        """The pages whose unchanged tiles still show a price that they are known to have left."""
        disputed = {
            address: tile.price
            for address in self._stored
            if (stored := self._only_product(address))
            for tile in self._tiles.get(url_key(address), ())
            if tile.price not in (None, stored.price)
            and (url_key(address), _shown(tile)) in self._old_tiles
        }
        for batch in in_batches(disputed):
            is_disputed = documents.c.address_digest.in_(list(map(text_digest, batch)))
            is_former = is_disputed & versions.c.closed_run.is_not(None)
            for address, former in _versions(self._context, is_former):
                if former.price == disputed[address]:
                    yield address

    def _is_product_page(self, address: str) -> bool:
        is_listed = address in self._stored and url_key(address) in self._tiles
        return is_listed or address in self.product_pages

    def _age(self, fetch: FetchedDocument) -> timedelta:
        at = fetch.confirmed_at
        return self._context.started_at - at if at else _MAX_AGE

    def _is_expired(self, address: str) -> bool:
        hours = self._context.site.settings.max_age_hours
        limit = min(_MAX_AGE, timedelta(hours=hours)) if hours else _MAX_AGE
        early = _SPREAD * (hash64(address) % 100) / 100
        return self._age(self._known[address]) >= limit * (1 - early)

    def _has_changed(self, address: str, page: VisitResult) -> bool:
        last = self._known[address]
        if page.fetch is None or page.fetch.content == last.content:
            return page.gone
        if not page.is_page:
            return True
        return _own_offers(self._outline(page.fetch)) != _own_offers(self._outline(last))

    def _products(self, fetch: FetchedDocument, parsed: Page | None = None) -> list["PageProduct"]:
        outline = self._outline(fetch, parsed)
        return outline.products if outline else []

    def _outline(self, fetch: FetchedDocument, parsed: Page | None = None) -> "PageOutline | None":
        from gatherer.sources.crawl.outlines import outline_of

        return outline_of(self._context, fetch, parsed)


def _may_spare(context: FetchContext) -> bool:
    """Not if more than a page's products is wanted, or a held run may have seen other prices."""
    settings = context.site.settings
    wants_pages = ChangeAlert.CHANGED in settings.alert_on or settings.tables is Mode.ALWAYS
    if wants_pages or settings.is_adaptive or not settings.crawl.trust_listings:
        return False
    return runs.last_run(context.database, context.site.id, runs.RunStatus.HELD) is None


def _stored_products(context: FetchContext) -> dict[str, list[Product]]:
    """The site's products, with only what a tile shows, by the page that gave them."""
    found = defaultdict(list)
    for address, product in _versions(context, versions.c.closed_run.is_(None)):
        if address in context.previous_by_address:
            found[address].append(product._replace(description=None, attributes=()))
    return dict(found)


def _versions(context: FetchContext, which: ColumnElement[bool]) -> Iterator[tuple[str, Product]]:
    """Some versions of the site's products, each after the address of its page."""
    query = select(documents.c.address, versions.c.xml).join_from(versions, documents)
    query = query.where(versions.c.site_id == context.site.id, which)
    with context.database.reading() as connection:
        for address, xml in connection.execute(query, execution_options={"yield_per": 1000}):
            yield address, from_xml(xml)


def _is_own_page(address: str, product: Product) -> bool:
    own = url_key(product.url)
    return url_key(address) in (own, own.partition("?")[0] if product.options else own)


def _shown(product: "PageProduct") -> _Offer:
    return product.title, product.currency, *_offer(product)


def _offer(product: "PageProduct") -> _Offer:
    return product.variant, product.price, product.regular_price, product.availability


def _own_offers(page: "PageOutline | None") -> object:
    """A page's prices and stock. If it takes the site's templates to find them, its amounts."""
    if page and page.product and page.product.price is not None:
        return {_offer(each) for each in page.products if each.main}
    return page and (page.candidates, page.product and page.product.availability)


def _agrees(tile: "PageProduct", stored: Product) -> bool:
    same_stock = len({tile.availability, stored.availability} - {None}) < 2
    return same_stock and tile.price == stored.price
