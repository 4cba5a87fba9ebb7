"""Collects the rows that a run writes for each page, so that one transaction takes many."""

import threading
import time
from collections.abc import Callable
from typing import Generic, TypeVar

from sqlalchemy import Connection

from gatherer.run.leases import Lease

_Row = TypeVar("_Row")
_MAX_ROWS = 100
_MAX_SECONDS = 0.5
_MAX_SHARE = 0.05


class RowBuffer(Generic[_Row]):
    """Rows that a killed run can do without. Threads may share it.

    They wait only while they come quickly, and are a small share of those already written.
    """

    def __init__(self, lease: Lease, write: Callable[[Connection, list[_Row]], object]) -> None:
        self._lease, self._write = lease, write
        self._rows: list[_Row] = []
        self._written, self._written_at = 0, 0.0
        self._lock = threading.RLock()

    def add(self, row: _Row) -> None:
        with self._lock:
            self._rows.append(row)
            is_full = len(self._rows) >= min(_MAX_ROWS, _MAX_SHARE * self._written)
            if is_full or time.monotonic() - self._written_at > _MAX_SECONDS:
                self.flush()

    def flush(self, *, despite_stop: bool = False) -> None:
        with self._lock:
            if self._rows:
                with self._lease.writing(despite_stop=despite_stop) as connection:
                    self._write(connection, self._rows)
                self._written += len(self._rows)
                self._rows, self._written_at = [], time.monotonic()
