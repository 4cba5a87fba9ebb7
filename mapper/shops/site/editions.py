"""Keeps a product that a shop offers in several languages or currencies in one of them."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

from mapper.output.spool import Spool
from mapper.shops.product import PageProduct
from mapper.shops.site.addresses import language_in, link_key, page_key, without_edition
from mapper.shops.site.outline import PageOutline, text_digest
from mapper.values.text import hash64

_Order = tuple[bool, int, str]


class _Source(NamedTuple):
    """A product in one edition. The preferred edition sorts first."""

    rank: tuple[int, int]
    link: int
    title: int


def in_one_edition(pages: Iterable[PageOutline]) -> Iterator[PageOutline]:
    """The pages, less the products that a preferred edition has too.

    The home page's language and currency come first, and then those with the shortest addresses.
    """
    with Spool[PageOutline]() as spool:
        languages: dict[str, _Order] = {}
        currencies: dict[str, _Order] = {}
        for page in pages:
            spool.add(page)
            order, language = (not page.is_home, len(page.name), page.name), _language(page)
            languages[language] = min(order, languages.get(language, order))
            for currency in filter(None, (each.currency for each in page.products)):
                currencies[currency] = min(order, currencies.get(currency, order))
        if len(languages) < 2 and len(currencies) < 2:
            yield from spool
            return
        editions = _Editions(spool, _ranks(languages), _ranks(currencies))
        for page in spool:
            kept = [each for each in page.products if not editions.repeats(each, page)]
            yield replace(page, products=kept)


class _Editions:
    """Which products repeat those of a preferred edition."""

    def __init__(
        self, pages: Spool[PageOutline], languages: dict[str, int], currencies: dict[str, int]
    ) -> None:
        self._languages, self._currencies = languages, currencies
        self._best: dict[int, _Source] = {}
        self._ambiguous: set[tuple[int, tuple[int, int]]] = set()
        """The names that several products of an edition have, such as a stand-in picture."""
        self._repeated_pages: set[int] = set()
        for page in pages:
            for product in page.products:
                self._add(product, page)
        for page in pages:
            if page.product and self.repeats(page.product, page):
                self._repeated_pages.add(hash64(page_key(page.url, page.name)))

    def repeats(self, product: PageProduct, page: PageOutline) -> bool:
        own = self._source(product, page)
        own_page = hash64(page_key(page.url, page.name)) if product.main else own.link
        if own_page in self._repeated_pages:
            return True  # A page's variants and tiles go with it.
        found = ((name, self._best[name]) for name in _names(product, page))
        originals = (best for name, best in found if (name, best.rank) not in self._ambiguous)
        # A shop's templates may declare different languages, for the very same link.
        return any(b.rank < own.rank and (b.link != own.link or not product.url) for b in originals)

    def _add(self, product: PageProduct, page: PageOutline) -> None:
        source = self._source(product, page)
        for name in _names(product, page):
            best = self._best.get(name, source)
            if best.rank == source.rank and best.title != source.title and best.link != source.link:
                self._ambiguous.add((name, best.rank))
            self._best[name] = min(source, best)

    def _source(self, product: PageProduct, page: PageOutline) -> _Source:
        rank = self._languages[_language(page)], self._currencies.get(product.currency or "", 0)
        return _Source(rank, hash64(link_key(product.url, page.name)), text_digest(product.title))


def _names(product: PageProduct, page: PageOutline) -> Iterator[int]:
    """Digests of what editions have in common. A tile never replaces a product's own page."""
    names = [("sku", product.sku), ("gtin", product.gtin)]
    if product.url:
        names.append(("link", without_edition(link_key(product.url, page.name), product.currency)))
    if product.images and product.price:
        names.append(("image", f"{product.images[0]} {product.price.normalize()}"))
    if product.main and page_key(page.url, page.name) in page.translations:
        names.append(("hreflang", min(page.translations)))
    return (hash64(f"{product.main} {kind} {text}") for kind, text in names if text)


def _language(page: PageOutline) -> str:
    return language_in(page_key(page.url, page.name)) or page.language or ""


def _ranks(orders: dict[str, _Order]) -> dict[str, int]:
    return {name: at for at, name in enumerate(sorted(orders, key=lambda n: (orders[n], n)))}
