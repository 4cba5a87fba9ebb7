"""Streams tables as JSON, CSV or Parquet."""

from collections.abc import Callable, Iterable, Iterator
from decimal import Decimal
from json.encoder import encode_basestring

from mapper.output.columns import OutputColumn
from mapper.output.csv_writer import csv_line, csv_lines
from mapper.output.json_writer import json_text
from mapper.output.parquet_writer import as_parquet
from mapper.tables.columns.types import VALUE_CLASSES, Value
from mapper.tables.grouping import GroupedTable
from mapper.tables.model import ColumnBatch, Table
from mapper.values.numbers import ascii_marks, is_scaled, number_shape


def text_adds_detail(value: Value, text: str) -> bool:
    """Whether a cell's text holds more than its value and a plain unit, such as a footnote."""
    if value is None:
        return False
    shape = number_shape(ascii_marks(text.strip()))
    return shape is None or shape.has_note or is_scaled(shape.unit)


def text_would_be_lost(value: Value, text: str) -> bool:
    """The same, or a text with no value, which a typed column cannot hold as CSV does."""
    return value is None or text_adds_detail(value, text)


def tables_as_json(tables: Iterable[GroupedTable]) -> Iterator[str]:
    """One object, with a line for each row. Decimals keep every digit."""
    yield '{"tables": ['
    separator = "\n"
    for grouped in tables:
        yield separator
        yield from _json_table(grouped)
        separator = ",\n"
    yield "]}\n" if separator == "\n" else "\n]}\n"


def table_as_csv(grouped: GroupedTable) -> Iterator[str]:
    """A header, then the rows. A cell with no value has its text, and none can run as a formula."""
    yield csv_line(column.name for column in grouped.table.columns)
    yield from (csv_lines(_csv_rows(batch)) for batch in grouped.batches())


def table_as_parquet(grouped: GroupedTable, warn: Callable[[str], None]) -> Iterator[bytes]:
    table = grouped.table
    batches = (batch.columns for batch in grouped.batches())
    return as_parquet(output_columns(table), batches, _details(table), warn)


def output_columns(table: Table) -> list[OutputColumn]:
    return [
        OutputColumn(each.name, VALUE_CLASSES[each.type], {"unit": each.unit} if each.unit else {})
        for each in table.columns
    ]


def _details(table: Table) -> dict[str, str]:
    details = {"name": table.name, "kind": table.kind, "parent": table.parent, "place": table.place}
    return {key: value for key, value in details.items() if value}


def _csv_rows(batch: ColumnBatch) -> Iterator[Iterable[Value]]:
    for row, values in enumerate(batch.rows()):
        if texts := batch.texts.get(row):
            yield [texts.get(at) if value is None else value for at, value in enumerate(values)]
        else:
            yield values


def _json_table(grouped: GroupedTable) -> Iterator[str]:
    columns = [
        {"name": column.name, "type": column.type} | ({"unit": column.unit} if column.unit else {})
        for column in grouped.table.columns
    ]
    yield f" {json_text(_details(grouped.table))[:-1]},\n"
    yield f'  "columns": {json_text(columns)},\n  "rows": ['
    texts: dict[str, list[dict[str, object]]] = {"unread": [], "written": []}
    separator, documents = "\n", set[str]()
    for batch in grouped.batches():
        yield separator
        yield ",\n".join(f"   [{', '.join(map(_json_value, row))}]" for row in batch.rows())
        separator = ",\n"
        documents.update(batch.documents)
        for key, cell in _json_texts(batch):
            texts[key].append(cell)
    yield "\n  ]"
    yield from (f',\n  "{key}": {json_text(cells)}' for key, cells in texts.items() if cells)
    document = documents.pop() if len(documents) == 1 else None
    yield f', "document": {json_text(document)}}}' if document else "}"


def _json_texts(batch: ColumnBatch) -> Iterator[tuple[str, dict[str, object]]]:
    for row, texts in batch.texts.items():
        for column, text in texts.items():
            if text_would_be_lost(value := batch.columns[column][row], text):
                key = "unread" if value is None and any(map(str.isalnum, text)) else "written"
                yield key, {"row": batch.numbers[row] - 1, "column": column, "text": text}


def _json_value(value: Value) -> str:
    if isinstance(value, str):
        return encode_basestring(value)
    if value is None:
        return "null"
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, Decimal):
        return f"{value:f}"
    return str(value) if isinstance(value, int) else f'"{value.isoformat()}"'
