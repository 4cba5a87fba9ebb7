"""Keeps batches of values in a scratch file, so that a second pass over them needs no memory."""

import pickle
import tempfile
import threading
import weakref
from typing import Generic, TypeVar

T = TypeVar("T")
_IN_MEMORY_BYTES = 1 << 20


class Spool(Generic[T]):
    """Items that can be read back in any order. The file goes when the spool does."""

    def __init__(self) -> None:
        self._file = tempfile.SpooledTemporaryFile(_IN_MEMORY_BYTES)  # noqa: SIM115
        self._end = 0
        self._lock = threading.Lock()
        weakref.finalize(self, self._file.close)

    def add(self, item: T) -> int:
        """Store an item, and return the offset from which `read` gives it."""
        with self._lock:
            offset = self._file.seek(self._end)
            pickle.dump(item, self._file, pickle.HIGHEST_PROTOCOL)
            self._end = self._file.tell()
        return offset

    def read(self, offset: int) -> T:
        with self._lock:
            self._file.seek(offset)
            item: T = pickle.load(self._file)
        return item
