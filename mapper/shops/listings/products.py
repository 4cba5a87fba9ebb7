"""Makes products of the tiles in a page's main list."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cache

from mapper.html import links
from mapper.html.page import Page
from mapper.shops.currencies import resolve_currency
from mapper.shops.listings.images import find_images
from mapper.shops.listings.landmarks import Landmarks
from mapper.shops.listings.lists import tile_link
from mapper.shops.listings.main_list import main_list, scored_sections
from mapper.shops.listings.page_subject import PageSubject
from mapper.shops.listings.prices import TilePrice
from mapper.shops.listings.sections import ListSection
from mapper.shops.listings.stock import find_stock
from mapper.shops.listings.tiles import Outline
from mapper.shops.listings.titles import TileText, full_title
from mapper.shops.product import PageProduct, fill_gaps, with_price_of, without_codes, without_price
from mapper.shops.scripts import scripted_currency
from mapper.shops.visible.amounts import ShownAmount
from mapper.shops.visible.page_text import PageText
from mapper.shops.visible.shown_product import ShownProduct
from mapper.shops.words import bare, bigrams, brand_name
from mapper.values.money_words import may_mean


class Listing:
    """A page's main list, if it has one. `stated` are the products of its markup or scripts."""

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
        self._landmarks = Landmarks(page, Outline(text, amounts))
        self.sections = scored_sections(self._landmarks, self._matches)
        self.main = main_list(self.sections, self._landmarks)

    def products(self, own: list[PageProduct], shown: ShownProduct | None) -> list[PageProduct]:
        """Each product of the main list once, in order. None if the page is about `own`."""
        if not self.main:
            return []
        subject = PageSubject(self._landmarks, self.sections, self.main)
        if not subject.is_the_list(own[0] if own else None, shown):
            return []
        return list(_distinct(each for part in self.main for each in self._products(part)))

    def _products(self, section: ListSection) -> Iterator[PageProduct]:
        images, stock = find_images(section.titles), find_stock(section.titles)
        for title in section.titles:
            image = links.absolute_url(images.get(title), self._base)
            shown = PageProduct(
                title=full_title(title),
                url=links.absolute_url(tile_link(title), self._base),
                images=(image,) if image else (),
                # A button says less than the markup does, and a badge more.
                availability=None if stock[title] == "in_stock" else stock[title],
                listed=True,
            )
            product = self._with_price(shown, title, section.prices[title])
            yield fill_gaps(product, PageProduct(brand=_brand(title), availability=stock[title]))

    def _with_price(self, product: PageProduct, title: TileText, price: TilePrice) -> PageProduct:
        """A tile's product with its price, and with what the markup adds to it."""
        amount = price.now.amount
        product = replace(
            product,
            price=None if amount.unclear else amount.value,
            unclear_price=amount.unclear,
            regular_price=None if amount.unclear else price.former,
            includes_tax=price.now.includes_tax,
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


def with_style_groups(tiles: list[PageProduct]) -> list[PageProduct]:
    """A code that tiles with different links share names their style, and not one of them."""
    uses = Counter(sku for sku, _ in {(each.sku, each.url) for each in tiles})
    return [
        replace(without_codes(each), variant_group=each.variant_group or each.sku)
        if each.sku and uses[each.sku] > 1
        else each
        for each in tiles
    ]


def _distinct(products: Iterable[PageProduct]) -> Iterator[PageProduct]:
    """Each product once. Another view of it has the same link and price, and repeats its name."""
    names: dict[tuple[object, ...], list[str]] = {}
    for product in products:
        name = bare(product.title or "")
        place = product.url or (product.images[:1], name)
        earlier = names.setdefault((place, product.price), [])
        is_sole = len(earlier) == 1  # Several names with one link are those of different things.
        if name not in earlier and not (is_sole and (earlier[0] in name or name in earlier[0])):
            earlier.append(name)
            yield product


def _brand(title: TileText) -> str | None:
    tile = title.tile
    boxes = (b for b in tile.boxes if "brand" in b.roles and b not in tile.outline.priced)
    texts = (tile.outline.page.excerpt(b.start, b.end) for b in boxes if b.length > 1)
    # The text may start with a label, as in "Vendor: Fernhill".
    names = (text.rpartition(":")[2] for text in texts if title.text not in text)
    return next(filter(None, map(brand_name, names)), None)
