"""Tells a page's own product and its main list from the other products in its embedded state."""

import re
from collections import defaultdict
from collections.abc import Set
from dataclasses import replace
from decimal import Decimal
from functools import cached_property
from urllib.parse import parse_qsl, urlsplit

from mapper.html.links import is_home_page, preferred_url, url_key
from mapper.html.page import Page
from mapper.html.text import leading_text
from mapper.shops.currencies import resolve_currency
from mapper.shops.product import (
    PageProduct,
    fill_gaps,
    shared_by_variants,
    with_price_of,
    without_price,
)
from mapper.shops.scripts import scripted_currency
from mapper.shops.state.decoding import embedded_values
from mapper.shops.state.details import read_details, variant_options, with_options
from mapper.shops.state.keys import mentions_price
from mapper.shops.state.objects import Entry, StateItem, StatePlace, as_text, find_items, text_of
from mapper.shops.state.paging import is_paged
from mapper.shops.state.prices import Scales, priced, whole_number_scales
from mapper.shops.state.quotes import KeyPath, has_own_amount, stated_currency
from mapper.shops.state.urls import PageAddresses, last_segment, slug_of, written_url
from mapper.shops.words import MAX_NAME_LENGTH, bigrams, name_similarity

_TITLE_PARTS = re.compile(r"\s[-–—:|·•]+\s")
_PRODUCT_ADDRESS = re.compile(r"(?i)[/?&](?:p|dp|item|produ[ck]t)\w*[/=.]")

Found = tuple[StatePlace, StateItem]


