"""Learns from a sample of a site's pages what they all repeat, and where they show their values."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping, Set
from dataclasses import dataclass, field
from decimal import Decimal
from typing import NamedTuple, TypeVar

from mapper.shops.product import PageProduct
from mapper.shops.site.addresses import learn_list_parameters, link_key, page_key
from mapper.shops.site.outline import (
    SCRIPT_PLACE,
    PageOutline,
    PlacedAmount,
    PlacedText,
    text_digest,
)
from mapper.shops.site.price_check import cut_title
from mapper.shops.site.tile_template import TileTemplate, learn_tiles
from mapper.values.text import hash64

_MIN_PAGES = 3
_MOST = 0.6
_NEARLY_ALL = 0.9
_MAX_TEASER_AMOUNTS = 2
"""A price and a former price."""
_MAX_MISSING_PLACES = 3

_V = TypeVar("_V", bound=Hashable)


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


@dataclass(frozen=True)
class SiteTemplate:
    boilerplate: frozenset[PlacedText] = frozenset()
    """What the pages repeat, and is about none of their products."""
    teasers: frozenset[int] = frozenset()
    """The places where every page has the price of some other product."""
    titles: frozenset[int] = frozenset()
    """The places of the title, and likewise for the code."""
    codes: frozenset[int] = frozenset()
    prices: dict[int, frozenset[int]] = field(default_factory=dict)
    """Each layout or wording of the price, with the places that mark the pages which have it."""
    tiles: TileTemplate = field(default_factory=TileTemplate)
    list_parameters: frozenset[str] = frozenset()
    """The query parameters of product links that say which list they stand in."""

    def boilerplate_of(self, page: PageOutline) -> frozenset[PlacedText]:
        teased = {each.shown for each in page.amounts if each.shown.place in self.teasers}
        return self.boilerplate | teased if teased else self.boilerplate

    def misled(self, page: PageOutline) -> set[str]:
        """The values that the page's reader may have taken from boilerplate."""
        boilerplate = self.boilerplate_of(page)
        return {
            name
            for name, sources in page.sources.items()
            if sources <= boilerplate or (name == "list" and self._has_strip(sources))
        }

    def _has_strip(self, titles: Set[PlacedText]) -> bool:
        """Whether a repeated strip was taken for the page's list, or for a part of it."""
        texts, repeated = {each.text for each in titles}, titles & self.boilerplate
        only_repeated = texts - {each.text for each in titles - repeated}
        return bool(only_repeated) or texts == {each.text for each in repeated}

    def title(self, page: PageOutline) -> int | None:
        """The digest of the page's title."""
        return _agreed(_titles(page, self.boilerplate), self.titles)

    def code(self, page: PageOutline) -> str | None:
        return _agreed(page.codes, self.codes)

    def price(self, page: PageOutline) -> PlacedAmount | None:
        value = _agreed(_prices(page, self.boilerplate_of(page)), self.prices.keys())
        placed = (a for a in page.amounts if a.layout in self.prices or a.wording in self.prices)
        return next((amount for amount in placed if amount.value == value), None)

    def fits(self, page: PageOutline, price: PlacedAmount) -> bool:
        """Whether a page is built like the product pages that word their price in this way."""
        marks = self.prices.get(price.wording)
        if marks is None:
            return False
        return len(marks - page.places) <= min(len(marks) // 3, _MAX_MISSING_PLACES)


def learn_template(sample: list[PageOutline], tiles: TileIndex) -> SiteTemplate:
    # One page may have many addresses, and one list many sort orders.
    pages = list({_content(page): page for page in sample}.values())
    if len(sample) < _MIN_PAGES or len(pages) < 2:
        return SiteTemplate()
    overviews = [page for page in pages if page.is_listing or (page.is_home and not page.product)]
    others = [page for page in pages if not page.is_listing]
    repeated = _site_wide(pages, overviews)
    teasers = _teasers(pages, overviews) - learn_tiles(pages, repeated).prices
    repeated |= {a.shown for page in pages for a in page.amounts if a.shown.place in teasers}
    in_lists = learn_tiles(pages, repeated)
    # A popular product may be in most lists.
    in_tiles = {text for text in repeated if text.place in in_lists.titles | in_lists.prices}
    boilerplate = (repeated - in_tiles) | _repeated_values(others, tiles)
    template = SiteTemplate(boilerplate)
    counts = Counter(line.text for page in others for line in page.headings)
    titles, codes, prices = [], [], []
    for page in pages:
        title, code, price = _known_values(page, tiles_of(page, tiles), template)
        if not title and "title" in template.misled(page):
            title = next((line.text for line in page.headings if counts[line.text] == 1), None)
        titles.append((_titles(page, boilerplate), title))
        codes.append((page.codes, code))
        prices.append((_prices(page, boilerplate), price))
    everywhere = frozenset[int]().union(*(page.places for page in overviews))
    marks = {
        place: frozenset.intersection(*(pages[at].places for at in where)) - everywhere
        for place, where in _places(prices, must_vary=False).items()
    }
    links = (
        {link_key(each.url, page.name) for each in page.products if each.listed and each.url}
        for page in overviews
    )
    return SiteTemplate(
        boilerplate,
        teasers,
        frozenset(_places(titles)),
        frozenset(_places(codes)),
        marks,
        in_lists,
        learn_list_parameters(links),
    )


def _content(page: PageOutline) -> Hashable:
    if page.is_listing:
        return frozenset(each.title for each in page.products)
    return frozenset(page.lines)


def _site_wide(pages: list[PageOutline], overviews: list[PageOutline]) -> frozenset[PlacedText]:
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


def _teasers(pages: list[PageOutline], overviews: list[PageOutline]) -> frozenset[int]:
    """The places of a box with a changing offer, which even the listings have, and vary."""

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


def _repeated_values(pages: list[PageOutline], tiles: TileIndex) -> frozenset[PlacedText]:
    """The headings, codes and amounts that product pages repeat, and that cannot be each one's."""
    products = [page for page in pages if page.product]
    counts = Counter(text for page in pages for text in page.texts)
    least = max(_MOST * len(products), _MIN_PAGES)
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
            is_boilerplate = len({p.product.title for p in having if p.product}) >= _MIN_PAGES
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
    return any(len(values) >= _MIN_PAGES for values in nearer.values())


def _known_values(
    page: PageOutline, tiles: Set[TileFacts], template: SiteTemplate
) -> tuple[int | None, str | None, Decimal | None]:
    """The title, code and price that the reader is sure of, or that a listing confirms."""
    product, misled = page.product, template.misled(page)
    title = code = price = None
    if product and "markup" not in misled:
        title = None if "title" in misled | page.guesses else text_digest(product.title)
        code = None if "sku" in misled else product.sku
        is_guess = "price" in page.guesses and len(page.candidates) > 1
        price = None if is_guess or "price" in misled else product.price
    elif page.is_listing and "list" not in misled:
        return None, None, None
    prices = {tile.price for tile in tiles} & {amount.value for amount in page.amounts}
    return title or _only(named_lines(page, tiles)), code, price or _only(prices)


def _places(
    pages: list[tuple[list[tuple[int, _V]], _V | None]], *, must_vary: bool = True
) -> dict[int, list[int]]:
    """The places that nearly always hold a page's known value, each with the pages that show it."""
    right: defaultdict[int, list[int]] = defaultdict(list)
    wrong: Counter[int] = Counter()
    for at, (values, known) in enumerate(pages):
        for place, value in _single_values(values) if known else ():
            if value == known:
                right[place].append(at)
            else:
                wrong[place] += 1
    return {
        place: where
        for place, where in right.items()
        if len({pages[at][1] for at in where} if must_vary else where)
        >= max(_MIN_PAGES, 4 * wrong[place])
    }


def _titles(page: PageOutline, boilerplate: Set[PlacedText]) -> list[tuple[int, int]]:
    return [line for line in page.lines if line not in boilerplate]


def _prices(page: PageOutline, boilerplate: Set[PlacedText]) -> list[tuple[int, Decimal]]:
    own = (each for each in page.amounts if each.layout and each.shown not in boilerplate)
    return [(place, each.value) for each in own for place in (each.layout, each.wording)]


def _single_values(values: Iterable[tuple[int, _V]]) -> Iterator[tuple[int, _V]]:
    """The places that hold only one value."""
    distinct = set(values)
    counts = Counter(place for place, _ in distinct)
    return ((place, value) for place, value in distinct if counts[place] == 1)


def _agreed(values: Iterable[tuple[int, _V]], places: Set[int]) -> _V | None:
    return _only({value for _, value in _single_values(v for v in values if v[0] in places)})


def _only(values: Set[_V]) -> _V | None:
    return next(iter(values)) if len(values) == 1 else None
