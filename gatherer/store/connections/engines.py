"""Creates the engine and connection pool for SQLite, PostgreSQL or Oracle."""

import os
import sqlite3
import threading
import time
from pathlib import Path
from typing import Any

from sqlalchemy import URL, Engine, create_engine, event, make_url
from sqlalchemy.exc import ArgumentError, InvalidRequestError
from sqlalchemy.pool import ConnectionPoolEntry

from gatherer.config.installation import InstallationSettings
from gatherer.errors import StorageError
from gatherer.store.connections.bulk_copy import enable_copy

SQLITE_POOL_SIZE = 8
MAX_CONNECTIONS = 24
"""To a server, from one process. Four processes fit in PostgreSQL's default of 100."""

_POSTGRESQL_DEFAULTS = {
    "connect_timeout": "10",
    # Without these, a connection that the network has dropped hangs for two hours.
    "keepalives_idle": "30",
    "keepalives_interval": "10",
    "keepalives_count": "3",
}
READ_ONLY = "read_only"
"""In the `info` of a connection that was opened on a full disk."""

_DISK_FULL_ERRORS = ("SQLITE_IOERR_SHMSIZE", "SQLITE_IOERR_SHMOPEN")


def engine_for(settings: InstallationSettings, timeout: float) -> Engine:
    """An engine that waits up to `timeout` seconds for a connection, or for SQLite's lock."""
    url = _database_url(settings)
    if url.drivername in ("postgres", "postgresql", "postgresql+psycopg"):
        query = {**_POSTGRESQL_DEFAULTS, **url.query}
        engine = _server_engine(url.set(drivername="postgresql+psycopg", query=query), timeout)
        enable_copy(engine)
        return engine
    if url.drivername in ("oracle", "oracle+oracledb"):
        if url.drivername == "oracle" and url.database and "service_name" not in url.query:
            # As in Oracle's own host/service form. SQLAlchemy would take it for a SID.
            url = url._replace(database=None).update_query_dict({"service_name": url.database})
        engine = _server_engine(url.set(drivername="oracle+oracledb"), timeout)
        event.listen(engine, "connect", prepare_oracle)
        return engine
    if url.get_backend_name() != "sqlite" or url.database in (None, "", ":memory:"):
        raise StorageError("GATHERER_DATABASE_URL must name PostgreSQL, Oracle or an SQLite file.")
    engine = create_engine(
        url,
        connect_args={"timeout": timeout, "cached_statements": 400},
        pool_size=SQLITE_POOL_SIZE,
        max_overflow=-1,
        pool_use_lifo=True,
    )
    SqliteConnector(engine, timeout)
    return engine


def prepare_oracle(connection: Any, _: object) -> None:
    """Compare and sort text by code point whatever the server's language, as cursors need."""
    with connection.cursor() as cursor:
        cursor.execute("ALTER SESSION SET NLS_SORT = BINARY NLS_COMP = BINARY")


def _database_url(settings: InstallationSettings) -> URL:
    if settings.database_url is None:
        settings.data.mkdir(mode=0o700, parents=True, exist_ok=True)
        file = settings.data / "gatherer.db"
        if not file.exists():  # It holds password hashes and shops' credentials.
            os.close(os.open(file, os.O_CREAT | os.O_WRONLY, 0o600))
        return URL.create("sqlite", database=str(file))
    try:
        return make_url(settings.database_url)
    except (ArgumentError, ValueError) as error:
        raise StorageError("GATHERER_DATABASE_URL is not a database URL.") from error


def _server_engine(url: URL, timeout: float) -> Engine:
    try:
        return create_engine(
            url,
            pool_pre_ping=True,
            pool_size=MAX_CONNECTIONS,  # Opening one for each burst would cost more than the work.
            max_overflow=0,
            pool_timeout=timeout,
        )
    except ImportError as error:
        extra = url.get_backend_name()
        raise StorageError(
            f"this database needs the {extra} extra: install xml-gatherer[{extra}]."
        ) from error
    except (ArgumentError, InvalidRequestError) as error:
        raise StorageError(f"GATHERER_DATABASE_URL cannot be used: {error}.") from error


class SqliteConnector:
    """Opens an engine's connections, and falls back to read-only ones on a full disk.

    Even to read, the first user of a database in WAL mode must write a 32 kB `-shm` file. With
    `readonly_shm`, SQLite keeps that index in memory, and still sees what others commit. Such a
    connection is never pooled, so writing works again as soon as there is room.
    """

    def __init__(self, engine: Engine, timeout: float) -> None:
        self._timeout = timeout
        self._lock = threading.Lock()
        self._read_only: set[sqlite3.Connection] = set()
        event.listen(engine, "do_connect", self._connect)
        event.listen(engine, "checkin", self._on_checkin)
        event.listen(engine, "close", self._on_close)

    def _connect(
        self, _: object, entry: ConnectionPoolEntry, args: list[str], options: dict[str, Any]
    ) -> sqlite3.Connection:
        with self._lock:
            if not self._read_only:  # A process's connections share one index, and its mode.
                try:
                    return self._open(args[0], options)
                except sqlite3.OperationalError as error:
                    if error.sqlite_errorname not in _DISK_FULL_ERRORS:
                        raise
            uri = args[0] if options.get("uri") else Path(args[0]).as_uri()
            uri += f"{'&' if '?' in uri else '?'}readonly_shm=1"
            connection = self._open(uri, options | {"uri": True})
            self._read_only.add(connection)
            entry.info[READ_ONLY] = True
            return connection

    def _on_checkin(self, connection: object, entry: ConnectionPoolEntry) -> None:
        if connection in self._read_only:
            entry.invalidate()

    def _on_close(self, connection: sqlite3.Connection, _: object) -> None:
        if connection in self._read_only:
            with self._lock:
                connection.close()
                self._read_only.remove(connection)

    def _open(self, file: str, options: dict[str, Any]) -> sqlite3.Connection:
        connection: sqlite3.Connection = sqlite3.connect(file, **options)
        try:
            _set_pragmas(connection, self._timeout)
        except BaseException:
            connection.close()
            raise
        return connection


def _set_pragmas(connection: sqlite3.Connection, timeout: float) -> None:
    connection.isolation_level = None  # `reading` and `writing` say how a transaction begins.
    deadline = time.monotonic() + timeout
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
        "journal_size_limit = 70000000",
    ):
        connection.execute(f"PRAGMA {setting}")
