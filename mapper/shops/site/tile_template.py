"""Learns where a shop's lists have their tiles, to read a list that has only one.

A page by itself shows a list by repeating a tile. The last page of a category may not, and then
looks like the page of a product that is named as the category.
"""

from collections import Counter
from collections.abc import Set
from dataclasses import dataclass
from typing import NamedTuple

from mapper.html.links import absolute_url
from mapper.html.page import Page
from mapper.shops.currencies import resolve_currency, with_currency_guess
from mapper.shops.product import PageProduct
from mapper.shops.site.outline import PageOutline, PlacedAmount, PlacedPage, PlacedText
from mapper.shops.visible.amounts import find_amounts
from mapper.shops.words import MAX_NAME_LENGTH

_MIN_TILES = 3
_MOST = 0.8
_MAX_OTHER_PLACES = 3


class LoneTile(NamedTuple):
    title: PlacedText
    price: PlacedAmount
    has_link: bool


@dataclass(frozen=True)
class TileTemplate:
    titles: frozenset[int] = frozenset()
    """The places of the tiles' titles, and likewise of their prices."""
    prices: frozenset[int] = frozenset()
    other_amounts: frozenset[int] = frozenset()
    """The places of amounts that are never a tile's price."""
    listing_places: frozenset[int] = frozenset()
    has_links: bool = False

    def lone_tile(self, page: PageOutline) -> LoneTile | None:
        """The tile of a page that is built like the listings, and has just one."""
        if len(page.places - self.listing_places) > _MAX_OTHER_PLACES:
            return None
        titles = [line for line in page.lines if line.place in self.titles]
        amounts = [a for a in page.amounts if a.layout and a.shown.place not in self.other_amounts]
        price = next((each for each in amounts if each.shown.place in self.prices), None)
        if len(titles) != 1 or not price or any(each.value != price.value for each in amounts):
            return None
        return LoneTile(titles[0], price, self.has_links)


def learn_tiles(pages: list[PageOutline], repeated: Set[PlacedText]) -> TileTemplate:
    """`repeated` is what most pages show. A list of nothing else is a strip beside the real one."""
    listings = [p for p in pages if p.is_listing and p.sources.get("list", set()) - repeated]
    titles = Counter(
        line.place for line in {t for page in listings for t in page.sources["list"] - repeated}
    )
    prices: Counter[int] = Counter()
    amounts: Counter[int] = Counter()
    for page in listings:
        listed = {each.price for each in page.products}
        for each in page.amounts:
            is_own = bool(each.layout) and each.shown not in repeated
            amounts[each.shown.place] += is_own
            prices[each.shown.place] += is_own and each.value in listed
    return TileTemplate(
        frozenset(place for place, count in titles.items() if count >= _MIN_TILES),
        frozenset(p for p, count in prices.items() if count >= max(_MIN_TILES, _MOST * amounts[p])),
        frozenset(place for place, count in prices.items() if not count),
        frozenset[int]().union(*(page.places for page in listings)),
        has_links=any(each.url for page in listings for each in page.products),
    )


def read_lone_tile(page: Page, placed: PlacedPage, tile: LoneTile) -> list[PageProduct]:
    text, sign, base = placed.text, tile.price.sign, page.base or page.url
    start, end = next(span for span, line in placed.lines.items() if line == tile.title)
    amounts = find_amounts(text, page.language)
    around_price = {
        box
        for each in amounts
        if placed.amount(each) == tile.price.shown
        for box in each.box.lineage()
    }
    link = image = None
    for box in text.box_at(start).lineage():
        link = link or box.node.css_first("a[href]")
        image = image or box.node.css_first("img[src]")
        if box in around_price:
            break
    source = absolute_url(image.attrs["src"], base) if image else None
    product = PageProduct(
        title=text.excerpt(start, end)[:MAX_NAME_LENGTH],
        price=tile.price.value,
        currency=sign and resolve_currency(sign, page, text.text),
        url=absolute_url(link.attrs["href"], base) if link and tile.has_link else None,
        images=(source,) if source else (),
        listed=True,
    )
    return with_currency_guess([product], page, text.text, amounts)
