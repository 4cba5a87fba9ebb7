"""Inserts many rows into SQLite with few statements.

Python gives up the GIL for each statement, and a busy process waits milliseconds to get it back.
"""

import math
import sqlite3
from collections.abc import Iterable, Sequence
from itertools import chain
from typing import Any

from sqlalchemy import Connection

from gatherer.store.connections.dialects import not_for_oracle

_MAX_PARAMETERS = 32_766
"""SQLite's limit, unless it was built with another."""

_ROWS_PER_STATEMENT = (800, 30, 1)
_NATIVE = not_for_oracle("many rows")

# The driver is slow with any value but a number or a text, and slowest if it has no adapter.
_NULL = math.nan  # SQLite binds this as a null.
sqlite3.register_adapter(bool, int)


def insert_into_sqlite(
    connection: Connection, table: str, columns: Sequence[str], rows: Sequence[Sequence[Any]]
) -> None:
    """Statements come in a few sizes, so that each is compiled once."""
    start = 0
    for size in _ROWS_PER_STATEMENT:
        starts = range(start, len(rows) - size + 1, size)
        if starts and size * len(columns) <= _MAX_PARAMETERS:
            statement = f"INSERT INTO {table} ({', '.join(columns)}) {_values(size, columns)}"
            flat = [_parameters(rows[at : at + size]) for at in starts]
            connection.exec_driver_sql(statement, flat, _NATIVE)
            start = starts[-1] + size


def insert_into_fts5(
    connection: Connection, table: str, columns: Sequence[str], rows: Sequence[Sequence[Any]]
) -> None:
    """FTS5 writes a segment for each statement, so this uses as few as it can.

    Their sizes are powers of two, and a limit leaves out the rows that fill them up.
    """
    most = (_MAX_PARAMETERS - 1) // len(columns)
    for start in range(0, len(rows), most):
        some = rows[start : start + most]
        size = min(most, 1 << (len(some) - 1).bit_length())
        source = f"SELECT * FROM ({_values(size, columns)}) LIMIT ?"
        filler = [0] * (size - len(some)) * len(columns)
        connection.exec_driver_sql(
            f"INSERT INTO {table} ({', '.join(columns)}) {source}",
            (*chain.from_iterable(some), *filler, len(some)),
            _NATIVE,
        )


def _parameters(rows: Iterable[Sequence[Any]]) -> tuple[Any, ...]:
    return tuple([_NULL if value is None else value for row in rows for value in row])


def _values(rows: int, columns: Sequence[str]) -> str:
    marks = f"({','.join('?' * len(columns))})"
    return f"VALUES {','.join([marks] * rows)}"
