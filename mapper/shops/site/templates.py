"""Learns from a sample of a site's pages what they all repeat, and where they show their values."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator, Set
from dataclasses import dataclass, field
from decimal import Decimal
from typing import TypeVar

from mapper.shops.site.addresses import learn_list_parameters, link_key
from mapper.shops.site.boilerplate import MIN_PAGES, repeated_values, site_wide, teaser_places
from mapper.shops.site.outline import (
    PageOutline,
    PlacedAmount,
    PlacedText,
    text_digest,
)
from mapper.shops.site.tile_facts import TileFacts, TileIndex, named_lines, tiles_of
from mapper.shops.site.tile_template import TileTemplate, learn_tiles

_MAX_MISSING_PLACES = 3

_V = TypeVar("_V", bound=Hashable)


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
    if len(sample) < MIN_PAGES or len(pages) < 2:
        return SiteTemplate()
    overviews = [page for page in pages if page.is_listing or (page.is_home and not page.product)]
    others = [page for page in pages if not page.is_listing]
    repeated = site_wide(pages, overviews)
    teasers = teaser_places(pages, overviews)
    repeated |= {a.shown for page in pages for a in page.amounts if a.shown.place in teasers}
    in_lists = learn_tiles(pages, repeated)
    # A popular product may be in most lists.
    in_tiles = {text for text in repeated if text.place in in_lists.titles | in_lists.prices}
    boilerplate = (repeated - in_tiles) | repeated_values(others, tiles)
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
        >= max(MIN_PAGES, 4 * wrong[place])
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
