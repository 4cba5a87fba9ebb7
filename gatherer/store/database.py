"""The `Database` class, with its transactions and migrations, and helpers for batches of rows."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from datetime import UTC, datetime
from functools import lru_cache
from itertools import islice
from typing import Any, TypeVar

from sqlalchemy import (
    BigInteger,
    ColumnElement,
    Connection,
    Executable,
    Select,
    Table,
    bindparam,
    column,
    false,
    inspect,
    or_,
    select,
    table,
    text,
)
from sqlalchemy.exc import DBAPIError, IntegrityError
from sqlalchemy.exc import TimeoutError as PoolTimeoutError

from gatherer.config.installation import InstallationSettings
from gatherer.errors import StorageError
from gatherer.store.connections.bulk_copy import copy_rows
from gatherer.store.connections.dialects import not_for_oracle
from gatherer.store.connections.engines import MAX_CONNECTIONS, READ_ONLY, engine_for
from gatherer.store.connections.sqlite_inserts import insert_into_sqlite
from gatherer.store.connections.sqlite_readers import SqliteReaders
from gatherer.store.connections.wal_checkpoint import checkpoint_if_disk_is_low
from gatherer.store.connections.write_lock import FairLock, process_queue_lock
from gatherer.store.read_cache import ANSWERS
from gatherer.store.tables.core import counters

T = TypeVar("T")
Writing = Callable[[], AbstractContextManager[Connection]]
"""Starts a write transaction. In a job, it also checks the job's lease."""

BATCH_SIZE = 900
"""Few enough values for any database's `IN`."""

IDS = bindparam("ids", type_=BigInteger, expanding=True)

REVISION = "0029"
"""The newest migration. Knowing it saves importing Alembic on every start."""

SNAPSHOT_ISOLATION = {
    "postgresql": "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY",
    "oracle": "SET TRANSACTION READ ONLY",
}
"""Statements that make a transaction see one state throughout, as SQLite's always do."""

_MIGRATION_LOCK = 0x6761_7468
_TRANSACTIONS = not_for_oracle("transactions")
_RESERVE = (
    counters.update()
    .where(counters.c.name == bindparam("counter"))
    .values(value=counters.c.value + bindparam("more"))
    .returning(counters.c.value)
)


def _utc_now() -> datetime:
    return datetime.now(UTC)


class Database:
    """An installation's database, created and migrated on first use."""

    def __init__(
        self,
        settings: InstallationSettings,
        clock: Callable[[], datetime] = _utc_now,
        *,
        timeout: float = 60,
        revision: str = REVISION,
    ) -> None:
        """`timeout` is the seconds to wait for a lock. Only a restore passes a `revision`."""
        self.settings = settings
        self.now = clock
        self.engine = engine_for(settings, timeout)
        self._write_lock = FairLock(timeout)
        self._writer: Connection | None = None
        self._readers = SqliteReaders(self.engine)
        self._mapped_readers = SqliteReaders(self.engine, mapped=True)
        try:
            self._migrate(revision)
        except BaseException:
            self.close()
            raise

    @classmethod
    def from_environment(cls) -> "Database":
        return cls(InstallationSettings.from_environment())

    def reading(
        self, *, frozen: bool = False, scattered: bool = False
    ) -> AbstractContextManager[Connection]:
        """A transaction that only reads. It never waits for a writer.

        If `frozen`, all its statements see the same state of the database. `scattered` is for
        single rows from all over it. SQLite then maps its file, which would only add to the
        resident memory of a job that reads it through.
        """
        if self.engine.dialect.name != "sqlite":
            return self._reading_server(frozen)
        return self._reading_sqlite(self._mapped_readers if scattered else self._readers)

    @contextmanager
    def _reading_sqlite(self, readers: SqliteReaders) -> Iterator[Connection]:
        with self._translated_errors():
            reader = readers.take()
            try:
                reader.begin()
                yield reader.connection
            except BaseException:
                reader.close()
                raise
            readers.give_back(reader)

    @contextmanager
    def _reading_server(self, frozen: bool) -> Iterator[Connection]:
        with self._translated_errors(), self.engine.connect() as connection:
            info = connection.info
            if frozen:
                begin = SNAPSHOT_ISOLATION[connection.dialect.name]
                connection.exec_driver_sql(begin, None, _TRANSACTIONS)
                info[ANSWERS] = {}
            try:
                yield connection
            finally:
                info[ANSWERS] = None

    @contextmanager
    def writing(self, *, keep_disk_reserve: bool = False) -> Iterator[Connection]:
        """A transaction that commits unless it raises. Keep it short: SQLite has one writer.

        With `keep_disk_reserve`, it fails while the disk still has room to roll a run back.
        """
        if self.engine.dialect.name != "sqlite":
            with self._translated_errors(), self.engine.begin() as connection:
                yield connection
            return
        with (
            self._write_lock.held(),
            self._translated_errors(),
            self._writer_transaction() as connection,
        ):
            if READ_ONLY in connection.info or (
                checkpoint_if_disk_is_low(connection, str(self.engine.url.database))
                and keep_disk_reserve
            ):
                raise StorageError(f"the disk of the database at {self._location()} is full.")
            with process_queue_lock(str(self.engine.url.database)):
                connection.exec_driver_sql("BEGIN IMMEDIATE", None, _TRANSACTIONS)
            yield connection

    # Each of these runs one statement in a transaction of its own.

    def rows(self, query: Executable) -> Sequence[Any]:
        with self.reading() as connection:
            return connection.execute(query).all()

    def first_row(self, query: Executable) -> Any:
        with self.reading() as connection:
            return connection.execute(query).first()

    def scalars(self, query: Select[T]) -> Sequence[T]:
        with self.reading() as connection:
            return connection.scalars(query).all()

    def scalar(self, query: Select[T]) -> T | None:
        with self.reading() as connection:
            return connection.scalar(query)

    def write(self, statement: Executable, parameters: Mapping[str, Any] | None = None) -> None:
        with self.writing() as connection:
            connection.execute(statement, parameters)

    def close(self) -> None:
        idle, self._writer = self._writer, None
        if idle is not None:
            idle.close()
        self._readers.close()
        self._mapped_readers.close()
        self.engine.dispose()

    @contextmanager
    def _writer_transaction(self) -> Iterator[Connection]:
        """SQLite's writers share one connection, so that only one page cache fills up."""
        idle, self._writer = self._writer, None
        connection = idle or self.engine.connect()
        try:
            with connection.begin():
                yield connection
        except BaseException:
            connection.close()
            raise
        self._writer = connection

    @contextmanager
    def _translated_errors(self) -> Iterator[None]:
        try:
            yield
        except IntegrityError:
            raise
        except DBAPIError as error:
            cause = " ".join(str(error.orig).split()).rstrip(".")
            raise StorageError(f"the database at {self._location()} failed: {cause}.") from error
        except PoolTimeoutError as error:
            raise StorageError(
                f"the database at {self._location()} is too slow: all {MAX_CONNECTIONS} "
                "connections of this process stayed busy."
            ) from error

    def _location(self) -> str:
        """The URL for messages, without its password or its options, which may hold one."""
        return self.engine.url.set(query={}).render_as_string(hide_password=True)

    def _migrate(self, revision: str) -> None:
        with self.reading() as connection:
            if current_revision(connection) == revision:
                return
        from alembic import command
        from alembic.config import Config

        with self.writing() as connection:
            if connection.dialect.name == "postgresql":
                lock = text(f"SELECT pg_advisory_xact_lock({_MIGRATION_LOCK})")
                connection.execute(lock, execution_options=_TRANSACTIONS)
            if (current_revision(connection) or "") > REVISION:
                raise StorageError("a newer Gatherer has used this database; upgrade to open it.")
            config = Config(attributes={"connection": connection})
            config.set_main_option("script_location", "gatherer.store:migrations")
            command.upgrade(config, revision)


