"""Reads a shop: each page by itself, then its template, then again the pages that this affects."""

from bisect import insort
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Set
from dataclasses import replace
from decimal import Decimal
from types import MappingProxyType

from mapper.shops.product import without_price
from mapper.shops.site.addresses import link_key, page_key
from mapper.shops.site.category_pages import category_pages
from mapper.shops.site.deduplication import deduplicate
from mapper.shops.site.editions import in_one_edition
from mapper.shops.site.outline import PageOutline
from mapper.shops.site.price_check import PageAge, PageProducts
from mapper.shops.site.rereading import Correction, correction
from mapper.shops.site.templates import SiteTemplate, learn_template
from mapper.shops.site.tile_facts import TileFacts
from mapper.shops.state.prices import are_likely_cents
from mapper.values.text import hash64

Corrector = Callable[[Iterator[tuple[PageOutline, Correction | None]]], Iterable[PageOutline]]
"""Gives the pages in any order, after reading again those that have a correction."""

_SAMPLE_SIZE = 100
_MIN_OVERVIEWS = 10


def site_products(
    outlines: Callable[[], Iterable[PageOutline]],
    correct: Corrector,
    ages: Mapping[str, PageAge] = MappingProxyType({}),
) -> Iterator[PageProducts]:
    """The pages in order of name, each with the products that it is the best source of.

    `outlines` is called twice.
    """
    tiles: defaultdict[int, set[TileFacts]] = defaultdict(set)
    listings, bare_numbers, onward, sample = set[int](), set[Decimal](), {}, _Sample()
    for outline in outlines():
        sample.add(outline)
        bare_numbers |= outline.bare_numbers
        if outline.is_listing:
            listings.add(_page_digest(outline))
        elif outline.onward_links:
            onward[_page_digest(outline)] = outline.onward_links
        for each in outline.products:
            if each.listed and each.url:
                tiles[hash64(link_key(each.url, outline.name))].add(TileFacts.of(each))
    template = learn_template(sample.take(), tiles)
    corrected = correct((each, correction(each, template, tiles)) for each in outlines())
    corrected = in_one_edition(map(_without_layout, corrected))
    categories = category_pages(onward, listings)
    corrected = (_without_categories(each, categories) for each in corrected)
    if are_likely_cents(bare_numbers):
        corrected = map(_without_bare_prices, corrected)
    pages = (_products(each, template, ages.get(each.name, PageAge())) for each in corrected)
    yield from deduplicate(pages, template.list_parameters)


def _without_layout(page: PageOutline) -> PageOutline:
    """Without the bulk of an outline, which only templates and corrections need."""
    return replace(page, places=frozenset(), lines=Counter(), headings={}, sources={})


def _page_digest(page: PageOutline) -> int:
    return hash64(page_key(page.url, page.name))


def _without_categories(page: PageOutline, categories: Set[int]) -> PageOutline:
    if not categories:
        return page
    products = [] if _page_digest(page) in categories else page.products
    kept = [each for each in products if hash64(link_key(each.url, page.name)) not in categories]
    return replace(page, products=kept)


def _without_bare_prices(page: PageOutline) -> PageOutline:
    if not page.bare_numbers:
        return page
    return replace(page, products=[without_price(each) for each in page.products if each.main])


class _Sample:
    """Some pages, whatever their order. The few that give an overview of a large shop are added."""

    def __init__(self) -> None:
        self._pages: list[PageOutline] = []
        self._overviews: list[PageOutline] = []
        """The first of those that are not among the pages."""

    def add(self, page: PageOutline) -> None:
        insort(self._pages, page, key=_lot)
        if len(self._pages) > _SAMPLE_SIZE:
            last = self._pages.pop()
            if last.is_listing or last.is_home:
                insort(self._overviews, last, key=_lot)
                del self._overviews[_MIN_OVERVIEWS:]

    def take(self) -> list[PageOutline]:
        taken, self._pages, self._overviews = self._pages + self._overviews, [], []
        return taken


def _lot(page: PageOutline) -> tuple[int, str]:
    return hash64(page.name), page.name


def _products(page: PageOutline, template: SiteTemplate, age: PageAge) -> PageProducts:
    products, own = page.products, page.product
    if own and not own.sku and not own.options and (code := template.code(page)):
        products = [replace(each, sku=code) if each is own else each for each in products]
    placed = template.price(page)
    is_confirmed = own and placed and placed.value == own.price
    is_guess = "price" in page.guesses and len(page.candidates) > 1 and not is_confirmed
    return PageProducts(page.name, page.url, products, page.candidates, is_guess, age)
