"""Keeps values in a temporary file, so that a large shop needs little memory."""

import os
import pickle
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, Generic, TypeVar

_T = TypeVar("_T")


class Spool(Generic[_T]):
    """Values in the order in which they were added, each also found by its offset."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file

    def add(self, value: _T) -> int:
        offset = self._file.seek(0, os.SEEK_END)
        pickle.dump(value, self._file)
        return offset

    def __getitem__(self, offset: int) -> _T:
        self._file.seek(offset)
        value: _T = pickle.load(self._file)
        return value

    def __iter__(self) -> Iterator[_T]:
        offset, end = 0, self._file.seek(0, os.SEEK_END)
        while offset < end:
            value = self[offset]
            offset = self._file.tell()
            yield value


@contextmanager
def spool_of(kind: type[_T]) -> Iterator[Spool[_T]]:
    with tempfile.TemporaryFile() as file:
        yield Spool(file)
