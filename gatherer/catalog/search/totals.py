"""Counts the rows of a search."""

from dataclasses import replace

from sqlalchemy import ColumnElement, Connection, func, select

from gatherer.catalog.affiliated_copies import route_states
from gatherer.catalog.prices.ordering import currencies_in_use
from gatherer.catalog.queries import Query, age_limits, on_sites
from gatherer.store.history import Snapshot, counter_value
from gatherer.store.tables.core import products, sites, versions


def count_rows(connection: Connection, query: Query, tests: list[ColumnElement[bool]]) -> int:
    """The number of rows that the versions which pass some tests give."""
    count: ColumnElement[int] = func.count()
    if query.one_per_product:
        shared = versions.c.variant_hash
        count = count - func.count(shared) + func.count(shared.distinct())
    elif query.one_per_group:
        count = func.count(func.coalesce(products.c.group_id, products.c.id).distinct())
        tests = [*tests, products.c.id == versions.c.product_id]
    if query.limits_price and not (query.is_narrow or query.display_currency):
        tests = [*tests, versions.c.currency.in_(currencies_in_use(connection))]  # For the index.
    return connection.scalar(select(count).select_from(versions).where(*tests)) or 0


def stored_total(connection: Connection, query: Query, at: Snapshot) -> int | None:
    """The total of a search for whole sites, from their own counts. None if those cannot tell."""
    if replace(query, sites=(), areas=(), sort=None) != Query():
        return None
    if route_states(connection, at) or age_limits(connection, versions, at):
        return None
    listed = select(sites.c.id.label("site_id"), sites.c.product_count).subquery()
    counted = select(func.sum(listed.c.product_count)).where(*on_sites(connection, query, listed))
    total = int(connection.scalar(counted) or 0)
    return total if counter_value(connection, "sequence") == at.sequence else None
