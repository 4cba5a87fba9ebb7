"""SQLite's transactions that only read, on connections that stay open between them."""

from collections import deque
from contextlib import suppress
from typing import Any

from sqlalchemy import Connection, Engine
from sqlalchemy.exc import DBAPIError

from gatherer.store.connections.engines import READ_ONLY, SQLITE_POOL_SIZE
from gatherer.store.read_cache import ANSWERS, Answers
from gatherer.store.statements import send_to_sqlite

MAPPED_BYTES = 256 << 20


class SqliteReader:
    """A connection, and the answers that hold for the state in which it last saw the database."""

    def __init__(self, connection: Connection, *, mapped: bool) -> None:
        self.connection = connection
        self._driver: Any = connection.connection.dbapi_connection
        self._info = connection.info
        self._state: object = None
        self._answers: Answers = {}
        self.is_reusable = READ_ONLY not in self._info
        self._is_mapped = mapped and self.is_reusable

    def begin(self) -> None:
        """`data_version` fixes the transaction's snapshot, and changes with others' commits."""
        if self._is_mapped and self._state is None:
            send_to_sqlite(self.connection, f"PRAGMA mmap_size = {MAPPED_BYTES}")
        send_to_sqlite(self.connection, "BEGIN")
        state = send_to_sqlite(self.connection, "PRAGMA data_version")
        if state != self._state:
            self._state, self._answers = state, {}
        self._info[ANSWERS] = self._answers

    def end(self) -> None:
        self._info[ANSWERS] = None
        self.connection.rollback()  # SQLAlchemy knows of the transaction only if it took part.
        self._driver.rollback()

    def close(self) -> None:
        self._info[ANSWERS] = None
        if self._is_mapped and not self.connection.invalidated:
            with suppress(DBAPIError):  # The pool may lend it to the writer next.
                send_to_sqlite(self.connection, "PRAGMA mmap_size = 0")
        self.connection.close()


class SqliteReaders:
    """Taking a connection from SQLAlchemy's pool costs as much as five small statements."""

    def __init__(self, engine: Engine, *, mapped: bool = False) -> None:
        """`mapped` ones read the start of the file in the system's cache, and copy no pages."""
        self._engine, self._mapped = engine, mapped
        self._idle = deque[SqliteReader]()

    def take(self) -> SqliteReader:
        with suppress(IndexError):
            return self._idle.pop()
        return SqliteReader(self._engine.connect(), mapped=self._mapped)

    def give_back(self, reader: SqliteReader) -> None:
        if reader.is_reusable and len(self._idle) < SQLITE_POOL_SIZE:
            reader.end()
            self._idle.append(reader)
        else:
            reader.close()

    def close(self) -> None:
        with suppress(IndexError):
            while True:
                self._idle.pop().close()