def current_revision(connection: Connection) -> str | None:
    """The last migration that was applied, or None for a new database."""
    if not inspect(connection).has_table("alembic_version"):
        return None
    return connection.scalar(select(table("alembic_version", column("version_num"))))


def release_cache(connection: Connection) -> None:
    """Empty SQLite's page cache, which rows that are used only once would fill to no purpose."""
    if connection.dialect.name == "sqlite":
        driver: Any = connection.connection.dbapi_connection
        driver.execute("PRAGMA shrink_memory")


def reserve_numbers(connection: Connection, counter: str, count: int = 1) -> int:
    """Take `count` numbers and return the first. The counter stays locked until the commit."""
    last: int = connection.execute(_RESERVE, {"counter": counter, "more": count}).scalar_one()
    return last - count + 1


def insert_row(connection: Connection, table: Table, **values: Any) -> int:
    return int(connection.execute(_insert_returning_id(table), values).scalar_one())


@lru_cache(maxsize=128)
def _insert_returning_id(table: Table) -> Executable:
    return table.insert().returning(table.c.id)


def insert_rows(
    connection: Connection, table: Table, columns: Sequence[str], rows: Sequence[Sequence[Any]]
) -> None:
    """Insert many rows of plain values, without SQLAlchemy's work on each parameter."""
    if connection.dialect.name == "sqlite":
        insert_into_sqlite(connection, table.name, columns, rows)
    elif rows and connection.dialect.name == "postgresql":
        copy_rows(connection, table.name, columns, rows)
    elif rows:
        connection.execute(table.insert(), [dict(zip(columns, row, strict=True)) for row in rows])


def repeat_in_transactions(writing: Writing, step: Callable[[Connection], int]) -> int:
    """Run `step` in one short transaction after another, until it returns 0. Returns the sum."""
    total = 0
    while True:
        with writing() as connection:
            count = step(connection)
        if not count:
            return total
        total += count


def in_batches(items: Iterable[T], size: int = BATCH_SIZE) -> Iterator[list[T]]:
    """Split items into lists, by default short enough for any database's `IN`."""
    iterator = iter(items)
    while batch := list(islice(iterator, size)):
        yield batch


def is_among(column: ColumnElement[int], ids: Iterable[int]) -> ColumnElement[bool]:
    """`IN`, for a list of any length."""
    return or_(false(), *map(column.in_, in_batches(ids)))


def delete_some(connection: Connection, table: Table, which: Any, limit: int = BATCH_SIZE) -> int:
    """Delete up to `limit` rows that meet a condition, by their `id`. Returns how many."""
    ids = connection.scalars(select(table.c.id).where(which).limit(limit)).all()
    for batch in in_batches(ids):
        connection.execute(table.delete().where(table.c.id.in_(batch)))
    return len(ids)


def batches_by_weight(weights: Mapping[int, int], max_weight: int) -> Iterator[list[int]]:
    """Like `in_batches`, but a list of several keys weighs at most `max_weight`."""
    for keys in in_batches(weights):
        batch: list[int] = []
        total = 0
        for key in keys:
            if batch and total + weights[key] > max_weight:
                yield batch
                batch, total = [], 0
            batch.append(key)
            total += weights[key]
        yield batch


def execute_in_batches(
    connection: Connection, statement: Executable, ids: Iterable[int]
) -> list[Any]:
    """Run a statement that has `.in_(IDS)` for any number of ids. Returns its rows, if any."""
    rows: list[Any] = []
    for batch in in_batches(sorted(ids)):
        result = connection.execute(statement, {"ids": batch})
        if result.returns_rows:
            rows += result.all()
    return rows
