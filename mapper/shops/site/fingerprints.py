"""An index of all that a shop's pages show: digests in memory, and the products on disk."""

import re
from collections import Counter
from collections.abc import Set
from typing import NamedTuple

from mapper.html.links import is_home_url, url_key
from mapper.output.spool import Spool
from mapper.shops.product import PageProduct
from mapper.shops.site.addresses import link_key, page_key, parent_page, plain_link, slug
from mapper.shops.site.price_check import PageProducts, Sighting
from mapper.values.text import fold, hash64


class Fingerprint(NamedTuple):
    """Digests of what identifies a product, so that a large shop fits in memory. 0 is unknown."""

    main: bool
    listed: bool
    title: int
    variant: int
    sku: int
    gtin: int
    group: int
    url: int
    address: int
    """Where its own page was fetched from."""
    parent: int
    """The address of the product whose reviews, say, that page has."""
    plain_url: int
    slug: int
    image: int
    details: int
    price: int
    terms: int
    """The currency and tax. Prices on other terms are for other buyers, and do not conflict."""


class _Source(NamedTuple):
    """Where a product was seen. The better source sorts first."""

    rank: tuple[object, ...]
    page: str
    position: int
    offset: int


class SiteIndex:
    """The fingerprints of all that a shop's pages show."""

    def __init__(self, spool: Spool[Sighting], list_parameters: Set[str]) -> None:
        self.spool, self.list_parameters = spool, list_parameters
        self.sources: dict[Fingerprint, _Source] = {}
        self.listings: dict[int, set[int]] = {}
        """By a listing's address, its amounts that are in no tile, and so may be its own price."""
        self.parents: set[int] = set()
        self.namesakes: set[int] = set()
        """The titles that one list has with several links, or the lists with several pictures."""
        self.unlinked_namesakes: set[int] = set()
        """The titles that one list has with several pictures, and no link."""
        self._shared_slugs: set[int] = set()
        self.shared_links: set[int] = set()
        """The links, as written or plain, that one list has for several products."""

    def add(self, page: PageProducts) -> None:
        address, bare = page_key(page.url, page.name), page._replace(products=[])
        items = [_fingerprint(product, page, self.list_parameters) for product in page.products]
        for position, (product, item) in enumerate(zip(page.products, items, strict=True)):
            sighting = Sighting(product, bare)
            order = (url_key(product.url) != address,) if item.main else sighting.standing
            source = _Source(
                (product.price is None, *order, len(page.name)), page.name, position, 0
            )
            if item not in self.sources or source < self.sources[item]:
                self.sources[item] = source._replace(offset=self.spool.add(sighting))
        self.parents.update(item.parent for item in items if item.parent)
        tiles = [item for item in items if item.listed]
        if tiles and not any(item.main for item in items):
            own = page.candidates - {product.price for product in page.products}
            self.listings[digest(address)] = {digest(str(each.normalize())) for each in own}
        self.namesakes |= _repeated({(item.title, item.plain_url) for item in tiles})
        self.unlinked_namesakes |= _repeated({(t.title, t.image) for t in tiles if not t.url})
        slugs = {(hash((item.title, item.slug)), item.plain_url) for item in tiles}
        self._shared_slugs |= _repeated(slugs)
        self.shared_links |= _repeated({(item.url, item.title) for item in tiles})
        choices = {(item.plain_url, hash((item.title, item.price))) for item in tiles}
        self.shared_links |= _repeated(choices)
        self.shared_links |= _links_of_several([i for i in items if not (i.main or i.listed)])

    def find_namesakes(self) -> None:
        """Add the titles whose tiles have a picture of their own for each link, across lists."""
        tiles = [item for item in self.sources if item.listed and item.url and item.image]
        reused = _repeated({(hash((item.title, item.image)), item.slug) for item in tiles})
        alike = {item.title for item in tiles if hash((item.title, item.image)) in reused}
        self.namesakes |= _repeated({(item.title, item.slug) for item in tiles}) - alike

    def sighting(self, item: Fingerprint) -> Sighting:
        return self.spool.read(self.sources[item].offset)

    def slug(self, item: Fingerprint) -> int:
        """The end of a product's link, or all of it if a namesake's link ends in the same way."""
        return item.plain_url if hash((item.title, item.slug)) in self._shared_slugs else item.slug

    def leads_to_listing(self, item: Fingerprint) -> bool:
        """Whether a tile stands for a category. Tiles with no page of their own share a link."""
        amounts = self.listings.get(item.url)
        if amounts is None or item.price in amounts or item.url in self.shared_links:
            return False
        page = self.sighting(item).page
        return item.url != digest(page_key(page.url, page.name))


def _repeated(pairs: set[tuple[int, int]]) -> set[int]:
    """The first parts that go with several second parts."""
    counts = Counter(first for first, _ in pairs)
    return {first for first, count in counts.items() if first and count > 1}


def _links_of_several(marked: list[Fingerprint]) -> set[int]:
    """The links that markup gives to several products. Two syntaxes may name one differently."""
    titles = {(link, item.title) for item in marked for link in (item.url, item.plain_url)}
    priced = _repeated({(link, i.price) for i in marked for link in (i.url, i.plain_url)})
    counts = Counter(link for link, _ in titles)
    return {link for link in _repeated(titles) if link in priced or counts[link] > 2}


def _fingerprint(
    product: PageProduct, page: PageProducts, list_parameters: Set[str]
) -> Fingerprint:
    details = (*product.images[:1], product.description, product.gtin, product.price)
    url = product.url if product.url and (product.main or not is_home_url(product.url)) else None
    plain = link_key(url and plain_link(url), page.name)
    address = page_key(page.url, page.name) if product.main else ""
    return Fingerprint(
        main=product.main,
        listed=product.listed,
        title=digest(re.sub(r"\s+", "", fold(product.title or ""))),
        variant=digest(product.variant),
        sku=digest(product.sku),
        gtin=digest(product.gtin),
        group=digest(product.variant_group),
        url=digest(link_key(url, page.name)),
        address=digest(address),
        parent=digest(parent_page(address)),
        plain_url=digest(plain),
        slug=digest(slug(plain, list_parameters)),
        image=digest(product.images[0] if product.images else None),
        details=digest(repr(details)),
        price=digest(str(product.price.normalize()) if product.price else None),
        terms=digest(f"{product.currency} {product.includes_tax is False}"),
    )


def digest(text: str | None) -> int:
    return hash64(text) if text else 0
