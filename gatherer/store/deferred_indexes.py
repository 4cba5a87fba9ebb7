"""Lets the first large load into SQLite build the search indexes afterwards, by sorting.

Kept up row by row, an index with keys in no order has most of its pages rewritten by every commit.

They are dropped only while no version is stored, and whatever writes versions builds them before it
publishes. So no published product is ever without them, however a process ends. A migration that
drops one must allow for its absence.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import sqlalchemy as sa
from sqlalchemy import Connection, Index, select
from sqlalchemy.schema import CreateIndex, DropIndex

from gatherer.store.connections.dialects import not_for_oracle
from gatherer.store.database import Database, Writing
from gatherer.store.tables.core import versions

_UNORDERED = "brand_key category_key currency gtin shop_id title_key variant_hash".split()
_INDEXES = {str(each.name): each for each in versions.indexes if each.columns[0].name in _UNORDERED}
_NATIVE = not_for_oracle("whole tables")
_PARALLEL_SORTING = {"threads": 2, "cache_size": -1000}
"""Keys are handed to the sorting threads only once they outgrow the cache."""
_PRESENT = sa.text("SELECT name FROM sqlite_master WHERE type = 'index'")


def defer_indexes(connection: Connection) -> None:
    """Drop them, if no version is stored."""
    if connection.dialect.name == "sqlite" and not connection.scalar(
        select(versions.c.id).limit(1)
    ):
        for index in _INDEXES.values():
            connection.execute(DropIndex(index, if_exists=True), execution_options=_NATIVE)


def build_indexes(database: Database, writing: Writing) -> None:
    """Build any that are missing, each in a transaction of its own, so that others get turns."""
    with database.reading() as connection:
        missing = missing_indexes(connection)
    for index in missing:
        with writing() as connection:
            build_index(connection, index)


def missing_indexes(connection: Connection) -> list[Index]:
    if connection.dialect.name != "sqlite":
        return []
    present = connection.scalars(_PRESENT, execution_options=_NATIVE).all()
    return [_INDEXES[name] for name in sorted(_INDEXES.keys() - present)]


def build_index(connection: Connection, index: Index) -> None:
    with _pragmas(connection, _PARALLEL_SORTING):
        connection.execute(CreateIndex(index, if_not_exists=True), execution_options=_NATIVE)


@contextmanager
def _pragmas(connection: Connection, settings: dict[str, int]) -> Iterator[None]:
    driver: Any = connection.connection.dbapi_connection
    before = {name: driver.execute(f"PRAGMA {name}").fetchone()[0] for name in settings}
    for name, value in settings.items():
        driver.execute(f"PRAGMA {name} = {value}")
    try:
        yield
    finally:
        for name, value in before.items():
            driver.execute(f"PRAGMA {name} = {value}")
