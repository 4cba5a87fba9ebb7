"""Counts a search's results by brand, option, price range and so on."""

from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import replace
from decimal import Decimal
from functools import cache, lru_cache, partial
from typing import Any, NamedTuple

from sqlalchemy import Connection, Select, select

from gatherer.catalog.name_keys import category_levels
from gatherer.catalog.queries import Query
from gatherer.catalog.rates.exchange import Rates
from gatherer.catalog.search.counting import Offers, ResultCounter
from gatherer.catalog.search.price_ranges import price_ranges, sharpened
from gatherer.store.filter_columns import option_name, read_options
from gatherer.store.offer_terms import NO_CURRENCY
from gatherer.store.statements import sql_template
from gatherer.store.tables.core import sites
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

_COLUMNS = {
    "site": ("site_id",),
    "price": ("currency", "price_millionths"),
    "option": ("option_values",),
    **{name: (f"{name}_key", name) for name in ("seller", "brand", "category")},
}
"""Those that a facet is counted from, unless that is the one of its name."""

_Tally = Mapping[tuple[Any, int | None], int]
"""Matching versions by a value, and by their `variant_hash` if variants are one result."""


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
    connection: Connection, query: Query, results: ResultCounter, names: Sequence[str]
) -> tuple[Facets, list[str]]:
    """The facets, and the names of those whose counts are estimates."""
    if not names:
        return {}, []
    counter = _FacetCounter(connection, query, results, names)
    found, estimated = Facets(), []
    for name in dict.fromkeys(each for asked in names for each in counter.expanded(asked)):
        found[name] = counter.values(name)
        if (scale := counter.scale(name)) != 1:
            found[name] = [v._replace(results=round(v.results * scale)) for v in found[name]]
            estimated.append(name)
    return found, estimated


def _columns(facet: str, query: Query) -> tuple[str, ...]:
    return *_COLUMNS.get(facet, [facet]), *["variant_hash"] * query.one_per_product


class _FacetCounter:
    """The facets of one search. Options that are counted under the same filters share a scan."""

    def __init__(
        self, connection: Connection, query: Query, results: ResultCounter, names: Sequence[str]
    ) -> None:
        self._connection, self._query = connection, replace(query, one_per_group=False)
        self._results = cache(results.of)
        self._options = cache(self._read_options)
        columns = (column for name in names for column in _columns(name.partition(":")[0], query))
        self._all_columns = tuple(sorted(set(columns)))

    def expanded(self, name: str) -> list[str]:
        if name != ALL_OPTIONS:
            return [name]
        common = [each.value for each in self._option_names()[:_MAX_OPTIONS]]
        return [OPTION_PREFIX + option for option in (*common, *dict(self._query.options))]

    def values(self, facet: str) -> Sequence[FacetValue | PriceRange]:
        if facet.startswith(OPTION_PREFIX):
            return self._option_values(facet)
        if facet == "option":
            return self._option_names()
        return self._prices() if facet == "price" else self._column(facet)

    def scale(self, facet: str) -> float:
        return self._results(self._without(facet)).scale(self._all_columns)

    def _column(self, facet: str) -> list[FacetValue]:
        query = self._without(facet)
        found = self._read(query, facet)
        if facet == "on_sale":
            return _commonest(_regroup(found, lambda row: ["true" if row[0] else "false"]))
        if facet == "site":
            names = dict(_site_names().rows(self._connection))
            return _commonest(_regroup(found, lambda row: [names[row[0]]]))
        found = _first_spellings(found)
        if facet == "category":
            depth = max((len(category_levels(each)) + 1 for each in query.categories), default=1)
            found = _regroup(found, partial(_top_levels, depth))
        elif facet == "currency":
            found = _regroup(found, lambda code: [] if code == NO_CURRENCY else [code])
        return _commonest(_one_spelling(found))

    def _option_names(self) -> list[FacetValue]:
        return _commonest(_one_spelling(_regroup(self._options(self._query), dict)))

    def _option_values(self, facet: str) -> list[FacetValue]:
        key, found = _option_key(facet), self._options(self._without(facet))
        values = _regroup(found, lambda pairs: [v for name, v in pairs if fold(name) == key])
        return _commonest(_one_spelling(values))

    def _prices(self) -> list[PriceRange]:
        """The ranges of each currency, the commonest first; or else those of the display prices."""
        query = self._without("price")
        if (ranges := self._kept_prices(query)) is None:
            ranges = self._read_prices(query)
        ranges.sort(key=lambda some: -sum(each.results for each in some))
        return [each for some in ranges for each in some]

    def _kept_prices(self, query: Query) -> list[list[PriceRange]] | None:
        results, columns = self._results(query), ("currency", "price_bucket", "price_step")
        if query.display_currency or (rows := results.kept.offers_by(query, columns)) is None:
            return None
        buckets, steps = defaultdict[str, Counter[int]](Counter), dict[str, int]()
        for currency, bucket, step, offers in rows:
            buckets[currency][bucket] += offers
            steps[currency] = min(step, steps.get(currency, step))
        ranges = []
        for code in sorted(buckets):
            look_up = partial(results.prices_between, code)
            ranges.append(
                _ranges(code, sharpened(buckets[code], steps[code], look_up), {}, steps[code])
            )
        return ranges

    def _read_prices(self, query: Query) -> list[list[PriceRange]]:
        results = defaultdict[str, dict[int, int]](dict)
        variants = defaultdict[str, dict[int, list[int]]](lambda: defaultdict(list))
        offers, by_product = self._offers(query, "price"), query.one_per_product
        rows = _displayed(offers, query.rates, query.display_currency)
        for row, count in rows:
            if (price := row[1]) is not None:
                if by_product and row[2] is not None:
                    variants[row[0]][row[2]].append(price)
                    count = 1
                counts = results[row[0]]
                counts[price] = counts.get(price, 0) + count
        return [_ranges(code, results[code], variants[code]) for code in sorted(results)]

    def _without(self, facet: str) -> Query:
        if facet.startswith(OPTION_PREFIX):
            key = _option_key(facet)
            others = (pair for pair in self._query.options if fold(option_name(pair[0])) != key)
            return replace(self._query, options=tuple(others))
        return replace(self._query, **_WITHOUT_FILTER.get(facet, {}))

    def _read_options(self, query: Query) -> _Tally:
        return _regroup(self._read(query, "option"), lambda row: [tuple(read_options(row[0]))])

    def _read(self, query: Query, facet: str) -> _Tally:
        found = self._offers(query, facet).items()
        if query.one_per_product:
            return {(row[:-1], row[-1]): offers for row, offers in found}
        return {(row, None): offers for row, offers in found}

    def _offers(self, query: Query, facet: str) -> Offers:
        return self._results(query).offers_by(_columns(facet, query), self._all_columns)


