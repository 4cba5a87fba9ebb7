"""A product that several affiliated routes bring is stored once for each, and listed once.

Which copy is listed is worked out when reading, so history needs nothing more, and the next copy
takes over in the very transaction that closes the first.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import timedelta
from typing import Any

from sqlalchemy import Connection, FromClause, Select, case, exists, func, select, true

from gatherer.config.site_settings import GathererKind
from gatherer.store.connections.dialects import sorts_before
from gatherer.store.database import Database
from gatherer.store.history import Snapshot, is_visible_at, snapshot
from gatherer.store.read_cache import until_changed
from gatherer.store.run_reports import RunTally
from gatherer.store.statements import Condition, sql_template
from gatherer.store.tables.core import products, runs, sites, versions

SiteFilter = Callable[[FromClause], Sequence[Condition]]
"""Given a table with a `site_id`, the filters for the sites that a reader asks about."""

_BEHIND_AFTER = timedelta(days=2)
_CURRENT, _BEHIND, _EXPIRED = range(3)
_ALWAYS = sql_template(true)()


def route_states(connection: Connection, at: Snapshot) -> dict[int, int]:
    """For each affiliated site, whether it is current, behind, or past its age limit."""
    states = {}
    for site_id, hours in _affiliated_sites(connection):
        age = at.time - (_last_confirmed(site=site_id, time=at.time).scalar(connection) or at.time)
        expired = hours and age > timedelta(hours=hours)
        states[site_id] = _EXPIRED if expired else _BEHIND if age > _BEHIND_AFTER else _CURRENT
    return states


@until_changed
def _affiliated_sites(connection: Connection) -> Sequence[Any]:
    return _select_affiliated().rows(connection)


@sql_template
def _select_affiliated() -> Select[Any, Any]:
    affiliated = sites.c.options.like(f'%"{GathererKind.AFFILIATED.value}"%')
    return select(sites.c.id, sites.c.max_age_hours).where(affiliated)


@sql_template
def _last_confirmed(*, site: Any, time: Any) -> Select[Any]:
    confirming = select(runs.c.finished_at).filter_by(confirms=True, site_id=site)
    return confirming.where(runs.c.finished_at <= time).order_by(runs.c.id.desc()).limit(1)


def is_preferred_copy(
    connection: Connection, rows: FromClause, at: Snapshot, among: SiteFilter = lambda _: []
) -> Condition:
    """A filter for versions with no copy that came by a fresher, shorter or older route."""
    if not (states := route_states(connection, at)):
        return _ALWAYS
    own, other, rival = products.alias(), products.alias(), versions.alias()
    late = {site_id: state for site_id, state in states.items() if state}

    def rank(copy: FromClause) -> list[Any]:
        state = [case(late, value=copy.c.site_id, else_=_CURRENT)] if late else []
        return [*state, copy.c.hops, copy.c.id]

    better = exists().where(
        own.c.id == rows.c.product_id,
        other.c.origin_hash == own.c.origin_hash,
        sorts_before(rank(other), rank(own)),
        rival.c.product_id == other.c.id,
        is_visible_at(rival, at),
        *among(other),
    )
    return rows.c.origin.is_(None) | ~better.correlate(rows)


def count_rerouted_as_changed(database: Database, run_id: int, tally: RunTally) -> RunTally:
    """A run's tally, with the products that only changed route counted as changed."""
    other, added, still_open = products.alias(), versions.alias(), versions.alias()
    query = select(func.count(products.c.origin_hash.distinct())).where(
        versions.c.closed_run == run_id,
        products.c.id == versions.c.product_id,
        ~exists().where(
            still_open.c.product_id == products.c.id, still_open.c.closed_run.is_(None)
        ),
        other.c.origin_hash == products.c.origin_hash,
        added.c.product_id == other.c.id,
        added.c.opened_run + 0 == run_id,
    )
    rerouted = min(database.scalar(query) or 0, tally.added, tally.removed)
    added_count, removed_count = tally.added - rerouted, tally.removed - rerouted
    return replace(
        tally, added=added_count, removed=removed_count, changed=tally.changed + rerouted
    )


def count_products(database: Database) -> int:
    with database.reading() as connection:
        at = snapshot(connection, database.now())
        total = connection.scalar(select(func.sum(sites.c.product_count))) or 0
        surplus = select(func.count() - func.count(products.c.origin_hash.distinct()))
        surplus = surplus.select_from(products.join(versions)).where(is_visible_at(versions, at))
        return int(total) - (
            connection.scalar(surplus.where(products.c.origin_hash.is_not(None))) or 0
        )
