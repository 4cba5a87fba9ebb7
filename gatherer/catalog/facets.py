"""Counts a search's results by brand, option, price range and so on."""

from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import replace
from decimal import Decimal
from functools import cache, partial
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Connection, func, select

from gatherer.catalog.price_ranges import price_ranges
from gatherer.catalog.queries import Query
from gatherer.catalog.rates.exchange import Rates
from gatherer.store.filter_columns import option_name, read_options
from gatherer.store.offer_terms import NO_CURRENCY
from gatherer.store.tables.core import sites, versions
from mapper.values.money import minor_digits
from mapper.values.text import fold

OPTION_PREFIX = "option:"
ALL_OPTIONS = "option:*"

_MAX_VALUES = 50
_MAX_OPTIONS = 10
_WITHOUT_FILTER: dict[str, dict[str, Any]] = {
    "site": {"sites": ()},
    "seller": {"sellers": ()},
    "brand": {"brands": ()},
    "availability": {"availability": ()},
    "currency": {"currency": None},
    "condition": {"conditions": ()},
    "on_sale": {"on_sale": None},
    "price": {"min_price": None, "max_price": None},
}
"""A facet is counted without its own filter, so that it shows the other choices too."""

Conditions = Callable[[Query], list[ColumnElement[bool]]]
"""Gives the conditions for a version to match a query."""
_Row = tuple[tuple[Any, ...], int, int | None]
"""Some values, how many versions have them, and the product whose variants those are, if any."""


class FacetValue(NamedTuple):
    value: str
    results: int


class PriceRange(NamedTuple):
    """A facet's value whose bounds, as price limits, give just the results that it counts."""

    value: str
    results: int
    min_price: Decimal
    max_price: Decimal
    currency: str


Facets = dict[str, Sequence[FacetValue | PriceRange]]


def count_facets(
    connection: Connection, query: Query, conditions: Conditions, names: Sequence[str]
) -> Facets:
    counter, found = _FacetCounter(connection, query, conditions), Facets()
    for name in dict.fromkeys(names):
        if name == ALL_OPTIONS:
            common = [each.value for each in counter.option_names()[:_MAX_OPTIONS]]
            for option in dict.fromkeys([*common, *(option for option, _ in query.options)]):
                found[OPTION_PREFIX + option] = counter.option_values(option)
        elif name.startswith(OPTION_PREFIX):
            found[name] = counter.option_values(option_name(name.removeprefix(OPTION_PREFIX)))
        elif name == "option":
            found[name] = counter.option_names()
        elif name == "price":
            found[name] = counter.prices()
        else:
            found[name] = counter.column(name)
    return found


