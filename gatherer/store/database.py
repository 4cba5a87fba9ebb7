"""Opening the database, and its transactions."""

import os
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from itertools import chain, islice
from typing import Any, TypeVar

from sqlalchemy import (
    URL,
    Connection,
    Engine,
    Table,
    create_engine,
    event,
    inspect,
    make_url,
    select,
    text,
)
from sqlalchemy.exc import ArgumentError, DBAPIError, IntegrityError

from gatherer.errors import GathererError
from gatherer.settings import Settings
from gatherer.store.tables import counters

T = TypeVar("T")

REVISION = "0002"
"""The newest migration. Knowing it saves importing Alembic on every start."""

_MIGRATION_LOCK = 0x6761_7468
_PATIENCE_SECONDS = 60
_ROWS_PER_STATEMENT = (1000, 30, 1)


class StorageError(GathererError):
    """The database could not be reached, read or written."""


def _utc_now() -> datetime:
    return datetime.now(UTC)


class Database:
    """An installation's store, created and migrated on first use."""

    def __init__(self, settings: Settings, clock: Callable[[], datetime] = _utc_now) -> None:
        self.settings = settings
        self.now = clock
        self.engine = _engine(settings)
        self._migrate()

    @classmethod
    def from_environment(cls) -> "Database":
        """The database that the environment variables name."""
        return cls(Settings.from_environment())

    @contextmanager
    def reading(self) -> Iterator[Connection]:
        """A transaction that only reads. It never waits for a writer."""
        with self._explained(), self.engine.connect() as connection:
            if connection.dialect.name == "sqlite":
                connection.exec_driver_sql("BEGIN")
            yield connection

    @contextmanager
    def writing(self) -> Iterator[Connection]:
        """A transaction that commits unless it raises. Keep it short: SQLite has one writer."""
        with self._explained(), self.engine.begin() as connection:
            if connection.dialect.name == "sqlite":
                connection.exec_driver_sql("BEGIN IMMEDIATE")
            yield connection

    def close(self) -> None:
        """Let go of every connection."""
        self.engine.dispose()

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except IntegrityError:
            raise
        except DBAPIError as error:
            cause = " ".join(str(error.orig).split())
            place = self.engine.url.render_as_string(hide_password=True)
            raise StorageError(f"the database at {place} failed: {cause}.") from error

    def _migrate(self) -> None:
        with self.reading() as connection:
            if _revision(connection) == REVISION:
                return
        from alembic import command
        from alembic.config import Config

        with self.writing() as connection:
            if connection.dialect.name == "postgresql":
                connection.execute(text(f"SELECT pg_advisory_xact_lock({_MIGRATION_LOCK})"))
            if (_revision(connection) or "") > REVISION:
                raise StorageError("a newer Gatherer has used this database; upgrade to open it.")
            config = Config(attributes={"connection": connection})
            config.set_main_option("script_location", "gatherer.store:migrations")
            command.upgrade(config, "head")


def take_numbers(connection: Connection, counter: str, count: int = 1) -> int:
    """The first of `count` new numbers. Others wait for this transaction, so they come in order."""
    named = counters.c.name == counter
    connection.execute(counters.update().where(named).values(value=counters.c.value + count))
    last: int = connection.execute(select(counters.c.value).where(named)).scalar_one()
    return last - count + 1


def insert_rows(
    connection: Connection, table: Table, columns: Sequence[str], rows: Sequence[Sequence[Any]]
) -> None:
    """Insert many rows of plain values, without SQLAlchemy's work on each parameter."""
    if connection.dialect.name == "sqlite":
        insert_into_sqlite(connection, table.name, columns, rows)
    elif rows:
        connection.execute(table.insert(), [dict(zip(columns, row, strict=True)) for row in rows])


def insert_into_sqlite(
    connection: Connection, table: str, columns: Sequence[str], rows: Sequence[Sequence[Any]]
) -> None:
    """Many rows go in one statement, as each statement makes a busy process wait for the GIL."""
    marks = f"({', '.join('?' * len(columns))})"
    start = 0
    for size in _ROWS_PER_STATEMENT:
        statement = f"INSERT INTO {table} ({', '.join(columns)}) VALUES {', '.join([marks] * size)}"
        starts = range(start, len(rows) - size + 1, size)
        if starts:
            flat = [tuple(chain.from_iterable(rows[at : at + size])) for at in starts]
            connection.exec_driver_sql(statement, flat)
            start = starts[-1] + size


def in_batches(items: Iterable[T], size: int = 900) -> Iterator[list[T]]:
    """Lists that are short enough for any database's `IN`."""
    iterator = iter(items)
    while batch := list(islice(iterator, size)):
        yield batch


def _revision(connection: Connection) -> str | None:
    if not inspect(connection).has_table("alembic_version"):
        return None
    return connection.execute(text("SELECT version_num FROM alembic_version")).scalar()


def _engine(settings: Settings) -> Engine:
    if settings.database_url is None:
        settings.data.mkdir(mode=0o700, parents=True, exist_ok=True)
        file = settings.data / "gatherer.db"
        if not file.exists():  # It holds password hashes and shops' credentials.
            os.close(os.open(file, os.O_CREAT | os.O_WRONLY, 0o600))
        url = URL.create("sqlite", database=str(file))
    else:
        try:
            url = make_url(settings.database_url)
        except ArgumentError as error:
            raise StorageError("GATHERER_DATABASE_URL is not a database URL.") from error
    if url.drivername in ("postgres", "postgresql", "postgresql+psycopg"):
        try:
            return create_engine(url.set(drivername="postgresql+psycopg"), pool_pre_ping=True)
        except ImportError as error:
            raise StorageError(
                "PostgreSQL needs the extra: install xml-gatherer[postgresql]."
            ) from error
    if url.get_backend_name() != "sqlite" or url.database in (None, "", ":memory:"):
        raise StorageError("GATHERER_DATABASE_URL must name PostgreSQL or an SQLite file.")
    engine = create_engine(url, connect_args={"timeout": _PATIENCE_SECONDS}, max_overflow=-1)
    event.listen(engine, "connect", _prepare_sqlite)
    return engine


def _prepare_sqlite(connection: Any, _: object) -> None:
    import sqlite3

    connection.isolation_level = None  # `reading` and `writing` say how a transaction begins.
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while True:
        try:
            connection.execute("PRAGMA page_size = 16384")
            connection.execute("PRAGMA journal_mode = WAL")
            break
        except sqlite3.OperationalError as error:
            # Two first users race to switch a new file to WAL, and SQLite does not wait for that.
            if "locked" not in str(error) or time.monotonic() > deadline:
                raise
            time.sleep(0.05)
    for setting in (
        "synchronous = NORMAL",
        "foreign_keys = ON",
        "cache_size = -24000",
        "wal_autocheckpoint = 4000",
    ):
        connection.execute(f"PRAGMA {setting}")