def _option_key(facet: str) -> str:
    return fold(option_name(facet.removeprefix(OPTION_PREFIX)))


@lru_cache(maxsize=8192)
def _top_levels(depth: int, category: str) -> tuple[str]:
    return (" > ".join(category.split(" > ", depth)[:depth]),)


@sql_template
def _site_names() -> Select[int, str]:
    return select(sites.c.id, sites.c.name)


def _regroup(found: _Tally, labels: Callable[[Any], Iterable[Hashable]]) -> _Tally:
    """The matches under each of their value's labels."""
    merged = defaultdict[Any, int](int)
    for (value, product), offers in found.items():
        for label in labels(value):
            merged[label, product] += offers
    return merged


def _first_spellings(found: _Tally) -> _Tally:
    """From rows of a key and a name, or of a name alone: all of a key under its lowest name."""
    by_key: dict[Any, tuple[str, int]] = {}
    for (row, product), offers in found.items():
        if (name := row[-1]) is not None:
            if other := by_key.get(key := (row[0], product)):
                name, offers = min(name, other[0]), offers + other[1]
            by_key[key] = name, offers
    merged = defaultdict[Any, int](int)
    for (_, product), (name, offers) in by_key.items():
        merged[name, product] += offers
    return merged


def _one_spelling(found: _Tally) -> _Tally:
    """Labels that differ in case or accents, under the spelling of the most offers."""
    offers = defaultdict[str, int](int)
    for (label, _), count in found.items():
        offers[label] += count
    folded = {label: fold(label) for label in offers}
    if len(set(folded.values())) == len(folded):
        return found
    ranked = sorted(offers, key=lambda label: (-offers[label], label))
    shown = {folded[label]: label for label in reversed(ranked)}
    return _regroup(found, lambda label: [shown[folded[label]]])


def _commonest(found: _Tally) -> list[FacetValue]:
    results = defaultdict[str, int](int)
    for (label, product), offers in found.items():
        results[label] += offers if product is None else 1
    ranked = sorted(results, key=lambda label: (-results[label], label))
    return [FacetValue(label, results[label]) for label in ranked[:_MAX_VALUES]]


def _displayed(
    offers: Offers, rates: Rates, target: str | None
) -> Iterable[tuple[tuple[Any, ...], int]]:
    """Rows that start with a currency and a price, in any display currency, and their counts."""
    if target is None:
        return offers.items()
    converter = cache(partial(_converter, rates, target))
    return (
        ((target, convert(price), *rest), count)
        for (currency, price, *rest), count in offers.items()
        if price is not None and (convert := converter(currency))
    )


def _converter(rates: Rates, target: str, currency: str) -> Callable[[int], int] | None:
    """From millionths to the display price's, rounded half up as it is. None without a rate."""
    if (factor := rates.factor(currency, target)) is None:
        return None
    step: int = 10 ** (6 - minor_digits(target))
    over, under = factor.numerator, factor.denominator * step
    return lambda price: (2 * price * over + under) // (2 * under) * step


def _ranges(
    currency: str, results: Mapping[int, int], variants: Mapping[int, list[int]], step: int = 10**6
) -> list[PriceRange]:
    """`results` count a product once for each price, and `variants` has its prices."""
    bounds, found = price_ranges(results, step), []
    within = partial(bisect_right, [low for low, _ in bounds[1:]])
    counts = [0] * len(bounds)
    for at, count in zip(map(within, results), results.values(), strict=True):
        counts[at] += count
    for prices in variants.values():
        for at, count in Counter(map(within, prices)).items():
            counts[at] -= count - 1
    for pair, count in zip(bounds, counts, strict=True):
        low, high = (Decimal(bound).scaleb(-6).normalize() for bound in pair)
        found.append(PriceRange(f"{low:f}–{high:f} {currency}", count, low, high, currency))
    return found
