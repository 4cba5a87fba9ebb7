"""What was read from each of a site's pages. A page whose row is deleted is read again."""

from collections.abc import Container, Iterator, Sequence
from typing import NamedTuple

from sqlalchemy import Connection, bindparam, exists, select

from gatherer.store.database import (
    BATCH_SIZE,
    Database,
    Writing,
    delete_some,
    in_batches,
    release_cache,
)
from gatherer.store.tables.core import fetches
from gatherer.store.tables.fetching import frontier, page_readings

_c = page_readings.c


class StoredReading(NamedTuple):
    kind: str
    blob_id: int
    address_hash: int
    inputs: str
    """A digest of all that decides the result, apart from the content."""
    data: bytes


def site_readings(database: Database, site_id: int, kind: str) -> Iterator[StoredReading]:
    query = select(*_c[StoredReading._fields]).filter_by(site_id=site_id, kind=kind)
    with database.reading() as connection:
        rows = connection.execute(query, execution_options={"yield_per": 100})
        for some in rows.partitions():
            yield from map(StoredReading._make, some)
            release_cache(connection)


def save_readings(site_id: int, connection: Connection, readings: Sequence[StoredReading]) -> None:
    """Each takes the place of any other of its kind for the same content and address."""
    newest = {each[:3]: each._asdict() | {"site_id": site_id} for each in readings}
    names = "site_id", "blob_id", "kind", "address_hash"
    same = page_readings.delete().where(*(_c[name] == bindparam(name) for name in names))
    connection.execute(same, [{name: row[name] for name in names} for row in newest.values()])
    connection.execute(page_readings.insert(), list(newest.values()))


def delete_other_readings(
    database: Database, writing: Writing, site_id: int, pages: Container[tuple[int, int]]
) -> None:
    """Keep only the readings of some pages, each given by its blob and the hash of its address."""
    rows = database.rows(select(_c.id, _c.blob_id, _c.address_hash).filter_by(site_id=site_id))
    for batch in in_batches(row.id for row in rows if row[1:] not in pages):
        with writing() as connection:
            connection.execute(page_readings.delete().where(_c.id.in_(batch)))


def prune_readings(connection: Connection, limit: int = BATCH_SIZE) -> int:
    """Delete some readings of blobs that no run or crawl refers to. Returns how many."""
    in_run, in_crawl = (exists().where(t.c.blob_id == _c.blob_id) for t in (fetches, frontier))
    return delete_some(connection, page_readings, ~in_run & ~in_crawl, limit)
