"""SQLite's transactions that only read, on connections that stay open between them."""

from collections import deque
from contextlib import suppress
from typing import Any

from sqlalchemy import Connection, Engine

from gatherer.store.connections.engines import READ_ONLY, SQLITE_POOL_SIZE
from gatherer.store.read_cache import ANSWERS, Answers
from gatherer.store.statements import send_to_sqlite


class SqliteReader:
    """A connection, and the answers that hold for the state in which it last saw the database."""

    def __init__(self, connection: Connection) -> None:
        self.connection = connection
        self._driver: Any = connection.connection.dbapi_connection
        self._info = connection.info
        self._state: object = None
        self._answers: Answers = {}
        self.is_reusable = READ_ONLY not in self._info

    def begin(self) -> None:
        """`data_version` fixes the transaction's snapshot, and changes with others' commits."""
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
        self.connection.close()


class SqliteReaders:
    """Taking a connection from SQLAlchemy's pool costs as much as five small statements."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._idle = deque[SqliteReader]()

    def take(self) -> SqliteReader:
        with suppress(IndexError):
            return self._idle.pop()
        return SqliteReader(self._engine.connect())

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
