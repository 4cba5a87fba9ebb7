"""Keeps values in a scratch file, so that a second pass over them needs no memory."""

import pickle
import tempfile
import threading
import weakref
from collections.abc import Iterator
from typing import Generic, Self, TypeVar

T = TypeVar("T")
_IN_MEMORY_BYTES = 1 << 20


class Spool(Generic[T]):
    """Items, read back in order or by offset. The file goes with the spool, or after `with`."""

    def __init__(self) -> None:
        self._file = tempfile.SpooledTemporaryFile(_IN_MEMORY_BYTES)  # noqa: SIM115
        self._end = 0
        self._lock = threading.Lock()
        weakref.finalize(self, self._file.close)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._file.close()

    def __iter__(self) -> Iterator[T]:
        offset, end = 0, self._end
        while offset < end:
            item, offset = self._load(offset)
            yield item

    def add(self, item: T) -> int:
        """Store an item, and return the offset from which `read` gives it."""
        with self._lock:
            offset = self._file.seek(self._end)
            pickle.dump(item, self._file, pickle.HIGHEST_PROTOCOL)
            self._end = self._file.tell()
        return offset

    def read(self, offset: int) -> T:
        return self._load(offset)[0]

    def _load(self, offset: int) -> tuple[T, int]:
        """An item, and the offset of the next."""
        with self._lock:
            self._file.seek(offset)
            return pickle.load(self._file), self._file.tell()
