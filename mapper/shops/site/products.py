"""Reads a shop: each page by itself, then its template, then again the pages that this affects."""

import heapq
from collections import defaultdict
from collections.abc import Callable, Container, Iterable, Iterator, Mapping, Set
from dataclasses import replace
from datetime import datetime
from decimal import Decimal
from types import MappingProxyType

from mapper.html.page import Page
from mapper.shops.product import without_price
from mapper.shops.site.addresses import link_key, page_key
from mapper.shops.site.category_pages import category_pages
from mapper.shops.site.deduplication import deduplicate
from mapper.shops.site.editions import in_one_edition
from mapper.shops.site.outline import PageOutline
from mapper.shops.site.price_check import PageAge, PageProducts
from mapper.shops.site.rereading import correction, reread
from mapper.shops.site.spool import Spool, spool_of
from mapper.shops.site.templates import SiteTemplate, learn_template
from mapper.shops.site.tile_facts import TileFacts, TileIndex
from mapper.shops.state.prices import are_likely_cents
from mapper.values.text import hash64

PageOpener = Callable[[Container[str]], Iterable[Page]]
"""Parses again the pages with the given names."""

_SAMPLE_SIZE = 100
_MIN_OVERVIEWS = 10


def site_products(
    outlines: Iterable[PageOutline],
    reopen: PageOpener,
    now: datetime,
    ages: Mapping[str, PageAge] = MappingProxyType({}),
) -> Iterator[PageProducts]:
    """The pages in order of name, each with the products that it is the best source of."""
    with spool_of(PageOutline) as spool:
        tiles: defaultdict[int, set[TileFacts]] = defaultdict(set)
        listings, bare_numbers, onward = set[int](), set[Decimal](), {}
        for outline in outlines:
            spool.add(outline)
            bare_numbers |= outline.bare_numbers
            if outline.is_listing:
                listings.add(_page_digest(outline))
            elif outline.onward_links:
                onward[_page_digest(outline)] = outline.onward_links
            for each in outline.products:
                if each.listed and each.url:
                    tiles[hash64(link_key(each.url, outline.name))].add(TileFacts.of(each))
        template = learn_template(_sample(spool), tiles)
        corrected = in_one_edition(_corrected(spool, template, tiles, reopen, now))
        categories = category_pages(onward, listings)
        corrected = (_without_categories(each, categories) for each in corrected)
        if are_likely_cents(bare_numbers):
            corrected = map(_without_bare_prices, corrected)
        pages = (_products(each, template, ages.get(each.name, PageAge())) for each in corrected)
        yield from deduplicate(pages, template.list_parameters)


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


def _sample(outlines: Spool[PageOutline]) -> list[PageOutline]:
    """Some pages, whatever their order. The few that give an overview of a large shop are added."""

    def lot(page: PageOutline) -> tuple[int, str]:
        return hash64(page.name), page.name

    sample = heapq.nsmallest(_SAMPLE_SIZE, outlines, key=lot)
    if len(sample) == _SAMPLE_SIZE:
        last = lot(sample[-1])
        overviews = (p for p in outlines if (p.is_listing or p.is_home) and lot(p) > last)
        sample += heapq.nsmallest(_MIN_OVERVIEWS, overviews, key=lot)
    return sample


def _corrected(
    outlines: Spool[PageOutline],
    template: SiteTemplate,
    tiles: TileIndex,
    reopen: PageOpener,
    now: datetime,
) -> Iterator[PageOutline]:
    with spool_of(PageOutline) as waiting:
        offsets = {}
        for outline in outlines:
            if correction(outline, template, tiles):
                offsets[outline.name] = waiting.add(outline)
            else:
                yield outline
        for page in reopen(offsets) if offsets else ():
            first = waiting[offsets[page.name]]
            if how := correction(first, template, tiles):
                yield reread(page, first, how, template, now)


def _products(page: PageOutline, template: SiteTemplate, age: PageAge) -> PageProducts:
    products, own = page.products, page.product
    if own and not own.sku and not own.options and (code := template.code(page)):
        products = [replace(each, sku=code) if each is own else each for each in products]
    placed = template.price(page)
    is_confirmed = own and placed and placed.value == own.price
    is_guess = "price" in page.guesses and len(page.candidates) > 1 and not is_confirmed
    return PageProducts(page.name, page.url, products, page.candidates, is_guess, age)
