"""Keeps the texts of XML tables on disk, in batches of columns, until they are typed."""

import re
import struct
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from mapper.output.spool import Spool
from mapper.tables.xml_layout import ElementTable
from mapper.values.joined import SEPARATOR, split_cells

EMPTY = "\1"
"""The text of an element or attribute that is there, but empty. XML cannot hold it."""
LINK = struct.Struct("6q")
"""One row's part of `Links`."""

_CELL = re.compile(f"[^{SEPARATOR}]+".encode())


class Links(NamedTuple):
    """Where each row of a batch stands. Tables, nodes and documents are given by index."""

    sequence: Sequence[int]
    """Its place among the rows of all tables, in the order in which their elements start."""
    document: Sequence[int]
    parent_table: Sequence[int]
    """-1 for a root, as is the container."""
    parent: Sequence[int]
    position: Sequence[int]
    container: Sequence[int]
    """The node of the direct parent of the row's element."""


class TextBatch(NamedTuple):
    """Consecutive rows of one table."""

    numbers: range
    links: Links
    columns: dict[int, bytes]
    """The joined cells of each column that has any."""


class _Extent(NamedTuple):
    last_row: int
    offset: int


class RowSpool:
    """The batches of each table."""

    def __init__(self) -> None:
        self.rounds: list[list[int]] = []
        """For each flush, the tables that it wrote a batch of."""
        self._file = Spool[tuple[bytes, dict[int, bytes]]]()
        self._extents: dict[int, list[_Extent]] = defaultdict(list)
        self._late: dict[_Extent, list[tuple[int, int, str]]] = defaultdict(list)

    @property
    def cell_count(self) -> int:
        """How many cells are set. This reads the whole spool."""
        batches = (batch for table in self._extents for batch in self.batches(table))
        columns = (joined for batch in batches for joined in batch.columns.values())
        return sum(len(_CELL.findall(joined)) for joined in columns)

    def flush(self, tables: list[ElementTable], *, discard: bool = False) -> None:
        """Move the tables' rows from memory to disk."""
        grown = [table for table in tables if table.rows > table.spooled]
        self.rounds.append([table.index for table in grown])
        for table in grown:
            if not discard:
                self._write(table)
            table.spooled = table.rows
            table.links.clear()
            for texts in table.texts:
                texts.clear()

    def add_late_cell(self, table: int, number: int, column: int, text: str) -> None:
        """Set a cell of a row that was flushed while its element was open."""
        extents = self._extents[table]
        at = bisect_left(extents, (number,))
        if at < len(extents):
            self._late[extents[at]].append((number, column, text))

    def batches(self, table: int, at_most: int | None = None) -> Iterator[TextBatch]:
        """A table's batches, or about so many of them at even distances."""
        extents = self._extents[table]
        step = max(len(extents) // at_most, 1) if at_most else 1
        return map(self._read, extents[::step])

    def _write(self, table: ElementTable) -> None:
        size = table.rows - table.spooled
        columns = {
            at: SEPARATOR.join(texts).encode() + SEPARATOR.encode() * (size - len(texts))
            for at, texts in enumerate(table.texts)
            if texts
        }
        offset = self._file.add((bytes(table.links), columns))
        self._extents[table.index].append(_Extent(table.rows, offset))

    def _read(self, extent: _Extent) -> TextBatch:
        packed, columns = self._file.read(extent.offset)
        fields, width = memoryview(packed).cast("q"), len(Links._fields)
        links = Links(*(fields[at::width] for at in range(width)))
        numbers = range(extent.last_row - len(links.parent) + 1, extent.last_row + 1)
        changed: dict[int, list[str]] = {}
        for number, at, text in self._late.get(extent, ()):
            if at not in changed:
                changed[at] = split_cells(columns[at]) if at in columns else [""] * len(numbers)
            changed[at][number - numbers.start] = text
        columns |= {at: SEPARATOR.join(texts).encode() for at, texts in changed.items()}
        return TextBatch(numbers, links, columns)
