"""The fields of an offer by which it is matched."""

from math import log2
from typing import NamedTuple

Shop = int | tuple[int, str]
"""A site's id, or that and a seller."""

MAX_PRICE_GAP = 6
"""In price bands: about threefold."""


class Description(NamedTuple):
    """What an offer says about its product. Many shops may have the same one."""

    title: str
    brand: str | None = None
    mpn: str | None = None
    gtin: str | None = None
    options: str | None = None


class GroupItem(NamedTuple):
    """One offer, as the matcher sees it."""

    key: int
    site_id: int
    title: str
    brand: str | None = None
    mpn: str | None = None
    gtin: str | None = None
    options: str | None = None
    price: int | None = None
    currency: str = ""
    seller: str | None = None

    @property
    def description(self) -> Description:
        return Description(self.title, self.brand, self.mpn, self.gtin, self.options)

    @property
    def shop(self) -> Shop:
        return (self.site_id, self.seller) if self.seller else self.site_id


def price_band(price: int | None) -> int | None:
    """A price in steps of 19%. Matching sees no more, so most price changes cannot move a group."""
    return int(4 * log2(price)) if price and price > 0 else None
