"""Reads a site's stored tables, their versions and their rows."""

import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import datetime
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Connection, RowMapping, Select, Table, select

from gatherer.errors import InvalidError, NotFoundError
from gatherer.store import cursors, history
from gatherer.store.database import Database, is_among
from gatherer.store.history import Snapshot
from gatherer.store.row_tables import rows_table
from gatherer.store.sites import Site
from gatherer.store.tables.core import documents, runs
from gatherer.store.tables.site_tables import site_tables, table_versions
from gatherer.tables.model import Cell, Field, TableShape, read_cell

MAX_ROW_VERSIONS = 1000
_BATCH_SIZE = 1000


@dataclass(frozen=True)
class StoredTable:
    """A table in one snapshot."""

    id: int
    sql_name: str
    kept: bool
    """The admin's choice now. `shape.kept` says whether this version was stored."""
    shape: TableShape
    rows: int
    changed_at: datetime
    at: Snapshot

    @property
    def state(self) -> str:
        return "dropped" if not self.kept else "kept" if self.shape.present else "gone"


class TableVersion(NamedTuple):
    """What one run did to a table."""

    run_id: int
    since: datetime
    rows: int
    added: int
    changed: int
    removed: int
    changes: list[str]


def list_tables(database: Database, site: Site, as_of: datetime | None = None) -> list[StoredTable]:
    """A site's tables, in the order in which they first appeared."""
    with database.reading() as connection:
        return tables_at(connection, site, history.snapshot(connection, database.now(), as_of))


def tables_by_site(
    database: Database, among: list[int] | None = None
) -> dict[int, list[StoredTable]]:
    """The tables of all sites and views, or of those with some ids, by the site's id."""
    tests = [] if among is None else [is_among(site_tables.c.site_id, among)]
    with database.reading() as connection:
        return _tables(connection, history.snapshot(connection, database.now(), None), *tests)


def tables_at(connection: Connection, site: Site, at: Snapshot) -> list[StoredTable]:
    return _tables(connection, at, site_tables.c.site_id == site.id).get(site.id, [])


def _tables(
    connection: Connection, at: Snapshot, *tests: ColumnElement[bool]
) -> dict[int, list[StoredTable]]:
    c = table_versions.c
    rows = connection.execute(
        select(*site_tables.c["id", "site_id", "sql_name", "kept"])
        .add_columns(c.shape, c.total, runs.c.finished_at)
        .join_from(site_tables, table_versions)
        .join(runs, runs.c.id == c.opened_run)
        .where(*tests, history.is_published_at(table_versions, at))
        .order_by(site_tables.c.id)
    ).all()
    history.check_not_pruned(connection, at)
    found: dict[int, list[StoredTable]] = {}
    for r in rows:
        shape = TableShape.loads(r.shape)
        table = StoredTable(r.id, r.sql_name, r.kept, shape, r.total, r.finished_at, at)
        found.setdefault(r.site_id, []).append(table)
    return found


def table_named(
    database: Database, site: Site, name: str, as_of: datetime | None = None
) -> StoredTable:
    return find_table(list_tables(database, site, as_of), site, name, as_of)


def find_table(
    tables: list[StoredTable], site: Site, name: str, as_of: datetime | None
) -> StoredTable:
    """The table with that SQL name, or with that own name if no other table has it."""
    found = [each for each in tables if each.sql_name == name] or [
        each for each in tables if each.shape.name.casefold() == name.casefold()
    ]
    if not found:
        when = f" at {as_of:%Y-%m-%dT%H:%M:%SZ}" if as_of else ""
        raise NotFoundError(f"{site.name} {'had' if as_of else 'has'} no table {name}{when}.")
    if len(found) > 1:
        names = ", ".join(each.sql_name for each in found)
        raise InvalidError("table", f"Several tables are called {name}. Name one of {names}.")
    return found[0]


def list_versions(
    database: Database, table: StoredTable, limit: int, before: int | None = None
) -> list[TableVersion]:
    """A table's versions, newest first. `before` is a run's id."""
    c = table_versions.c
    query = (
        select(runs.c.id, runs.c.finished_at, c.total, c.added, c.changed, c.removed, c.changes)
        .join_from(table_versions, runs, runs.c.id == c.opened_run)
        .where(c.table_id == table.id, runs.c.sequence.is_not(None))
        .order_by(runs.c.sequence.desc())
    )
    if before is not None:  # One site's runs publish in the order in which they start.
        query = query.where(runs.c.id < before)
    rows = database.rows(query.limit(limit))
    return [TableVersion._make([*row[:-1], json.loads(row.changes)]) for row in rows]


