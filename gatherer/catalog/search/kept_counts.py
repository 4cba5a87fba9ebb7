"""Totals and facets from the counts that runs keep, for searches that those can answer."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

from sqlalchemy import BigInteger, Connection, Select, cast, func, select

from gatherer.catalog.affiliated_copies import route_states
from gatherer.catalog.queries import Query, filter_conditions, stale_sites
from gatherer.store.history import Snapshot, counter_value, is_valid_at
from gatherer.store.product_counts import BREAKDOWNS, COMMON, GIVEN_UP
from gatherer.store.statements import Condition, sql_template
from gatherer.store.tables.core import sites
from gatherer.store.tables.counts import product_counts

_c = product_counts.c
_FILTER_COLUMNS = {
    "sites": "site_id",
    "areas": "site_id",
    "availability": "availability",
    "currency": "currency",
    "conditions": "condition",
    "on_sale": "on_sale",
    "brands": "brand_key",
    "categories": "category_key",
    "sellers": "seller_key",
    "options": "option_keys",
}
"""The filters that the counts can apply."""
_NO_FILTER = Query()


class KeptCounts:
    """For one search. Its transaction must see one state of the database throughout."""

    def __init__(self, connection: Connection, at: Snapshot) -> None:
        self._connection, self._at = connection, at

    def offers_by(self, query: Query, columns: Sequence[str]) -> Sequence[Sequence[Any]] | None:
        """Each set of values that matches have, and then their number. None if it is not kept."""
        name = _breakdown(query, columns)
        if name is None or self._stale is None or name in self._given_up:
            return None
        tests = filter_conditions(self._connection, query, product_counts, self._at, probe=True)
        current = _is_current(breakdown=name, stale=self._stale, time=self._at.time)
        return _sums(tuple(columns), current, *tests).rows(self._connection)

    @cached_property
    def _stale(self) -> list[int] | None:
        """The sites to leave out. None if the search sees other versions than were counted."""
        connection, at = self._connection, self._at
        if counter_value(connection, "sequence") != at.sequence or route_states(connection, at):
            return None
        wholly, partly = stale_sites(connection, at)
        return None if partly else wholly

    @cached_property
    def _given_up(self) -> list[str]:
        return _given_up().scalars(self._connection)


def _breakdown(query: Query, columns: Sequence[str]) -> str | None:
    """The first that has the columns, and those of the query's filters."""
    if query.text:
        return None
    unused = {name: getattr(_NO_FILTER, name) for name in _FILTER_COLUMNS}
    if replace(query, **unused).without_presentation != _NO_FILTER or query.one_per_product:
        return None
    filtered = (c for name, c in _FILTER_COLUMNS.items() if getattr(query, name) != unused[name])
    needed = {*columns, *filtered}.difference(["site_id", *COMMON])
    return next((name for name, own in BREAKDOWNS.items() if needed.issubset(own)), None)


@sql_template
def _is_current(*, breakdown: Any, stale: Any, time: Any) -> Any:
    is_counted = (_c.breakdown == breakdown) & _c.site_id.not_in(stale)
    return is_counted & is_valid_at(product_counts, time)


@sql_template
def _sums(columns: tuple[str, ...], *tests: Condition) -> Select[Any]:
    values = [_c[name] for name in columns]
    offers = cast(func.coalesce(func.sum(_c.offers), 0), BigInteger)
    return select(*values, offers).where(*tests).group_by(*values)


@sql_template
def _given_up() -> Select[str]:
    each_site = _c.breakdown.in_(list(BREAKDOWNS)), _c.site_id.in_(select(sites.c.id))
    return select(_c.breakdown).where(*each_site, _c.digest == GIVEN_UP)
