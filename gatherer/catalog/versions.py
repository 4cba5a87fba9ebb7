"""Writing product versions, closing them, and deleting them with their index entries."""

import json
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from datetime import datetime
from operator import itemgetter
from typing import Any, NamedTuple

from sqlalchemy import Connection, bindparam, select

from gatherer.catalog.version_rows import SEARCH_COLUMNS, PricePeriod
from gatherer.run.leases import Lease
from gatherer.store.database import in_batches, insert_rows, reserve_numbers
from gatherer.store.filter_columns import FILTER_COLUMNS, variant_hash
from gatherer.store.history import VersionedTable
from gatherer.store.product_counts import COUNTED_COLUMNS
from gatherer.store.product_origins import ProductOrigin
from gatherer.store.tables.core import products, runs, versions
from gatherer.store.tables.prices import shipping_rates
from gatherer.store.text_index.backends import text_index
from gatherer.store.text_index.maintenance import index_entries
from mapper.values.text import hash64

_COLUMNS = "id site_id opened_run product_id document_id fingerprint siblings xml".split()
_COLUMNS += ["variant_hash", *SEARCH_COLUMNS, *FILTER_COLUMNS]
_PERIOD_COLUMNS = [*SEARCH_COLUMNS, *FILTER_COLUMNS, "valid_from", "valid_until"]
_counted = itemgetter(*map(_PERIOD_COLUMNS.index, COUNTED_COLUMNS))
_OPEN = versions.c.closed_run.is_(None)
_SELECT_OPEN = (
    select(versions.c.product_id, versions.c.valid_from, versions.c.valid_until, versions.c.xml)
    .where(versions.c.product_id.in_(bindparam("keys", expanding=True)), _OPEN)
    .order_by(versions.c.product_id, versions.c.id)
)
_UPDATE_OPEN = versions.update().where(versions.c.product_id == bindparam("key"), _OPEN)
_UPDATE = versions.update().where(versions.c.id == bindparam("number"))


class NewVersion(NamedTuple):
    """What to write for one product."""

    product_id: int
    document_id: int
    fingerprint: int | None
    siblings: int
    periods: Sequence[PricePeriod]
    origin: str | None = None


def open_versions(
    connection: Connection, keys: Iterable[int], now: datetime
) -> dict[int, list[Any]]:
    """Each product's open versions, without the periods that are over."""
    found = defaultdict(list)
    for batch in in_batches(keys):
        for row in connection.execute(_SELECT_OPEN, {"keys": batch}):
            if row.valid_until is None or row.valid_until > now:
                found[row.product_id].append(row)
    return found


def update_sources(connection: Connection, unchanged: list[NewVersion]) -> None:
    """Point the open versions of unchanged products at the records that now give them."""
    if unchanged:
        names = "key", "document_id", "fingerprint", "siblings"
        connection.execute(_UPDATE_OPEN, [dict(zip(names, v[:4], strict=True)) for v in unchanged])


def write_versions(
    connection: Connection,
    site_id: int,
    run_id: int,
    new: list[NewVersion],
    on_indexing: Callable[[], None] = lambda: None,
) -> None:
    """Insert versions with their search entries. No reader sees them until the run is published.

    `on_indexing` is called before the longest statement, during which the GIL is free.
    """
    periods = [period for each in new for period in each.periods]
    number = reserve_numbers(connection, "versions", len(periods))
    entries = [(at, *p.texts, len(p.columns[1])) for at, p in enumerate(periods, number)]
    on_indexing()
    text_index(connection).add(connection, entries)
    rows, costs, dated, passed_on = [], [], [], []
    for key, document_id, fingerprint, siblings, own_periods, origin in new:
        for start, until, xml, columns, _, variant, filters, shipping in own_periods:
            shared = variant_hash(variant, site_id, origin) if variant else None
            head = number, site_id, run_id, key, document_id, fingerprint, siblings, xml, shared
            rows.append(head + columns + filters)
            if shipping:
                costs += [(number, *cost) for cost in shipping]
            if start or until:
                dated.append({"number": number, "valid_from": start, "valid_until": until})
            if origin:
                passed_on.append({"number": number, "origin": origin})
            number += 1
    insert_rows(connection, versions, _COLUMNS, rows)
    insert_rows(connection, shipping_rates, shipping_rates.c.keys(), costs)
    if dated:
        connection.execute(_UPDATE, dated)
    if passed_on:
        connection.execute(_UPDATE, passed_on)
        routes = [_route(each.product_id, each.origin) for each in new if each.origin]
        connection.execute(products.update().where(products.c.id == bindparam("key")), routes)


def counted_columns(periods: Iterable[PricePeriod]) -> list[tuple[Any, ...]]:
    """The `COUNTED_COLUMNS` of each period's version."""
    return [_counted(p.columns + p.filters + (p.start, p.until)) for p in periods]


def _route(key: int, saved: str) -> dict[str, int]:
    origin = ProductOrigin.from_json(json.loads(saved))
    origin_hash = hash64(f"{origin.installation} {origin.key}")
    return {"key": key, "origin_hash": origin_hash, "hops": len(origin.via)}


def close_versions(connection: Connection, run_id: int, product_ids: Sequence[int]) -> None:
    for batch in in_batches(product_ids):
        which = versions.c.product_id.in_(batch) & _OPEN
        connection.execute(versions.update().where(which).values(closed_run=run_id))


def _unindex(connection: Connection, ids: Sequence[int]) -> None:
    rows = connection.execute(
        select(*versions.c["id", "xml", "title"]).where(versions.c.id.in_(ids))
    )
    text_index(connection).remove(connection, index_entries(rows))
    connection.execute(shipping_rates.delete().where(shipping_rates.c.version_id.in_(ids)))


PRODUCT_VERSIONS = VersionedTable(versions, before_delete=_unindex)


def roll_back_versions(connection: Connection, run_id: int, product_ids: Sequence[int]) -> set[int]:
    """Roll back an unpublished run for a few products. Returns those that it had written."""
    own = versions.c.product_id.in_(product_ids)
    query = select(versions.c.product_id).where(own).filter_by(opened_run=run_id)
    written = set(connection.scalars(query))
    while PRODUCT_VERSIONS.roll_back(connection, run_id, own):
        pass
    return written


def prune_versions(lease: Lease, oldest: int) -> int:
    """Delete the versions that no snapshot from `oldest` on shows, earliest closed first."""
    closing = select(runs.c.id, runs.c.sequence).where(
        runs.c.sequence <= oldest, select(versions.c.id).filter_by(closed_run=runs.c.id).exists()
    )
    closers = lease.database.rows(closing.order_by(runs.c.sequence))
    return sum(PRODUCT_VERSIONS.prune(lease.writing, *closer) for closer in closers)


def close_products(lease: Lease, run_id: int, product_ids: Iterable[int]) -> int:
    """Take products out of the catalogue, in short transactions. Returns how many."""
    count = 0
    for batch in in_batches(product_ids):
        with lease.writing() as connection:
            close_versions(connection, run_id, batch)
        count += len(batch)
    return count
