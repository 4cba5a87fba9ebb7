"""How much each site stores, and how that grows. Runs measure it, so that showing it is cheap."""

from collections import defaultdict
from collections.abc import Container
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cache
from typing import Any, Self

from sqlalchemy import (
    ColumnElement,
    Connection,
    Integer,
    Select,
    Table,
    bindparam,
    func,
    inspect,
    select,
)

from dtd import limits
from gatherer.store.database import IDS, Database, Writing, execute_in_batches
from gatherer.store.row_tables import parse_columns, rows_table
from gatherer.store.tables.core import blob_chunks, blobs, fetches, runs, sites, versions
from gatherer.store.tables.fetching import (
    link_sets,
    links,
    page_readings,
    run_archives,
    site_sizes,
    visits,
)
from gatherer.store.tables.site_tables import site_tables

_GROWTH_PERIOD = timedelta(days=30)
_SAMPLE_ROWS = 100
_LARGE_BYTES = 50 << 20
_ROW_BYTES = 60
"""About what the database adds to a row's values, for its header and its indexes."""
_INDEX_FACTOR = 1.5
"""About how much the search indexes multiply the size of a product's row."""
_c = site_sizes.c


@dataclass(frozen=True)
class SiteSize:
    """One site's share of the database, in bytes."""

    site: str
    removed: bool
    measured_at: datetime
    documents: int
    products: int
    """With their history, and the rows of the site's tables."""
    records: int
    """The records of runs, requests and links."""
    growth: int
    since: datetime
    """When the growth is counted from: 30 days ago, or the first measurement if that is later."""

    @property
    def total(self) -> int:
        return self.documents + self.products + self.records

    @property
    def growth_in_words(self) -> str:
        """Such as `+2.1 MiB in 30 days`."""
        if self.since == self.measured_at:
            return "not known yet"
        days = max(round((self.measured_at - self.since) / timedelta(days=1)), 1)
        change = f"{'-' if self.growth < 0 else '+'}{limits.format_size(abs(self.growth))}"
        return f"{change} in {days} day{'s' * (days > 1)}"


def all_sizes(database: Database) -> list[SiteSize]:
    """Every site that has been measured, largest first."""
    ends = [select(end(_c.id)).group_by(_c.site_id) for end in (func.min, func.max)]
    query = select(site_sizes, sites.c.name, sites.c.removed_at).order_by(_c.id)
    query = query.join_from(site_sizes, sites, sites.c.id == _c.site_id)
    measured = defaultdict(list)
    for row in database.rows(query.where(_c.id.in_(ends[0]) | _c.id.in_(ends[1]))):
        measured[row.site_id].append(row)
    found = [_site_size(rows[0], rows[-1]) for rows in measured.values()]
    return sorted(found, key=lambda size: (-size.total, size.site))


def record_size(
    database: Database,
    writing: Writing,
    site_id: int,
    *,
    always: bool = False,
    unchanged: bool = False,
) -> None:
    """Measure a site, only daily if large or unchanged. Its first and each day's last are kept."""
    now, own = database.now(), select(site_sizes).filter_by(site_id=site_id).order_by(_c.id)
    with database.reading() as connection:
        known = connection.execute(own).all()
        has_today = bool(known) and known[-1].measured_at.date() == now.date()
        if has_today and not always and (unchanged or _total(known[-1]) > _LARGE_BYTES):
            return
        parts = {
            "documents": _document_bytes(connection, {"site": site_id}),
            "products": _product_bytes(connection, {"site": site_id}),
            "records": _record_bytes(connection, {"site": site_id}),
        }
    obsolete = [row.id for row in known if row.measured_at <= now - _GROWTH_PERIOD][:-1]
    obsolete += [known[-1].id] if has_today and len(known) > 1 else []
    with writing() as connection:
        if obsolete:
            connection.execute(site_sizes.delete().where(_c.id.in_(obsolete)))
        connection.execute(site_sizes.insert(), {"site_id": site_id, "measured_at": now, **parts})


def _site_size(first: Any, last: Any) -> SiteSize:
    parts, growth = (last.documents, last.products, last.records), _total(last) - _total(first)
    removed = last.removed_at is not None
    return SiteSize(last.name, removed, last.measured_at, *parts, growth, first.measured_at)


