"""A column's cells as one string of UTF-8, which is quick to store, search and convert."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import Any

SEPARATOR = "\0"


def split_cells(joined: bytes) -> list[str]:
    return joined.decode().split(SEPARATOR)


class JoinedValues(Sequence[Any]):
    """Values that are still joined texts, so that Arrow can take them with no Python objects.

    An empty text is null. Numbers have only digits, a minus and a point, booleans are `true` or
    `false` in any case, and dates are in ISO 8601.
    """

    def __init__(
        self, joined: bytes, size: int, convert: Callable[[list[str]], Sequence[Any]]
    ) -> None:
        self.joined, self._size, self._convert = joined, size, convert

    def __len__(self) -> int:
        return self._size

    def __getitem__(self, at: Any) -> Any:
        return self._values[at]

    def __iter__(self) -> Iterator[Any]:
        return iter(self._values)

    @cached_property
    def _values(self) -> Sequence[Any]:
        return self._convert(split_cells(self.joined))
