"""Typed columns, and batches of their values, as Arrow and Parquet are made from them."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import datetime
from itertools import islice
from typing import Any, NamedTuple, TypeAlias

Kind: TypeAlias = "type | list[Kind] | dict[str, Kind]"
"""The class of a column's values. `[kind]` is a list, and `{name: kind}` a struct."""

Batch: TypeAlias = Sequence[Sequence[Any]]
"""Some rows' values, column by column. None is null."""

Chunks: TypeAlias = Iterator[str] | Iterator[bytes]
"""An export's content, in a text format or a binary one."""

_BATCH_CELLS = 30_000


class Instant(datetime):
    """The kind of datetimes that are known to be in UTC, even in a column that has none."""


class OutputColumn(NamedTuple):
    """A column to be written."""

    name: str
    kind: Kind
    metadata: Mapping[str, str] = {}


def column_batches(rows: Iterable[Sequence[Any]], width: int) -> Iterator[Batch]:
    """Rows as batches of columns. The wider the rows, the fewer go into one."""
    rest, size = iter(rows), max(_BATCH_CELLS // max(width, 30), 10)
    while some := list(islice(rest, size)):
        yield list(zip(*some, strict=True))
