"""Keeps a product that a shop offers in several languages in one, the home page's if it can."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace

from mapper.shops.product import PageProduct
from mapper.shops.site.addresses import link_key, page_key
from mapper.shops.site.outline import PageOutline
from mapper.shops.site.spool import Spool, spool_of
from mapper.values.text import hash64


def without_translations(pages: Iterable[PageOutline]) -> Iterator[PageOutline]:
    """The pages, less the products that a page in a preferred language has too."""
    with spool_of(PageOutline) as spool:
        first: dict[str, tuple[bool, int, str]] = {}
        for page in pages:
            spool.add(page)
            if page.language:
                order = not page.is_home, len(page.name), page.name
                first[page.language] = min(order, first.get(page.language, order))
        if len(first) < 2:
            yield from spool
            return
        translations = _Translations(spool, sorted(first, key=first.__getitem__))
        for page in spool:
            kept = [each for each in page.products if not translations.repeats(each, page)]
            yield replace(page, products=kept)


class _Translations:
    """Which products repeat those of a preferred language."""

    def __init__(self, pages: Spool[PageOutline], languages: list[str]) -> None:
        self._ranks = {language: rank for rank, language in enumerate(languages)}
        self._originals: dict[int, tuple[int, int]] = {}
        """By each name of a product, the rank of its best language and its link there."""
        self._translated_pages: set[int] = set()
        for page in pages:
            for product in page.products if page.language else ():
                source = self._source(product, page)
                for name in _names(product, page):
                    self._originals[name] = min(source, self._originals.get(name, source))
        for page in pages:
            if page.product and self.repeats(page.product, page):
                self._translated_pages.add(hash64(page_key(page.url, page.name)))

    def repeats(self, product: PageProduct, page: PageOutline) -> bool:
        if not page.language:
            return False
        rank, link = self._source(product, page)
        if product.main and hash64(page_key(page.url, page.name)) in self._translated_pages:
            return True  # All of its variants go with the first.
        if not product.main and link in self._translated_pages:
            return True
        found = filter(None, map(self._originals.get, _names(product, page)))
        # Templates of one shop may declare different languages, for the very same link.
        return any(best < rank and (other != link or not product.url) for best, other in found)

    def _source(self, product: PageProduct, page: PageOutline) -> tuple[int, int]:
        rank = self._ranks.get(page.language or "", len(self._ranks))
        return rank, hash64(link_key(product.url, page.name))


def _names(product: PageProduct, page: PageOutline) -> Iterator[int]:
    """Digests of what translation leaves as it is. A tile never replaces a product's own page."""
    names = [("sku", product.sku), ("gtin", product.gtin)]
    if product.url:
        names.append(("link", _without_language(link_key(product.url, page.name), page.language)))
    if product.images and product.price:
        names.append(("image", f"{product.images[0]} {product.price.normalize()}"))
    if product.main and page_key(page.url, page.name) in page.translations:
        names.append(("hreflang", min(page.translations)))
    return (hash64(f"{product.main} {kind} {text}") for kind, text in names if text)


def _without_language(key: str, language: str | None) -> str:
    """An address without a subdomain, folder or parameter such as `en.`, `/en-gb` or `lang=en`."""
    code = rf"{language}(?:[-_][a-z]{{2}})?"
    key = re.sub(rf"(?i)^{code}[./]|/{code}(?=/)|(?<=[?&])\w+={code}(?:&|$)", "", key)
    return key.rstrip("?&")
