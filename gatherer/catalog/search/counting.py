"""Counts a search's results, in all and by some columns, in the cheapest way that applies."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

from sqlalchemy import ColumnElement, Connection, Select, and_, func, select

from gatherer.catalog.affiliated_copies import route_states
from gatherer.catalog.prices.ordering import currencies_in_use
from gatherer.catalog.queries import Query, age_limits, conditions
from gatherer.catalog.search.best_offers import is_best_offer
from gatherer.catalog.search.estimates import Total, sampled_total, unfiltered_total
from gatherer.catalog.search.kept_counts import KeptCounts
from gatherer.catalog.search.narrowing import narrowed
from gatherer.catalog.text_search.matches import TextMatches
from gatherer.store.conditions import indexed_if, is_in
from gatherer.store.history import Snapshot
from gatherer.store.statements import BoundSql, Condition, sql_template
from gatherer.store.tables.core import products, versions

Offers = Mapping[tuple[Any, ...], int]
"""For each set of values of some columns, the number of matching versions."""

_c, _VARIANT = versions.c, versions.alias()
_NO_FILTER = Query()
_MAX_READ = 12_000
"""Up to so many matches are read once for all facets. The database groups any more."""


class ResultCounter:
    """For one query. Unless it is `exact`, a text with very many results has them estimated."""

    def __init__(
        self,
        connection: Connection,
        query: Query,
        matches: TextMatches | None,
        at: Snapshot,
        *,
        exact: bool,
    ) -> None:
        self._connection, self._query, self._at, self._exact = connection, query, at, exact
        self._all_matches = matches
        self.matches, self._unapplied = matches, query
        if matches:
            self.matches, self._unapplied = narrowed(connection, query, matches)
        self.kept = KeptCounts(connection, at)
        self._columns: dict[Sequence[str], Mapping[str, Sequence[Any]] | None] = {}

    def of(self, query: Query) -> "ResultCounter":
        """The counter of the same search with fewer filters."""
        if query == self._query:
            return self
        other = ResultCounter(
            self._connection, query, self._all_matches, self._at, exact=self._exact
        )
        other.kept = self.kept
        return other

    @cached_property
    def total(self) -> Total:
        if not self._query.one_per_group and (kept := self.kept.offers_by(self._query, ())):
            return Total(kept[0][0])
        return self._quick_total or Total(self._rows())

    @property
    def level(self) -> int:
        """That of the sample which `offers_by` counts in, or 0 if it counts all."""
        is_large = self.matches and self.matches.may_be_many and not self._exact
        return self._quick_total.level if is_large and self._quick_total else 0

    def scale(self, read: tuple[str, ...]) -> float:
        """How many matches each that `offers_by` counts stands for."""
        if not self.level or self.total.is_sample_count:
            return 1 << self.level
        # So that the counts of a facet add up to the total.
        return self.total.rows / max(sum(self.offers_by(read[:1], read).values()), 1)

    def offers_by(self, columns: Sequence[str], read: tuple[str, ...]) -> Offers:
        """If the matches must be read, it is once for all the columns in `read`."""
        if (rows := self.kept.offers_by(self._query, columns)) is None:
            if (values := self._read(read)) is not None:
                return Counter(zip(*(values.get(name, ()) for name in columns), strict=True))
            rows = _grouped(tuple(columns), *self._tests()).rows(self._connection)
        return {tuple(row[:-1]): row[-1] for row in rows}

    def prices_between(self, currency: str, low: int, high: int) -> dict[int, int]:
        """How many matches of a query with no text have each price in a span."""
        tests = conditions(self._connection, self._query, None, versions, self._at, probe=True)
        counted = _prices_between(*tests, currency=currency, low=low, high=high)
        return dict(counted.rows(self._connection))

    @cached_property
    def _quick_total(self) -> Total | None:
        """That of a text, from the index or from a sample."""
        if not (matches := self.matches):
            return None
        if (
            not matches.plan.related
            and self._is_text_alone
            and (total := unfiltered_total(self._connection, matches, self._at, exact=self._exact))
        ):
            return total
        if matches.may_be_many and not self._exact:
            return sampled_total(matches, self._rows_in_sample)
        return None

    @property
    def _is_text_alone(self) -> bool:
        """Whether the results are just the visible ones of the `matches`."""
        return not (
            replace(self._unapplied, text="", exact=False, sort=None, as_of=None) != _NO_FILTER
            or age_limits(self._connection, versions, self._at)
            or route_states(self._connection, self._at)
        )

    def _read(self, names: tuple[str, ...]) -> Mapping[str, Sequence[Any]] | None:
        """Some columns of the matches, unless there are too many."""
        if names not in self._columns:
            rows = _values(names, *self._tests(), limit=_MAX_READ + 1).rows(self._connection)
            columns = dict(zip(names, zip(*rows, strict=True), strict=False))
            self._columns[names] = columns if len(rows) <= _MAX_READ else None
        return self._columns[names]

    def _tests(self) -> list[Condition]:
        matches, level = self.matches, self.level
        ids = (matches.sample(level) if level else matches.ids) if matches else None
        if matches and level and self._query.one_per_product:
            ids = _with_variants(matches.ids, *self._are_results(ids))
        return conditions(self._connection, self._query, ids, versions, self._at)

    def _rows_in_sample(self, ids: BoundSql) -> int:
        return int(_count(None, *self._are_results(ids)).scalar(self._connection))

    def _are_results(self, ids: BoundSql | None) -> list[Condition]:
        connection, query, at = self._connection, self._query, self._at
        tests = conditions(connection, query, ids, versions, at)
        return tests + is_best_offer(connection, query, self.matches, at)

    def _rows(self) -> int:
        connection, query, matches = self._connection, self._query, self.matches
        tests = conditions(connection, query, matches.ids if matches else None, versions, self._at)
        if query.one_per_group and query.one_per_product:
            tests += is_best_offer(connection, query, matches, self._at)
        if query.limits_price and not (query.is_narrow or query.display_currency):
            tests.append(is_in(_c.currency, values=currencies_in_use(connection)))  # For the index.
        once = "product" if query.one_per_product else "group" if query.one_per_group else None
        return int(_count(once, *tests).scalar(connection))


@sql_template
def _count(once: str | None, *tests: Condition) -> Select[Any]:
    """It counts each `product` or `group` once."""
    count: ColumnElement[int] = func.count()
    if once == "product":
        count = count - func.count(_c.variant_hash) + func.count(_c.variant_hash.distinct())
    elif once == "group":
        count = func.count(func.coalesce(products.c.group_id, products.c.id).distinct())
        tests = *tests, products.c.id == _c.product_id
    return select(count).select_from(versions).where(*tests)


@sql_template
def _values(columns: tuple[str, ...], *tests: Condition, limit: Any) -> Select[Any]:
    return select(*(_c[name] for name in columns)).where(*tests).limit(limit)


@sql_template
def _with_variants(matches: Select[Any], *tests: Condition) -> Any:
    """The ids of some rows and of their matching variants: a sample of whole products."""
    own = select(_c.id, _c.variant_hash).where(*tests).correlate(None).subquery()
    other = _VARIANT.c
    is_variant = other.variant_hash == own.c.variant_hash, (other.id + 0).in_(matches)
    ids = select(func.coalesce(other.id, own.c.id))
    return ids.outerjoin_from(own, _VARIANT, and_(*is_variant)).correlate(None)


@sql_template
def _grouped(columns: tuple[str, ...], *tests: Condition) -> Select[Any]:
    # Grouping by an expression makes the database filter first, and not walk the column's index.
    first, *rest = (_c[name] for name in columns)
    keys, shown = list[Any]([first, *rest]), list[Any]([first, *rest])
    if first.name in ("site_id", "currency", "brand_key", "category_key", "seller_key"):
        keys[0], shown[0] = indexed_if(False, first), func.min(first)
    return select(*shown, func.count()).where(*tests).group_by(*keys)


@sql_template
def _prices_between(*tests: Condition, currency: Any, low: Any, high: Any) -> Select[int, int]:
    price = _c.price_millionths
    within = _c.currency == currency, price.between(low, high)
    return select(price, func.count()).where(*within, *tests).group_by(price)
