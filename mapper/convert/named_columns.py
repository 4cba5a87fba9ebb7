"""Reads a list with known columns, such as an admin keeps, from delimited text or a workbook."""

import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from itertools import islice

from dtd.errors import DocumentError
from dtd.reading.decoding import decode
from dtd.reading.documents import Document
from mapper.convert.delimited_format import read_delimited
from mapper.convert.spreadsheet_format import is_spreadsheet, open_sheets
from mapper.convert.table_header import NumberedRow, UnterminatedRow
from mapper.convert.table_rows import NO_RESULT
from mapper.values.text import fold

Columns = Mapping[str, Collection[str]]
"""Each column's name, with the other headings that it may have."""

_HEADER_WITHIN_ROWS = 20


@dataclass(frozen=True)
class TableRow:
    """One row, by the columns that were asked for. A missing cell is empty."""

    source: str
    line: int
    cells: Mapping[str, str]
    may_be_cut: bool = False
    """Whether it is short of cells and has no line end."""

    def __getitem__(self, column: str) -> str:
        return self.cells.get(column, "")

    def error(self, cause: str) -> DocumentError:
        return DocumentError(self.source, cause, self.line)


def read_table(document: Document, columns: Columns, required: Collection[str]) -> list[TableRow]:
    """The rows under the header. Of a workbook, those of every sheet that has the header."""
    name = document.name
    if is_spreadsheet(document):
        with open_sheets(document) as sheets:
            tables = [
                _under_header(f"{name}, sheet {sheet}", rows, columns, required)
                for sheet, rows in sheets
            ]
    else:
        tables = [_under_header(name, read_delimited(decode(document), name), columns, required)]
    if all(table is None for table in tables):
        *first, last = required
        wanted = f"{', '.join(first)} and {last}"
        raise DocumentError(name, f"there is no header row with the columns {wanted}.", 1)
    return [row for table in tables for row in table or ()]


def _heading_key(heading: str) -> str:
    return re.sub(r"[\W_]", "", fold(heading))


def _under_header(
    source: str, rows: Iterable[NumberedRow], columns: Columns, required: Collection[str]
) -> list[TableRow] | None:
    known = {_heading_key(name): each for each, more in columns.items() for name in (each, *more)}
    trimmed = ((line, [" ".join(cell.split()) for cell in raw], raw) for line, raw in rows)
    records = (record for record in trimmed if any(record[1]))
    for _, heading, _ in islice(records, _HEADER_WITHIN_ROWS):
        keys = list(map(_heading_key, heading))
        # A column under its own name comes before one under another heading.
        own = {known[key] for key in keys if key in known and key == _heading_key(known[key])}
        names = [
            name if (name := known.get(key)) not in own or key == _heading_key(name) else None
            for key in keys
        ]
        if set(required) <= set(names):
            return [
                _row(source, line, names, cells, isinstance(raw, UnterminatedRow))
                for line, cells, raw in records
                if cells != heading
            ]
    return None


def _row(
    source: str, line: int, names: list[str | None], cells: list[str], is_unterminated: bool
) -> TableRow:
    if any(cells[len(names) :]):
        cause = "the row has more cells than the header. Quote a cell that holds the separator."
        raise DocumentError(source, cause, line)
    pairs = reversed(list(zip(names, cells, strict=False)))
    named = {name: cell for name, cell in pairs if name}
    if NO_RESULT in named.values():
        cause = "a formula has no stored result. Open the workbook in a spreadsheet and save it."
        raise DocumentError(source, cause, line)
    return TableRow(source, line, named, is_unterminated and len(cells) < len(names))
