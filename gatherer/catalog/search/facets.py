"""Counts a search's results by brand, option, price range and so on."""

from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from decimal import Decimal
from functools import cache, partial
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Connection, func, select

from gatherer.catalog.queries import Query
from gatherer.catalog.rates.exchange import Rates
from gatherer.catalog.search.price_ranges import price_ranges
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


@dataclass(slots=True)
class _Matches:
    """The matching versions that have some value."""

    offers: int = 0
    alone: int = 0
    """Those that are a result each."""
    products: set[int] = field(default_factory=set)
    """The `variant_hash` of the others."""

    @property
    def results(self) -> int:
        return self.alone + len(self.products)


_ByValue = Mapping[Any, _Matches]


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
        self._options = cache(self._read_options)

    def column(self, facet: str) -> list[FacetValue]:
        c, query = versions.c, self._without(facet)
        if facet == "on_sale":
            found = self._read(query, [c.on_sale])
            return _commonest(_regroup(found, lambda row: ["true" if row[0] else "false"]))
        # Grouping by an expression makes the database filter first, and not walk the facet's index.
        if facet == "site":
            names = dict(self._connection.execute(select(sites.c.id, sites.c.name)).all())
            found = self._read(query, [func.min(c.site_id)], by=[c.site_id + 0])
            return _commonest(_regroup(found, lambda row: [names[row[0]]]))
        key = c.get(f"{facet}_key", c[facet])
        found = self._read(query, [func.min(c[facet])], by=[key.concat("")])
        depth = max((category.count(">") + 2 for category in query.categories), default=1)

        def labels(row: tuple[str | None]) -> list[str]:
            if (value := row[0]) is None or (facet, value) == ("currency", NO_CURRENCY):
                return []
            return [" > ".join(value.split(" > ")[:depth]) if facet == "category" else value]

        return _commonest(_one_spelling(_regroup(found, labels)))

    def option_names(self) -> list[FacetValue]:
        return _commonest(_one_spelling(_regroup(self._options(self._query), dict)))

    def option_values(self, option: str) -> list[FacetValue]:
        key, query = fold(option), self._query
        others = tuple(pair for pair in query.options if fold(option_name(pair[0])) != key)
        found = self._options(replace(query, options=others))
        values = _regroup(found, lambda pairs: [v for name, v in pairs if fold(name) == key])
        return _commonest(_one_spelling(values))

    def prices(self) -> list[PriceRange]:
        """The ranges of each currency, the commonest first; or else those of the display prices."""
        c, target = versions.c, self._query.display_currency
        converter = cache(partial(_converter, self._query.rates, target))
        shown = [func.min(c.currency), c.price_millionths]
        found = self._read(self._without("price"), shown, by=[c.currency.concat(""), shown[1]])
        by_currency = defaultdict[str, list[tuple[int, _Matches]]](list)
        for (currency, price), matches in found.items():
            if price is not None and (convert := converter(currency)):
                by_currency[target or currency].append((convert(price), matches))
        ranges = [_ranges(code, by_currency[code]) for code in sorted(by_currency)]
        ranges.sort(key=lambda some: -sum(each.results for each in some))
        return [each for some in ranges for each in some]

    def _without(self, facet: str) -> Query:
        return replace(self._query, **_WITHOUT_FILTER.get(facet, {}))

    def _read_options(self, query: Query) -> _ByValue:
        found = self._read(query, [versions.c.option_values])
        return {tuple(read_options(column)): matches for (column,), matches in found.items()}

    def _read(self, query: Query, shown: list[Any], by: list[Any] | None = None) -> _ByValue:
        product = [versions.c.variant_hash] if query.one_per_product else []
        counted = select(*shown, func.count(), *product).where(*self._conditions(query))
        found, width = defaultdict[Any, _Matches](_Matches), len(shown)
        for row in self._connection.execute(counted.group_by(*by or shown, *product)).all():
            matches = found[row[:width]]
            matches.offers += row[width]
            if product and row[-1] is not None:
                matches.products.add(row[-1])
            else:
                matches.alone += row[width]
        return found


def _regroup(found: _ByValue, labels: Callable[[Any], Iterable[Hashable]]) -> _ByValue:
    """The matches under each of their value's labels."""
    return _merge((label, matches) for value, matches in found.items() for label in labels(value))


def _merge(labelled: Iterable[tuple[Hashable, _Matches]]) -> _ByValue:
    merged = defaultdict[Hashable, _Matches](_Matches)
    for label, matches in labelled:
        total = merged[label]
        total.offers += matches.offers
        total.alone += matches.alone
        total.products |= matches.products
    return merged


def _one_spelling(found: _ByValue) -> _ByValue:
    """Labels that differ in case or accents, under the spelling of the most offers."""
    ranked = sorted(found, key=lambda label: (-found[label].offers, label))
    shown = {fold(label): label for label in reversed(ranked)}
    return _regroup(found, lambda label: [shown[fold(label)]])


def _commonest(found: _ByValue) -> list[FacetValue]:
    values = (FacetValue(label, matches.results) for label, matches in found.items())
    return sorted(values, key=lambda each: (-each.results, each.value))[:_MAX_VALUES]


def _converter(rates: Rates, target: str | None, currency: str) -> Callable[[int], int] | None:
    """From millionths to the display price's, rounded half up as it is. None without a rate."""
    if target is None:
        return int
    if (factor := rates.factor(currency, target)) is None:
        return None
    step: int = 10 ** (6 - minor_digits(target))
    over, under = factor.numerator, factor.denominator * step
    return lambda price: (2 * price * over + under) // (2 * under) * step


def _ranges(currency: str, prices: list[tuple[int, _Matches]]) -> list[PriceRange]:
    counts = Counter[int]()
    for price, matches in prices:
        counts[price] += matches.results
    bounds, found = price_ranges(counts), []
    starts = [low for low, _ in bounds]
    within = _merge((bisect_right(starts, price) - 1, matches) for price, matches in prices)
    for at, pair in enumerate(bounds):
        low, high = (Decimal(bound).scaleb(-6).normalize() for bound in pair)
        label = f"{low:f}–{high:f} {currency}"
        found.append(PriceRange(label, within[at].results, low, high, currency))
    return found
