"""Reads the spooled texts of XML tables as typed values, a column at a time."""

from array import array
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, repeat
from operator import itemgetter

from mapper.tables.columns.readers import ColumnReader
from mapper.tables.columns.types import Value
from mapper.tables.model import ColumnBatch, Table, TypedRow
from mapper.tables.xml_spool import EMPTY, RowSpool, TextBatch
from mapper.values.joined import SEPARATOR, JoinedValues, split_cells


@dataclass
class TypedTable:
    """A table, with the way to read each of its spooled columns."""

    table: Table
    columns: list[tuple[int, ColumnReader]]
    """In the table's order, each column's number in the spool, and its reader."""
    empty_markers: dict[int, str]
    """By number, the text for an element that is always empty, so only its presence counts."""
    has_container: bool


class SpooledTables:
    """The values of XML tables, as batches of columns or as rows."""

    def __init__(
        self, spool: RowSpool, tables: dict[int, TypedTable], sources: list[str], nodes: list[str]
    ) -> None:
        """`sources` and `nodes` are the names of the documents and nodes that `Links` refer to."""
        self._spool, self._tables, self._sources, self._nodes = spool, tables, sources, nodes
        self._names = {index: typed.table.name for index, typed in tables.items()}
        self._indexes = {name: index for index, name in self._names.items()}

    def batches(self, name: str) -> Iterator[ColumnBatch]:
        index = self._indexes[name]
        return (self._typed(self._tables[index], batch) for batch in self._spool.batches(index))

    def rows(self) -> Iterator[TypedRow]:
        """The rows of all tables, in document order."""
        batches = {index: self._spool.batches(index) for index in self._tables}
        for grown in self._spool.rounds:
            parts = [(self._tables[at], next(batches[at])) for at in grown if at in batches]
            numbered = (zip(b.links.sequence, self._rows(t, b), strict=True) for t, b in parts)
            yield from map(itemgetter(1), sorted(chain.from_iterable(numbered), key=itemgetter(0)))

    def _typed(self, typed: TypedTable, batch: TextBatch) -> ColumnBatch:
        links, size = batch.links, len(batch.numbers)
        columns: list[Sequence[Value]] = []
        texts: dict[int, dict[int, str]] = {}
        for at, (number, reader) in enumerate(typed.columns):
            joined = _joined(batch, number, typed.empty_markers.get(number, ""))
            if reader.is_plain(joined):
                columns.append(JoinedValues(joined, size, reader.values))
                continue
            values, lossy_rows = reader.read_all(cells := split_cells(joined))
            columns.append(values)
            for row in lossy_rows:
                texts.setdefault(row, {})[at] = cells[row]
        if typed.has_container:
            columns.append([self._nodes[node] if node >= 0 else None for node in links.container])
        above = list(map(self._names.get, links.parent_table))
        parents: Sequence[int | None] = array("q", links.parent)
        if None in above:
            parents = [n if table else None for table, n in zip(above, parents, strict=True)]
        documents = list(map(self._sources.__getitem__, links.document))
        texts = dict(sorted(texts.items()))
        return ColumnBatch(
            typed.table.name, batch.numbers, columns, documents, above, parents, texts
        )

    def _rows(self, typed: TypedTable, batch: TextBatch) -> Iterator[TypedRow]:
        found = self._typed(typed, batch)
        pairs = zip(found.parent_tables, batch.links.parent, strict=True)
        parents = [(table, number) if table else None for table, number in pairs]
        places = zip(parents, batch.links.position, batch.numbers, strict=True)
        cells = [split_cells(_joined(batch, number)) for number, _ in typed.columns]
        return map(
            TypedRow,
            repeat(found.table),
            found.numbers,
            found.rows(),
            found.documents,
            parents,
            [position if parent else number for parent, position, number in places],
            map(found.texts.get, range(len(parents)), repeat({})),
            zip(*cells, strict=True) if cells else repeat(()),
        )


def _joined(batch: TextBatch, column: int, marker: str = "") -> bytes:
    """A column's joined cells, with `marker` for each element that is there but empty."""
    if (joined := batch.columns.get(column)) is None:
        return SEPARATOR.encode() * (len(batch.numbers) - 1)
    return joined.replace(EMPTY.encode(), marker.encode())
