"""What a shop's listings say of the pages that they link to."""

from collections.abc import Mapping, Set
from decimal import Decimal
from typing import NamedTuple

from mapper.shops.product import PageProduct
from mapper.shops.site.addresses import page_key
from mapper.shops.site.outline import (
    PageOutline,
    text_digest,
)
from mapper.shops.site.price_check import cut_title
from mapper.values.text import hash64


class TileFacts(NamedTuple):
    """What a listing says of the page that it links to."""

    title: int
    price: Decimal | None
    start: str
    """What is left of a title that was cut short."""

    @classmethod
    def of(cls, tile: PageProduct) -> "TileFacts":
        return cls(text_digest(tile.title), tile.price, cut_title(tile))


TileIndex = Mapping[int, Set[TileFacts]]
"""By the digest of a page's address."""


def tiles_of(page: PageOutline, tiles: TileIndex) -> Set[TileFacts]:
    return tiles.get(hash64(page_key(page.url, page.name)), frozenset())


def named_lines(page: PageOutline, tiles: Set[TileFacts]) -> set[int]:
    """The digests of a page's lines that have the title of one of its tiles, whole or cut short."""
    starts = tuple(tile.start for tile in tiles if tile.start)
    completed = {line.text for line, text in page.headings.items() if text.startswith(starts)}
    return completed or {tile.title for tile in tiles} & {line.text for line in page.lines}
