"""Checks a product's own page against its tiles in listings, and fills the gaps of each."""

from dataclasses import replace
from datetime import datetime
from decimal import Decimal
from functools import reduce
from typing import NamedTuple

from mapper.shops.product import PageProduct, fill_gaps, with_price_of, without_codes, without_price


class PageAge(NamedTuple):
    """How fresh the copy of a page is."""

    stale_since: datetime | None = None
    """When it was last fetched, unless that was in this run."""
    downloaded_at: datetime | None = None


class PageProducts(NamedTuple):
    """The products read from one page."""

    name: str
    url: str | None
    products: list[PageProduct]
    candidates: frozenset[Decimal] = frozenset()
    """The shown amounts that may be the price of the page's own product."""
    is_guess: bool = False
    """Whether the reader is not sure that it chose the right one."""
    age: PageAge = PageAge()
    notes: tuple[str, ...] = ()


class Sighting(NamedTuple):
    """A product on a page. The page's own list of products is left empty."""

    product: PageProduct
    page: PageProducts

    @property
    def standing(self) -> tuple[float, bool]:
        """Sorts first for a fresher page, and then for its main list."""
        since = self.page.age.stale_since
        return -since.timestamp() if since else float("-inf"), not self.product.listed


class Checked(NamedTuple):
    rows: list[PageProduct]
    """The product or its variants."""
    rivals: tuple[PageProduct, ...] = ()
    """Equally good sources of other prices for the one row."""
    note: str | None = None


def cut_title(tile: PageProduct) -> str:
    """What stands before the ellipsis of a title that a list cut short, or else nothing."""
    title = tile.title or ""
    return title.rstrip(".… ") if title.endswith(("..", "…")) else ""


def merge_mentions(mentions: list[Sighting]) -> Checked:
    """One product from the lists that show it, given in order of rank."""
    mentions = sorted(mentions, key=lambda each: (not each.product.has_price, each.standing))
    first = mentions[0]
    product = reduce(fill_gaps, (each.product for each in mentions))
    if start := cut_title(product):
        titles = (each.product.title or "" for each in mentions if not cut_title(each.product))
        product = replace(
            product, title=next((t for t in titles if t.startswith(start)), product.title)
        )
    equals = (each.product for each in mentions if each.standing == first.standing)
    rivals = {
        each.price: each
        for each in equals
        if (each.listed or each.sku) and _contradicts(each, product)
    }
    return Checked([product], tuple(rivals.values()))


def check_own_page(rows: list[PageProduct], page: PageProducts, tiles: list[Sighting]) -> Checked:
    """A page's product or variants, given the tiles that stand for it in order of rank."""
    tiles = sorted(tiles, key=lambda each: (not each.product.has_price, each.standing))
    tiles = [each for each in tiles if each.standing == tiles[0].standing]
    (tile,), rivals, _ = merge_mentions(tiles)
    own = rows[0]
    for each in (tile, *rivals):
        if each.price and any(row.price == each.price for row in rows):
            return Checked(_filled(rows, each, with_price=True))
    if not any(row.price for row in rows):
        # A tile may repeat the members' price, or settle an amount that has two readings.
        is_settled = not own.unclear_price or _digits(own.unclear_price) == _digits(tile.price)
        if (
            len(rows) > 1
            or not is_settled
            or tile.price in own.excluded_prices
            or not tile.has_price
        ):
            return Checked(_filled(rows, tile))
        return Checked(_filled([without_price(own)], tile, with_price=True), rivals)
    own = min((row for row in rows if row.price), key=lambda row: row.price or 0)
    if not _contradicts(tile, own):
        return Checked(_filled(rows, tile))
    since, seen = page.age.stale_since, tiles[0].page.age.downloaded_at
    if since and seen and seen > since:
        # The tile gives the cheapest variant's price, and says nothing of the others'.
        rows = [with_price_of(r, tile) if r.price == own.price else without_price(r) for r in rows]
        return Checked(_filled(rows, tile, with_price=True), rivals if len(rows) == 1 else ())
    if page.is_guess and len(rows) == 1:
        if not rivals and tile.price in page.candidates:
            return Checked(_filled([with_price_of(own, tile)], tile, with_price=True))
        return Checked(_filled(rows, tile), (tile, *rivals))
    note = (
        f"{page.name} gives the price {own.price}, and the list on {tiles[0].page.name} gives "
        f"{tile.price}. The product's own page counts."
    )
    return Checked(_filled(rows, tile), note=note)


def _contradicts(one: PageProduct, other: PageProduct) -> bool:
    """Prices in another currency or without tax are for other buyers, and do not conflict."""
    if not (one.price and other.price) or one.price == other.price:
        return False
    is_same_tax = (one.includes_tax is False) == (other.includes_tax is False)
    return is_same_tax and len({one.currency, other.currency} - {None}) < 2


def _filled(
    rows: list[PageProduct], tile: PageProduct, *, with_price: bool = False
) -> list[PageProduct]:
    tile = replace(tile, listed=False, options=(), variant_group=None)
    if not with_price:
        tile = replace(without_price(tile), currency=None)
    if len(rows) > 1:  # A tile's code, stock and price are those of only one variant.
        tile = replace(without_price(without_codes(tile)), availability=None)
    return [fill_gaps(row, tile) for row in rows]


def _digits(amount: object) -> str:
    return "".join(filter(str.isdigit, str(amount))).strip("0")