class _FacetCounter:
    """The facets of one search. Options that are counted under the same filters share a scan."""

    def __init__(self, connection: Connection, query: Query, conditions: Conditions) -> None:
        self._connection, self._query, self._conditions = connection, query, conditions
        self._option_rows = cache(self._read_option_rows)

    def column(self, facet: str) -> list[FacetValue]:
        c, query = versions.c, self._without(facet)
        if facet == "on_sale":
            rows = self._rows(query, [c.on_sale])
            return _commonest(_tally(rows, lambda on_sale: ["true" if on_sale else "false"]))
        # Grouping by an expression makes the database filter first, and not walk the facet's index.
        if facet == "site":
            names = dict(self._connection.execute(select(sites.c.id, sites.c.name)).all())
            rows = self._rows(query, [func.min(c.site_id)], by=[c.site_id + 0])
            return _commonest(_tally(rows, lambda site_id: [names[site_id]]))
        key = c.get(f"{facet}_key", c[facet])
        rows = self._rows(query, [func.min(c[facet])], by=[key.concat("")])
        depth = max((category.count(">") + 2 for category in query.categories), default=1)

        def labels(value: str | None) -> list[str]:
            if value is None or (facet, value) == ("currency", NO_CURRENCY):
                return []
            return [" > ".join(value.split(" > ")[:depth]) if facet == "category" else value]

        return _by_spelling(rows, labels)

    def option_names(self) -> list[FacetValue]:
        return _by_spelling(self._option_rows(self._query), dict)

    def option_values(self, option: str) -> list[FacetValue]:
        key, query = fold(option), self._query
        others = tuple(pair for pair in query.options if fold(option_name(pair[0])) != key)
        rows = self._option_rows(replace(query, options=others))
        return _by_spelling(rows, lambda pairs: [v for name, v in pairs if fold(name) == key])

    def prices(self) -> list[PriceRange]:
        """The ranges of each currency, the commonest first; or else those of the display prices."""
        c, by_currency = versions.c, defaultdict[str, list[_Row]](list)
        columns, unindexed = [c.currency, c.price_millionths], c.currency.concat("")
        shown = [func.min(column) for column in columns]
        rows = self._rows(self._without("price"), shown, by=[unindexed, c.price_millionths])
        target = self._query.display_currency
        converter = cache(partial(_converter, self._query.rates, target))
        for (currency, price), count, product in rows:
            if price is not None and (convert := converter(currency)):
                by_currency[target or currency].append(((convert(price),), count, product))
        found = [list(_ranges(code, rows)) for code, rows in sorted(by_currency.items())]
        found.sort(key=lambda ranges: -sum(each.results for each in ranges))
        return [each for ranges in found for each in ranges]

    def _without(self, facet: str) -> Query:
        return replace(self._query, **_WITHOUT_FILTER.get(facet, {}))

    def _read_option_rows(self, query: Query) -> list[_Row]:
        rows = self._rows(query, [versions.c.option_values])
        return [((read_options(column),), count, product) for (column,), count, product in rows]

    def _rows(self, query: Query, shown: list[Any], by: list[Any] | None = None) -> list[_Row]:
        product = [versions.c.variant_hash] if query.one_per_product else []
        counted = select(*shown, func.count(), *product).where(*self._conditions(query))
        rows = self._connection.execute(counted.group_by(*by or shown, *product))
        width = len(shown)
        return [(row[:width], row[width], row[-1] if product else None) for row in rows]


def _tally(rows: Iterable[_Row], labels: Callable[..., Iterable[Hashable]]) -> Counter[Any]:
    """How many results have each label. The variants of one product count once."""
    counts, seen = Counter[Any](), set()
    for values, count, product in rows:
        for label in labels(*values):
            if product is None:
                counts[label] += count
            elif (label, product) not in seen:
                seen.add((label, product))
                counts[label] += 1
    return counts


def _by_spelling(rows: list[_Row], labels: Callable[..., Iterable[str]]) -> list[FacetValue]:
    """Count labels without case or accents, and show each in its commonest spelling."""
    offers = _tally(((values, count, None) for values, count, _ in rows), labels)
    shown = {fold(each.value): each.value for each in reversed(_commonest(offers, limit=None))}
    merged = {label: shown[fold(label)] for label in offers}
    return _commonest(_tally(rows, lambda *values: {merged[label] for label in labels(*values)}))


def _commonest(counts: Counter[str], limit: int | None = _MAX_VALUES) -> list[FacetValue]:
    ranked = sorted(counts.items(), key=lambda pair: (-pair[1], pair[0]))
    return list(map(FacetValue._make, ranked[:limit]))


def _converter(rates: Rates, target: str | None, currency: str) -> Callable[[int], int] | None:
    """From millionths to the display price's, rounded half up as it is. None without a rate."""
    if target is None:
        return int
    if (factor := rates.factor(currency, target)) is None:
        return None
    step: int = 10 ** (6 - minor_digits(target))
    over, under = factor.numerator, factor.denominator * step
    return lambda price: (2 * price * over + under) // (2 * under) * step


def _ranges(currency: str, rows: list[_Row]) -> Iterator[PriceRange]:
    ranges = price_ranges(_tally(rows, lambda price: [price]))
    starts = [low for low, _ in ranges]
    counts = _tally(rows, lambda price: [bisect_right(starts, price) - 1])
    for at, bounds in enumerate(ranges):
        low, high = (Decimal(bound).scaleb(-6).normalize() for bound in bounds)
        yield PriceRange(f"{low:f}–{high:f} {currency}", counts[at], low, high, currency)
