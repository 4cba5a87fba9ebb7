"""The search of the Products pages: from a request's parameters to a numbered page of results."""

import re
from dataclasses import dataclass, replace
from decimal import Decimal
from math import ceil
from typing import Any

from flask import request

from gatherer.catalog.option_filters import parse_option
from gatherer.catalog.queries import Query
from gatherer.catalog.search.results import SearchPage, search
from gatherer.errors import GoneError, InvalidError
from gatherer.geo.areas import parse_areas
from gatherer.geo.store.scopes import offers_serving
from mapper.values.money import parse_amount
from mapper.values.money_words import currency_code
from web.context import database
from web.pages.forms import id_arg, time_arg

PAGE_SIZE = 25
MAX_PAGE = 400
"""A page reads the results before it, so that its address holds no snapshot that could age."""

SORTS = {
    "": "Best match",
    "price": "Price, low to high",
    "-price": "Price, high to low",
    "total_price": "Price with shipping",
    "title": "Title",
    "newest": "Latest change",
}
REPEATABLE = "site", "seller", "category", "brand", "availability", "condition", "option"
_SINGLE = (
    *("q", "exact", "sort", "grouped", "group_variants", "variants_of", "on_sale", "as_of"),
    *("currency", "min_price", "max_price", "display_currency", "serves", "near", "radius_km"),
)
_MAX_VALUES, _MAX_LENGTH = 50, 500

Given = dict[str, Any]
"""A request's parameters that are not empty. The `REPEATABLE` ones are lists."""


@dataclass(frozen=True)
class Results:
    """One numbered page of a search."""

    query: Query
    page: SearchPage
    number: int

    @property
    def first(self) -> int:
        """The place of its first row among all, from 1."""
        return (self.number - 1) * PAGE_SIZE + 1

    @property
    def last(self) -> int:
        return self.first + len(self.page.items) - 1

    @property
    def has_next(self) -> bool:
        return bool(self.page.next) and self.number < MAX_PAGE

    @property
    def mixes_currencies(self) -> bool:
        """Whether prices are sorted or limited as plain numbers, though their currencies differ."""
        query, page = self.query, self.page
        if query.display_currency or query.currency:
            return False
        codes = {item.product.currency for item in page.items if item.product.price is not None}
        codes |= {each.value for each in page.facets.get("currency", ())}
        return len(codes) > 1 and (query.limits_price or (query.sort or "").endswith("price"))


def given_parameters() -> Given:
    given: Given = {}
    for name in (*_SINGLE, *REPEATABLE):
        texts = (text.replace("\0", "").strip() for text in request.args.getlist(name))
        if values := list(dict.fromkeys(text[:_MAX_LENGTH] for text in texts if text)):
            given[name] = values[:_MAX_VALUES] if name in REPEATABLE else values[0]
    return given


def find_results(query: Query, facets: list[str]) -> Results:
    """The page that the request asks for, or the last if there are fewer."""
    number = id_arg("page", MAX_PAGE) or 1
    while True:
        offset = (number - 1) * PAGE_SIZE
        try:
            page = search(database(), query, limit=PAGE_SIZE, offset=offset, facets=facets)
        except GoneError as error:
            raise InvalidError("as_of", str(error)) from error
        if page.items or number == 1:
            groups = offers_serving(database(), query.areas, page.offers)
            return Results(query, replace(page, offers=groups), number)
        number = max(min(number - 1, ceil(page.total / PAGE_SIZE)), 1)


def is_on(given: Given, name: str, *, default: bool = False) -> bool:
    return given[name].lower() not in ("false", "0") if name in given else default


def parse_query(given: Given) -> Query:
    """An InvalidError names the bad parameter."""
    low, high = _amount(given, "min_price"), _amount(given, "max_price")
    if low is not None and high is not None and low > high:
        raise InvalidError("min_price", "The lowest price must not be above the highest.")
    variants_of = given.get("variants_of")
    return Query(
        text=given.get("q", ""),
        sites=tuple(given.get("site", ())),
        sellers=tuple(given.get("seller", ())),
        brands=tuple(given.get("brand", ())),
        categories=tuple(given.get("category", ())),
        availability=tuple(given.get("availability", ())),
        conditions=tuple(given.get("condition", ())),
        options=tuple(map(parse_option, given.get("option", ()))),
        currency=given.get("currency", "").upper() or None,
        min_price=low,
        max_price=high,
        sort=given.get("sort") if given.get("sort") in SORTS else None,
        on_sale=is_on(given, "on_sale") if "on_sale" in given else None,
        variants_of=variants_of and product_key("variants_of", variants_of),
        one_per_product=is_on(given, "group_variants"),
        one_per_group=is_on(given, "grouped", default=True),
        exact=is_on(given, "exact"),
        display_currency=_display_currency(given.get("display_currency")),
        as_of=time_arg(),
        areas=parse_areas(database(), given),
    )


def product_key(name: str, text: str) -> int:
    if not re.fullmatch(r"[0-9]{1,18}", text):
        raise InvalidError(name, "Choose a product.")
    return int(text)


def _amount(given: Given, name: str) -> Decimal | None:
    if name not in given:
        return None
    if (amount := parse_amount(given[name], ".")) is None:
        raise InvalidError(name, f'"{given[name][:40]}" is not an amount such as 19.90.')
    return amount.value


def _display_currency(text: str | None) -> str | None:
    code = currency_code(text.upper()) if text else None
    if text and not code:
        raise InvalidError("display_currency", f'"{text[:40]}" is not a currency such as EUR.')
    return code