def _total(row: Any) -> int:
    return int(row.documents + row.products + row.records)


@dataclass(frozen=True)
class _Estimate:
    """The size of some rows: their number, times the mean size of the first ones."""

    count: Select[Any]
    sample: Select[Any]

    @classmethod
    def of(
        cls, table: Table, *which: ColumnElement[bool], columns: Container[str] | None = None
    ) -> Self:
        read = (column for column in table.c if columns is None or column.name in columns)
        count = select(func.count()).select_from(table).where(*which)
        return cls(count, select(*read).where(*which).limit(_SAMPLE_ROWS))

    def measure(self, connection: Connection, site: dict[str, int]) -> int:
        if not (sample := connection.execute(self.sample, site).all()):
            return 0
        count = len(sample)
        if count == _SAMPLE_ROWS:
            count = connection.scalar(self.count, site) or 0
        values = (value for row in sample for value in row if value is not None)
        size = sum(len(value if isinstance(value, bytes) else str(value)) for value in values)
        return round(count * (size / len(sample) + _ROW_BYTES))


def _stored_bytes(column: Any, which: ColumnElement[bool]) -> Select[Any]:
    return select(func.coalesce(func.sum(func.length(column) + _ROW_BYTES), 0)).where(which)


class _Queries:
    """The queries for a site. Building them takes longer than running them for a small one."""

    def __init__(self) -> None:
        site, base = bindparam("site", type_=Integer), blobs.alias()
        of_runs = fetches.c.run_id.in_(select(runs.c.id).where(runs.c.site_id == site))
        own = select(fetches.c.blob_id).where(of_runs)
        bases = select(base.c.id).join_from(blobs, base, base.c.id == blobs.c.base_id)
        bases, sets = bases.where(base.c.digest.is_(None)), link_sets.c.blob_id.in_(own)
        self.chunks = _stored_bytes(blob_chunks.c.data, blob_chunks.c.blob_id.in_(own))
        self.chunks_of = _stored_bytes(blob_chunks.c.data, blob_chunks.c.blob_id.in_(IDS))
        self.pruned_bases = bases.where(blobs.c.id.in_(own))
        self.pruned_bases_of = bases.where(blobs.c.id.in_(IDS))
        self.blobs = _Estimate.of(blobs, blobs.c.id.in_(own))
        self.versions = _Estimate.of(versions, versions.c.site_id == site)
        self.tables = select(*site_tables.c["sql_name", "sql_columns"]).filter_by(site_id=site)
        self.archives = _stored_bytes(run_archives.c.data, run_archives.c.site_id == site)
        self.records = (
            _Estimate.of(runs, runs.c.site_id == site),
            _Estimate.of(visits, visits.c.site_id == site),
            _Estimate.of(fetches, of_runs),
            _Estimate.of(link_sets, sets),
            _Estimate.of(page_readings, page_readings.c.site_id == site),
            _Estimate.of(links, links.c.set_id.in_(select(link_sets.c.id).where(sets))),
        )


_queries = cache(_Queries)


def _document_bytes(connection: Connection, site: dict[str, int]) -> int:
    """The site's blobs as they are stored, and the pruned ones that those are stored against."""
    queries, pruned = _queries(), set[int]()
    total = connection.scalar(queries.chunks, site) + queries.blobs.measure(connection, site)
    new = set(connection.scalars(queries.pruned_bases, site))
    while new:
        pruned |= new
        further = execute_in_batches(connection, queries.pruned_bases_of, new)
        new = {row.id for row in further} - pruned
    sizes = execute_in_batches(connection, queries.chunks_of, pruned)
    return int(total + sum(row[0] for row in sizes))


def _product_bytes(connection: Connection, site: dict[str, int]) -> int:
    total = round(_INDEX_FACTOR * _queries().versions.measure(connection, site))
    for name, columns in connection.execute(_queries().tables, site).all():
        table = rows_table(name, parse_columns(columns))
        if inspect(connection).has_table(table.name):
            existing = {column["name"] for column in inspect(connection).get_columns(table.name)}
            total += _Estimate.of(table, columns=existing).measure(connection, {})
    return total


def _record_bytes(connection: Connection, site: dict[str, int]) -> int:
    archived = int(connection.execute(_queries().archives, site).scalar_one())
    return archived + sum(each.measure(connection, site) for each in _queries().records)