@dataclass(frozen=True)
class StoredRow:
    """One version of a row."""

    key: int
    parent: int | None
    document: str
    since: datetime
    until: datetime | None
    """When it was replaced or removed, if that was by the time of the snapshot."""
    cells: dict[str, Cell]
    """By field id."""


@dataclass(frozen=True)
class RowPage:
    """Some rows, in document order."""

    table: StoredTable
    rows: list[StoredRow]
    next: str | None


class RowFilter(NamedTuple):
    """A condition on rows, with a name that identifies it in cursors."""

    name: str
    test: Callable[[StoredTable, Table], ColumnElement[bool]]


def read_page(
    database: Database,
    site: Site,
    name: str,
    *,
    limit: int,
    as_of: datetime | None = None,
    cursor: str | None = None,
    parent: int | None = None,
    where: RowFilter | None = None,
) -> RowPage:
    """A page of rows. All pages of a cursor share a snapshot. `parent` is a row's key."""
    purpose = f"rows {site.id} {name} {as_of} {parent} {where and where.name}"
    with database.reading() as connection:
        after = None
        if cursor:
            snapshots, place = cursors.decode(connection, purpose, cursor)
            if len(snapshots) != 1 or [type(each) for each in place] != [int]:
                raise InvalidError("cursor", "This is not a cursor that the same query gave.")
            (at,), (after,) = snapshots, place
        else:
            at = history.snapshot(connection, database.now(), as_of)
        table = find_table(tables_at(connection, site, at), site, name, as_of)
        rows, query = _versions_query(table)
        query = query.where(history.is_published_at(rows, at))
        if parent is not None:
            query = query.where(rows.c.parent_row_id == parent)
        if where:
            query = query.where(where.test(table, rows))
        if after is not None:
            query = query.where(rows.c.row_order > after)
        found = _read(connection, table, query.order_by(rows.c.row_order).limit(limit + 1))
        following = None
        if len(found) > limit:
            following = cursors.encode(connection, purpose, [at], [found[limit - 1]["row_order"]])
    return RowPage(
        table, [_stored_row(table.shape.shown, each) for each in found[:limit]], following
    )


def all_rows(database: Database, table: StoredTable, *, past: bool = False) -> Iterator[StoredRow]:
    """In document order; with `past`, every version up to the snapshot, oldest first."""
    rows, query = _versions_query(table)
    order = rows.c.version_id if past else rows.c.row_order
    query = query if past else query.where(history.is_published_at(rows, table.at))
    rest = query = query.order_by(order).limit(_BATCH_SIZE)
    fields = table.shape.fields if past else table.shape.shown
    while True:
        with database.reading() as connection:
            found = _read(connection, table, rest)
        yield from (_stored_row(fields, each) for each in found)
        if len(found) < _BATCH_SIZE:
            return
        rest = query.where(order > found[-1][order.name])


def row_history(database: Database, table: StoredTable, key: int) -> list[StoredRow]:
    """A row's last `MAX_ROW_VERSIONS` versions up to the snapshot, oldest first."""
    rows, query = _versions_query(table)
    query = query.where(rows.c.row_id == key).order_by(rows.c.version_id.desc())
    with database.reading() as connection:
        found = _read(connection, table, query.limit(MAX_ROW_VERSIONS)) if key < 2**63 else []
    if not found:
        raise NotFoundError(f"{table.sql_name} has no row {key}.")
    return [_stored_row(table.shape.fields, each) for each in reversed(found)]


def _versions_query(table: StoredTable) -> tuple[Table, Select[Any]]:
    rows, last = rows_table(table.sql_name, table.shape.columns), table.at.sequence
    opened, closed = runs.alias("opened"), runs.alias("closed")
    times = opened.c.finished_at.label("valid_from"), closed.c.finished_at.label("valid_to")
    return rows, (
        select(rows, documents.c.address.label("document"), *times)
        .join_from(rows, opened, (opened.c.id == rows.c.opened_run) & (opened.c.sequence <= last))
        .join(documents, documents.c.id == rows.c.document_id)
        .outerjoin(closed, (closed.c.id == rows.c.closed_run) & (closed.c.sequence <= last))
    )


def _read(connection: Connection, table: StoredTable, query: Select[Any]) -> list[RowMapping]:
    found = list(connection.execute(query).mappings())
    history.check_not_pruned(connection, table.at)
    return found


def _stored_row(fields: list[Field], found: RowMapping) -> StoredRow:
    key, parent, document = found["row_id"], found["parent_row_id"], found["document"]
    cells = {each.id: read_cell(each, found) for each in fields}
    return StoredRow(key, parent, document, found["valid_from"], found["valid_to"], cells)