class PageState:
    """The products in a page's state. Nothing is decoded until it is asked for."""

    def __init__(self, page: Page, shown: Set[Decimal] = frozenset()) -> None:
        """`shown` are the amounts in the page's text or markup, which tell units from cents."""
        self._page, self._shown = page, shown
        self._url = preferred_url(page)
        self._base = page.base or self._url
        self._signs: dict[str, str | None] = {}
        self.addresses = PageAddresses(page)

    @cached_property
    def _sources(self) -> list[list[Found]]:
        values = embedded_values(self._page, mentions_price)
        return [found for name, value in values if (found := list(find_items(name, value)))]

    @cached_property
    def _groups(self) -> list[list[Found]]:
        """The products that stand under the same keys, each once."""
        groups: dict[object, dict[int, Found]] = defaultdict(dict)
        for number, source in enumerate(self._sources):
            for place, item in source:
                groups[number, place.path, place.is_aside].setdefault(id(item), (place, item))
        return [list(group.values()) for group in groups.values()]

    def own_rows(self, name: str | None = None) -> list[PageProduct]:
        """The page's own product, or its variants. `name` is its title, if that is known."""
        own = self._own(name)
        if own is None:
            return []
        place, item = own
        parent, variants = self._read(item, self._scales(own).divisors)
        if place.is_under("analytics") or len(variants) < 2:
            parent = fill_gaps(parent, replace(variants[0], options=())) if variants else parent
            return [replace(parent, needs_confirmation=place.is_under("analytics"))]
        group = parent.sku or slug_of(item.entry) or as_text(item.entry.get("id")) or parent.title
        shared = replace(
            shared_by_variants(without_price(parent)), variant_group=group, availability=None
        )
        return [fill_gaps(variant, shared) for variant in variants]

    def list_rows(self) -> list[PageProduct]:
        """The main list, with one row for each product at its lowest price."""
        if not self.main_list:
            return []
        scales = self._scales(self.main_list[0]).divisors
        rows = (self._read(item, scales)[0] for _, item in self.main_list)
        return [
            replace(row, url=url, listed=True)
            for row, url in zip(rows, self._urls(self.main_list), strict=True)
        ]

    def list_urls(self) -> list[str]:
        return list(filter(None, self._urls(self.main_list)))

    def entries(self) -> list[Entry]:
        """The objects of all products, in whichever list."""
        return [item.entry for group in self._groups for _, item in group]

    def bare_numbers(self) -> frozenset[Decimal]:
        """The whole prices that nothing but their size shows to be units or cents."""
        found = self._own(None) or next(iter(self.main_list), None)
        return self._scales(found).bare_numbers if found else frozenset()

    def has_products(self) -> bool:
        return any(row.has_price for row in self.own_rows() or self.list_rows())

    def _urls(self, group: list[Found]) -> list[str | None]:
        return self.addresses.of([item.entry for _, item in group], "product")

    @cached_property
    def main_list(self) -> list[Found]:
        def rank(group: list[Found]) -> tuple[bool, bool, int]:
            return not group[0][0].is_under("teasers"), is_paged(group[0][0]), len(group)

        lists = (
            group
            for group in self._groups
            if (len(group) > 1 or group[0][0].is_in_list)
            and not (group[0][0].is_aside or group[0][0].is_under("analytics"))
        )
        return max(lists, key=rank, default=[])

    def _own(self, name: str | None) -> Found | None:
        if not self._groups:
            return None
        heading = name or leading_text(self._page.tree.css_first("h1"), MAX_NAME_LENGTH)
        title = self._page.title[:MAX_NAME_LENGTH]
        names = [heading, *_TITLE_PARTS.split(title)[:2], title]
        scores: dict[Found, tuple[object, ...]] = {}
        for group in self._groups:
            for place, item in group:
                if place.is_in_list and place.is_under("teasers"):
                    continue  # The home page's, which a shop may give for any address.
                is_alone = len(group) == 1 and not place.is_in_list
                is_here = self._is_at_address(item, is_alone=is_alone)
                similarity = name_similarity(item.title, *names)
                is_named = (
                    similarity >= 0.8 if is_alone or name else similarity == 1 and len(group) == 1
                )
                is_only = is_alone and not heading and is_here is None and not self.main_list
                if is_here is False and bigrams(item.title) not in map(bigrams, names):
                    continue
                if is_here or ((is_named or is_only) and not place.is_aside):
                    is_tracked = place.is_under("analytics")
                    scores[place, item] = (
                        not is_tracked,
                        bool(is_here),
                        round(similarity, 1),
                        not place.is_aside,
                        len(item.variants),
                        is_alone,
                        len(item.entry),
                    )
        if not name and is_home_page(self._page):
            return None
        return max(scores, key=scores.__getitem__, default=None)

    def _is_at_address(self, item: StateItem, *, is_alone: bool) -> bool | None:
        """Whether the page's address is the product's. None if either has none."""
        if not self._url:
            return None
        url, slug = written_url(item.entry, self._base), slug_of(item.entry)
        if url and url_key(url).partition("/")[2] == url_key(self._url).partition("/")[2]:
            return True
        name = (last_segment(self._url) or ("", "", ""))[1]
        if slug and slug.strip("/").rpartition("/")[2] == name:
            return True
        if is_alone or _PRODUCT_ADDRESS.search(self._url):
            parts = urlsplit(self._url)
            names = {
                name,
                *parts.path.split("/"),
                *(v for k, v in parse_qsl(parts.query) if k != "page"),
            }
            own = url and "?" not in url and (last_segment(url) or ("", None))[1]
            if names & (
                {slug, own, as_text(item.entry.get("id")), text_of(item.entry, "sku")} - {None}
            ):
                return True
        return False if url or slug else None

    def _scales(self, found: Found) -> Scales:
        source = next(each for each in self._sources if found in each)
        items = (each for _, item in source for each in (item, *item.variants))
        return whole_number_scales(
            (each.quotes for each in items), self._shown, self._currency(found[1])
        )

    def _currency(self, item: StateItem) -> str | None:
        quotes = [quote for each in (item, *item.variants[:1]) for quote in each.quotes]
        if len(stated := {quote.currency for quote in quotes} - {None}) == 1:
            return stated.pop()
        sign = next((quote.sign for quote in quotes if quote.sign), None)
        if sign and not stated:
            return self._sign_currency(sign)
        return stated_currency(item.entry) or self._page_currency

    @cached_property
    def _page_currency(self) -> str | None:
        return scripted_currency(self._page)

    def _sign_currency(self, sign: str) -> str | None:
        if sign not in self._signs:
            self._signs[sign] = resolve_currency(sign, self._page, "")
        return self._signs[sign]

    def _read(
        self, item: StateItem, scales: dict[KeyPath, int]
    ) -> tuple[PageProduct, list[PageProduct]]:
        """The product, at its own price or else its variants' lowest, and those variants."""
        currency = self._currency(item)

        def read(each: StateItem) -> PageProduct:
            price = priced(each.quotes, scales, currency, self._shown)
            details = replace(read_details(each.entry, self._base), title=item.title)
            return replace(
                with_price_of(details, price),
                currency=price.currency or currency,
                readings=price.readings,
            )

        parent, variants = read(item), {}
        for each in item.variants:
            row = with_options(read(each), variant_options(each.entry, item.entry, item.title))
            if row.sku or row.options or len(item.variants) == 1:
                is_own = each.quotes or has_own_amount(each.entry)
                variants[row.sku, row.options] = row if is_own else with_price_of(row, parent)
        rows = list(variants.values())
        cheapest = min(
            (row for row in rows if row.price), key=lambda row: row.price or 0, default=None
        )
        if cheapest and not parent.has_price:
            parent = replace(with_price_of(parent, cheapest), currency=cheapest.currency)
        states = {row.availability for row in rows}
        state = "in_stock" if "in_stock" in states else states.pop() if len(states) == 1 else None
        sku = parent.sku or (rows[0].sku if len(rows) == 1 else None)
        return replace(parent, sku=sku, availability=parent.availability or state), rows
