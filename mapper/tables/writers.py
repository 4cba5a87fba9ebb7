"""Groups rows by table in bounded memory, and streams the tables as JSON or CSV."""

import pickle
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from decimal import Decimal
from functools import partial
from itertools import islice
from json.encoder import encode_basestring
from typing import IO

from mapper.output.csv_writer import csv_line, csv_lines
from mapper.output.json_writer import json_text
from mapper.tables.columns.types import ColumnType, Value
from mapper.tables.model import Table, Tables, TypedColumn, TypedRow
from mapper.tables.names import UniqueNames
from mapper.values.numbers import ascii_marks, is_scaled, number_shape

_ROWS_IN_MEMORY = 50_000
_CELLS_IN_MEMORY = 2_000_000

_ExtraColumn = tuple[str, ColumnType, Callable[[TypedRow], Value]]
_BATCH_ROWS = 500


@dataclass
class _RowBuffer:
    rows: list[TypedRow] = field(default_factory=list)
    offsets: list[int] = field(default_factory=list)
    """The positions of the spilled batches in the scratch file."""
    parents: set[str] = field(default_factory=set)
    documents: set[str] = field(default_factory=set)
    written: set[int] = field(default_factory=set)
    """The columns in which some text holds more than its value."""


def rows_by_table(
    tables: Tables, *, written: bool = False
) -> Iterator[tuple[Table, Iterator[TypedRow]]]:
    """Each table with its rows, which must be read before the next table is asked for.

    Where they are needed, `_row`, `_parent`, `_parent_table` and `_document` follow its columns.
    With `written`, so does `NAME (as written)` for a column whose values lose some detail.
    """
    buffers: dict[str, _RowBuffer] = defaultdict(_RowBuffer)
    with tempfile.SpooledTemporaryFile(1) as scratch:
        row_count = cells = 0
        for row in tables.rows():
            buffer = buffers[row.table]
            buffer.rows.append(row._replace(cells=()))
            if written and row.texts:
                buffer.written.update(at for at in row.texts if text_adds_detail(row, at))
            if row.parent:
                buffer.parents.add(row.parent[0])
            if len(buffer.documents) < 2:
                buffer.documents.add(row.document)
            row_count, cells = row_count + 1, cells + len(row.values)
            if row_count >= _ROWS_IN_MEMORY or cells >= _CELLS_IN_MEMORY:
                _spill(buffers, scratch)
                row_count = cells = 0
        parents = {name for buffer in buffers.values() for name in buffer.parents}
        for table in tables.tables:
            buffer = buffers.pop(table.name, _RowBuffer())
            extras = list(_extra_columns(table, buffer, is_parent=table.name in parents))
            taken = UniqueNames(column.name for column in table.columns)
            added = (TypedColumn(taken.take(name), kind) for name, kind, _ in extras)
            rows = _rows(buffer, scratch)
            extended = map(partial(_extended, extras), rows) if extras else rows
            yield replace(table, columns=(*table.columns, *added)), extended


def _spill(buffers: dict[str, _RowBuffer], scratch: IO[bytes]) -> None:
    for buffer in buffers.values():
        if buffer.rows:
            buffer.offsets.append(scratch.tell())
            pickle.dump(buffer.rows, scratch, pickle.HIGHEST_PROTOCOL)
            buffer.rows = []


def _rows(buffer: _RowBuffer, scratch: IO[bytes]) -> Iterator[TypedRow]:
    for offset in buffer.offsets:
        scratch.seek(offset)
        yield from pickle.load(scratch)
    yield from buffer.rows


def _extended(extras: list[_ExtraColumn], row: TypedRow) -> TypedRow:
    values = (*row.values, *[get(row) for _, _, get in extras])
    return TypedRow(row.table, row.number, values, *row[3:])


def _extra_columns(table: Table, buffer: _RowBuffer, *, is_parent: bool) -> Iterator[_ExtraColumn]:
    if is_parent or buffer.parents:
        yield "_row", ColumnType.INTEGER, lambda row: row.number
    if buffer.parents:
        yield "_parent", ColumnType.INTEGER, lambda row: row.parent[1] if row.parent else None
    if buffer.parents - {table.parent or table.name}:
        yield "_parent_table", ColumnType.TEXT, lambda row: row.parent[0] if row.parent else None
    if len(buffer.documents) > 1 and table.parent is None:
        yield "_document", ColumnType.TEXT, lambda row: row.document
    for at in sorted(buffer.written):
        yield f"{table.columns[at].name} (as written)", ColumnType.TEXT, partial(_text, at)


def _text(column: int, row: TypedRow) -> Value:
    return row.texts.get(column)


def tables_as_json(tables: Iterable[tuple[Table, Iterator[TypedRow]]]) -> Iterator[str]:
    """One object, with a line for each row. Decimals keep every digit."""
    yield '{"tables": ['
    separator = "\n"
    for table, rows in tables:
        yield separator
        yield from _json_table(table, rows)
        separator = ",\n"
    yield "]}\n" if separator == "\n" else "\n]}\n"


def table_as_csv(table: Table, rows: Iterator[TypedRow]) -> Iterator[str]:
    """A header, then the rows. A cell with no value has its text, and none can run as a formula."""
    yield csv_line(column.name for column in table.columns)
    while batch := csv_lines(map(_cells, islice(rows, _BATCH_ROWS))):
        yield batch


def text_adds_detail(row: TypedRow, column: int) -> bool:
    """Whether a cell's text holds more than its value and a plain unit, such as a footnote."""
    if row.values[column] is None or column not in row.texts:
        return False
    shape = number_shape(ascii_marks(row.texts[column].strip()))
    return shape is None or shape.has_note or is_scaled(shape.unit)


def _cells(row: TypedRow) -> Iterable[Value]:
    if not row.texts:
        return row.values
    return (row.texts.get(at) if value is None else value for at, value in enumerate(row.values))


def _json_table(table: Table, rows: Iterator[TypedRow]) -> Iterator[str]:
    columns = [
        {"name": column.name, "type": column.type} | ({"unit": column.unit} if column.unit else {})
        for column in table.columns
    ]
    details = {"name": table.name, "kind": table.kind, "parent": table.parent, "place": table.place}
    yield f" {json_text({key: value for key, value in details.items() if value})[:-1]},\n"
    yield f'  "columns": {json_text(columns)},\n  "rows": ['
    texts: dict[str, list[dict[str, object]]] = {"unread": [], "written": []}
    separator, document = "\n", None
    for row in rows:
        yield f"{separator}   [{', '.join(map(_json_value, row.values))}]"
        separator = ",\n"
        document = row.document if document in (None, row.document) else ""
        for column, text in row.texts.items():
            is_null = row.values[column] is None
            if is_null or text_adds_detail(row, column):
                key = "unread" if is_null and any(map(str.isalnum, text)) else "written"
                texts[key].append({"row": row.number - 1, "column": column, "text": text})
    yield "\n  ]"
    yield from (f',\n  "{key}": {json_text(cells)}' for key, cells in texts.items() if cells)
    yield f', "document": {json_text(document)}}}' if document else "}"


def _json_value(value: Value) -> str:
    if isinstance(value, str):
        return encode_basestring(value)
    if value is None:
        return "null"
    if isinstance(value, bool):
        return "true" if value else "false"
    return str(value) if isinstance(value, int | Decimal) else f'"{value.isoformat()}"'
