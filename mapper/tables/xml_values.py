"""Reads the spooled texts of XML tables as typed values, a column at a time."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, repeat
from operator import itemgetter

from mapper.tables.columns.joined import SEPARATOR, split_cells
from mapper.tables.columns.readers import ColumnReader
from mapper.tables.columns.types import Value
from mapper.tables.model import Table, TypedRow
from mapper.tables.xml_spool import EMPTY, RowSpool, TextBatch


@dataclass
class TypedTable:
    """A table, with the way to read each of its spooled columns."""

    table: Table
    columns: list[tuple[int, ColumnReader]]
    """In the table's order, each column's number in the spool, and its reader."""
    empty_markers: dict[int, str]
    """By number, the text for an element that is always empty, so only its presence counts."""
    has_container: bool


@dataclass
class SpooledRows:
    """The rows of XML tables."""

    spool: RowSpool
    tables: dict[int, TypedTable]
    sources: list[str]
    containers: list[str]
    """The name of each node."""

    def __call__(self) -> Iterator[TypedRow]:
        """The rows of all tables, in document order."""
        batches = {index: self.spool.batches(index) for index in self.tables}
        for grown in self.spool.rounds:
            parts = [(index, next(batches[index])) for index in grown if index in batches]
            numbered = (zip(b.links.sequence, self._rows(i, b), strict=True) for i, b in parts)
            yield from map(itemgetter(1), sorted(chain.from_iterable(numbered), key=itemgetter(0)))

    def _rows(self, index: int, batch: TextBatch) -> Iterator[TypedRow]:
        typed, links, size = self.tables[index], batch.links, len(batch.numbers)
        values: list[Sequence[Value]] = []
        cells: list[list[str]] = []
        texts: list[dict[int, str]] = [{} for _ in batch.numbers]
        for at, (number, reader) in enumerate(typed.columns):
            cells.append(split_cells(joined_cells(batch, number)))
            if marker := typed.empty_markers.get(number):
                column, lossy_rows = reader.read_all(
                    split_cells(joined_cells(batch, number, marker))
                )
            else:
                column, lossy_rows = reader.read_all(cells[-1])
            values.append(column)
            for row in lossy_rows:
                texts[row][at] = cells[-1][row]
        if typed.has_container:
            values.append(
                [self.containers[node] if node >= 0 else None for node in links.container]
            )
        names = {at: self.tables[at].table.name for at in self.tables.keys() & links.parent_table}
        parents = [
            (names[table], number) if table in names else None
            for table, number in zip(links.parent_table, links.parent, strict=True)
        ]
        places = zip(parents, links.position, batch.numbers, strict=True)
        return map(
            TypedRow,
            repeat(typed.table.name),
            batch.numbers,
            zip(*values, strict=True) if values else repeat((), size),
            map(self.sources.__getitem__, links.document),
            parents,
            [position if parent else number for parent, position, number in places],
            texts,
            zip(*cells, strict=True) if cells else repeat((), size),
        )


def joined_cells(batch: TextBatch, column: int, marker: str = "") -> bytes:
    """A column's joined cells, with `marker` for each element that is there but empty."""
    if (joined := batch.columns.get(column)) is None:
        return SEPARATOR.encode() * (len(batch.numbers) - 1)
    return joined.replace(EMPTY.encode(), marker.encode())
