"""Sorting search results by price or by total, within each currency or across them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from math import ceil, floor
from operator import eq
from typing import Any

from sqlalchemy import ColumnElement, Connection

from gatherer.catalog.prices.comparison import UNKNOWN, PriceComparison
from gatherer.catalog.prices.ordering import Limits, converted_limits, total_value
from gatherer.catalog.search.segments import Segment
from gatherer.store.conditions import all_of, compares, is_in
from gatherer.store.statements import Condition, sql_template
from gatherer.store.tables.core import versions

_c = versions.c
_CONVERTED, _NO_TOTAL, _UNPRICED = "=", "_", "~"
"""Segments come in the order of their names, and a currency code sorts between the first two."""


@dataclass(frozen=True)
class _ConvertedSegment(Segment):
    """The prices of several currencies, merged by their exact value.

    Each currency's are read in the order of the price index. A position is a currency, a price
    and an id.
    """

    currencies: Sequence[tuple[str, Condition, Fraction]] = ()
    """Each code, with its condition and its factor."""

    def rows(
        self,
        connection: Connection,
        tests: Sequence[Condition],
        after: Sequence[Any],
        wanted: int,
    ) -> list[Sequence[Any]]:
        factors = {code: factor for code, _, factor in self.currencies}
        found: list[Sequence[Any]] = []
        for code, is_own, factor in self.currencies:
            start = self._start(after[1] * factors[after[0]] / factor, after[2]) if after else ()
            own = super().rows(connection, [*tests, is_own], start, wanted)
            found += [(code, *row) for row in own]
        found.sort(key=lambda row: (row[1] * factors[row[0]], row[2]), reverse=self.descending)
        return found[:wanted]

    def _start(self, price: Fraction, last_id: int) -> tuple[int, int]:
        """The position in one currency's index, for a price that may lie between two of its own."""
        if price.denominator == 1 and price < UNKNOWN:
            return int(price), last_id
        if self.descending:
            return min(floor(price), UNKNOWN), UNKNOWN
        return min(ceil(price), UNKNOWN), 0


def price_segments(
    comparison: PriceComparison,
    currencies: Sequence[str],
    *,
    only: str | None,
    descending: bool,
    use_index: bool,
    limits: Limits,
) -> Iterator[Segment]:
    """Known totals if the comparison is `with_shipping`, then other prices, then no price.

    `currencies` are those in use, and a search may be for `only` one.
    """
    currencies = [code for code in currencies if only in (None, code)]
    has = {code: compares(_c.currency, eq, use_index, value=code) for code in currencies}
    price, target = _c.price_millionths, comparison.display_currency
    converted, apart = [], []
    for code in currencies:
        if target and (factor := comparison.rates.factor(code, target)):
            within = converted_limits(versions, limits, factor, target)
            converted.append((code, all_of(has[code], *within), factor))
        else:
            apart.append(code)
    prefix = ""
    tests: list[Condition] = [_is_known(price, True)]
    if comparison.with_shipping:
        total = _total(comparison, tuple(currencies))
        known, keys = _is_known(total, True), [total, _c.id]
        if converted:
            displayed = is_in(_c.currency, use_index, values=[code for code, _, _ in converted])
            yield Segment(_CONVERTED, [displayed, known], keys, descending)
        for code in apart:
            yield Segment(code, [has[code], known], keys, descending)
        prefix, tests = _NO_TOTAL, [*tests, _is_known(total, False)]
    if converted:
        yield _ConvertedSegment(prefix + _CONVERTED, tests, [price, _c.id], descending, converted)
    for code in apart:
        yield Segment(prefix + code, [has[code], *tests], [price, _c.id], descending)
    for code in currencies if limits == (None, None) else ():
        yield Segment(_UNPRICED + code, [has[code], _is_known(price, False)], [_c.id])


@sql_template
def _total(comparison: PriceComparison, currencies: tuple[str, ...]) -> ColumnElement[int]:
    return total_value(comparison, currencies, versions).label("total")


@sql_template
def _is_known(amount: ColumnElement[int], is_known: bool) -> ColumnElement[bool]:
    return amount.is_not(None) if is_known else amount.is_(None)
