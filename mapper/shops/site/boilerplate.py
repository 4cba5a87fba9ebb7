"""Finds what a shop's pages repeat, and is about none of their products."""

from collections import Counter, defaultdict
from decimal import Decimal

from mapper.shops.site.outline import (
    SCRIPT_PLACE,
    PageOutline,
    PlacedText,
)
from mapper.shops.site.tile_facts import TileIndex, named_lines, tiles_of

MIN_PAGES = 3
_MOST = 0.6
_NEARLY_ALL = 0.9
_MAX_TEASER_AMOUNTS = 2
"""A price and a former price."""


def site_wide(pages: list[PageOutline], overviews: list[PageOutline]) -> frozenset[PlacedText]:
    """What most pages show, even the home page and the listings.

    A price or an "In stock" that all products have is not on those, or is there once in each tile.
    """
    anywhere = Counter(text for page in pages for text in page.texts)
    once = Counter(text for page in overviews for text, count in page.texts.items() if count == 1)
    share = _MOST if len(overviews) < len(pages) else 1
    least = max(share * len(pages), 2)
    return frozenset(
        text
        for text, count in once.items()
        if 2 * count >= len(overviews) and anywhere[text] >= least
    )


def teaser_places(pages: list[PageOutline], overviews: list[PageOutline]) -> frozenset[int]:
    """The places of a box with a changing offer, which even the listings have, and vary."""
    if len(pages) - len(overviews) < MIN_PAGES:
        return frozenset()

    def slots(page: PageOutline) -> set[int]:
        counts = Counter(each.shown.place for each in page.amounts)
        return {place for place, count in counts.items() if count <= _MAX_TEASER_AMOUNTS}

    anywhere = Counter(place for page in pages for place in slots(page))
    beside_lists = Counter(place for page in overviews for place in slots(page))
    values = Counter(t.place for t in {each.shown for page in overviews for each in page.amounts})
    return frozenset(
        place
        for place, count in beside_lists.items()
        if count >= _NEARLY_ALL * len(overviews)
        and anywhere[place] >= _NEARLY_ALL * len(pages)
        and min(count, values[place]) > _MAX_TEASER_AMOUNTS
    )


def repeated_values(pages: list[PageOutline], tiles: TileIndex) -> frozenset[PlacedText]:
    """The headings, codes and amounts that product pages repeat, and that cannot be each one's."""
    products = [page for page in pages if page.product]
    counts = Counter(text for page in pages for text in page.texts)
    least = max(_MOST * len(products), MIN_PAGES)
    found = set()
    for name, text in {(n, t) for p in products for n, each in p.sources.items() for t in each}:
        if counts[text] < least:
            continue
        having = [p for p in pages if text in p.lines or any(a.shown == text for a in p.amounts)]
        if name == "price":
            is_boilerplate = _is_another_price(text, having, tiles)
        elif name == "title":
            is_boilerplate = all(
                text.text not in named_lines(p, tiles_of(p, tiles)) for p in having
            )
        elif name == "sku":
            is_boilerplate = len({p.product.title for p in having if p.product}) >= MIN_PAGES
        else:
            is_boilerplate = name == "markup" and text.place == SCRIPT_PLACE
        if is_boilerplate:
            found.add(text)
    return frozenset(found)


def _is_another_price(text: PlacedText, pages: list[PageOutline], tiles: TileIndex) -> bool:
    """Whether the products cost something else, or failing that, show prices nearer their names."""
    votes = 0
    nearer: defaultdict[int, set[Decimal]] = defaultdict(set)
    for page in pages:
        own = next(amount for amount in page.amounts if amount.shown == text)
        known = {tile.price for tile in tiles_of(page, tiles)} - {None}
        if page.product and page.product.price and text not in page.sources.get("price", ()):
            known.add(page.product.price)
        if known:
            votes += -1 if own.value in known else 1
        for other in page.amounts:
            if other.distance is not None and other.distance < (own.distance or 0):
                nearer[other.layout].add(other.value)
    if abs(votes) >= 2:
        return votes > 0
    return any(len(values) >= MIN_PAGES for values in nearer.values())
