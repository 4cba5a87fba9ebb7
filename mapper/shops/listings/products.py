"""Makes products of the main list's tiles, and decides whether the page is a listing at all."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from functools import cache

from mapper.html import links
from mapper.html.page import Page
from mapper.shops.currencies import resolve_currency
from mapper.shops.listings.lists import tile_link
from mapper.shops.listings.main_list import ListSection, PageLists
from mapper.shops.listings.prices import TilePrice
from mapper.shops.listings.tiles import Outline, Tile
from mapper.shops.listings.titles import TileText, full_title
from mapper.shops.product import PageProduct, fill_gaps, with_price_of, without_price
from mapper.shops.scripts import scripted_currency
from mapper.shops.visible.amounts import ShownAmount
from mapper.shops.visible.page_text import PageText
from mapper.shops.visible.shown_product import ShownProduct
from mapper.shops.words import bigrams, brand_name, name_similarity
from mapper.values.money_words import may_mean

_IMAGE_ATTRIBUTES = (
    "data-src",
    "data-original",
    "data-lazy-src",
    "data-lazy",
    "src",
    "data-srcset",
    "srcset",
)
_NOT_A_PHOTO = re.compile(
    r"(?i)^data:|\.svg|\b(?:blank|spacer|pixel|placeholder|loading|loader|lazy|icons?|stars?|badges?)\b[^/]*$"
)


class Listing:
    """The main list of a page, if it has one. `stated` are the products of its markup or scripts."""

    def __init__(
        self, page: Page, text: PageText, amounts: list[ShownAmount], stated: list[PageProduct]
    ) -> None:
        self._page, self._text = page, text
        self._base = page.base or links.preferred_url(page)
        self._by_link: dict[str, list[PageProduct]] = {}
        self._by_name: dict[frozenset[str], list[PageProduct]] = {}
        for product in stated:
            self._by_link.setdefault(_path(product.url), []).append(product)
            self._by_name.setdefault(bigrams(product.title or ""), []).append(product)
        self._by_link.pop("", None)
        self._currency = cache(self._resolve_currency)
        self.lists = PageLists(page, Outline(text, amounts), self._matches)
        self.sections = self.lists.main_list()

    def is_the_page(self, own: PageProduct | None, shown: ShownProduct | None) -> bool:
        """Whether the page is about its list, and not about `own` or the product that it shows."""
        if not self.sections:
            return False
        tiles = {
            t: section.prices[t].now.value for section in self.sections for t in section.titles
        }
        best = max(self.sections, key=lambda section: section.score)
        for_list = min(best.score, 8) / 4 + (len(tiles) >= 6 and best.score > 3) - (len(tiles) == 1)
        for_list += best.signals["the page can be sorted or paged"] - 1.5 * bool(best.side_signals)
        for_product = 1.0 * bool(own)
        is_named = shown is not None and shown.heading.names_the_page
        if shown and is_named:
            if not self._is_listed(shown.heading.start):
                for_product += 3 * self.lists.has_own_button(
                    shown.heading.start, self.sections[0].start
                )
                at = (
                    shown.price.amount.start
                    if shown.price and (own or shown.price.is_unqualified)
                    else best.end
                )
                for_product += (2 if own else 1) * (at < best.end and not self._is_listed(at))
            elif own and self.lists.heading and self.lists.heading.covers(shown.heading.start):
                for_product += 3 * (sum(title.box.is_within("h1") for title in tiles) < 2)
        if own:
            is_an_entry = any(bigrams(title.text) == bigrams(own.title or "") for title in tiles)
            heading = self.lists.heading
            is_headed = heading and bigrams(own.title or "") <= bigrams(
                self._text.excerpt(heading.start, heading.end)
            )
            if is_an_entry and not is_headed and name_similarity(own.title, self._page.title) < 0.6:
                return True
            for_product += 2 * bool(own.sku or own.gtin) + 1.5 * bool(
                own.price and own.price not in tiles.values()
            )
        return not for_product or for_list >= for_product

    def _is_listed(self, position: int) -> bool:
        lists = (each for each in self.lists.sections if each in self.sections or each.side_signals)
        return any(each.start <= position < each.end for each in lists)

    def products(self, own: list[PageProduct], shown: ShownProduct | None) -> list[PageProduct]:
        """Each product of the main list once, in order. None if the page is about `own`."""
        if not self.is_the_page(own[0] if own else None, shown):
            return []
        found: dict[tuple[object, ...], PageProduct] = {}
        for section in self.sections:
            brands = _column(section, "brand")
            for title in section.titles:
                product = self._product(title, section.prices[title], brands.get(title))
                key = product.title, product.url or product.images[:1], product.price
                found.setdefault(key, product)
        return list(found.values())

    def _product(self, title: TileText, price: TilePrice, brand: str | None) -> PageProduct:
        amount = price.now.amount
        product = PageProduct(
            title=full_title(title),
            price=None if amount.unclear else amount.value,
            unclear_price=amount.unclear,
            regular_price=None if amount.unclear else price.former,
            includes_tax=price.now.includes_tax,
            url=links.absolute_url(tile_link(title), self._base),
            images=tuple(filter(None, [links.absolute_url(_image(title.tile), self._base)])),
            listed=True,
        )
        currency = None
        matches = self._matches(title)
        for stated in matches:
            if amount.unclear and stated.price in (amount.value, amount.value / 1000):
                product = with_price_of(product, stated)
            if stated.currency and (not amount.sign or may_mean(amount.sign, stated.currency)):
                currency = stated.currency
        if len({each.sku for each in matches} - {None}) > 1:  # The tile stands for all variants.
            matches = [PageProduct(brand=matches[0].brand, variant_group=matches[0].variant_group)]
        for stated in matches:
            same = stated if stated.price == product.price else without_price(stated)
            product = fill_gaps(product, replace(same, main=False, currency=None))
        shown = PageProduct(brand=brand and brand_name(brand), availability=_availability(title))
        product = fill_gaps(product, shown)
        return replace(product, currency=currency or self._currency(amount.sign))

    def _matches(self, title: TileText) -> list[PageProduct]:
        """What the markup or the scripts say of a tile's product."""
        if not self._by_name:
            return []
        path = _path(links.absolute_url(tile_link(title), self._base))
        named = self._by_name.get(bigrams(title.text), [])
        return self._by_link.get(path) or [each for each in named if not (path and each.url)]

    def _resolve_currency(self, sign: str | None) -> str | None:
        if not sign or sign.endswith("-"):
            return scripted_currency(self._page)
        return resolve_currency(sign, self._page, self._text.text)


def _path(url: str | None) -> str:
    """A link without its host, which a saved page's relative links lack."""
    return links.url_key(url).partition("/")[2] if url else ""


def _image(tile: Tile) -> str | None:
    for box in tile.boxes:
        if box.tag in ("img", "source"):
            attributes = tile.outline.attributes(box)
            for name in _IMAGE_ATTRIBUTES:
                source = (attributes.get(name) or "").strip()
                source = source.partition(" ")[0].rstrip(",") if "srcset" in name else source
                if source and not _NOT_A_PHOTO.search(source) and "{" not in source:
                    return source
    return None


def _column(section: ListSection, role: str) -> dict[TileText, str]:
    return {}


def _availability(title: TileText) -> str | None:
    return None
