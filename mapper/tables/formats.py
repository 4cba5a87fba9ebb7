"""Tables as a stream of JSON or CSV."""

import csv
import io
import json
from collections.abc import Iterable, Iterator
from decimal import Decimal
from itertools import islice
from json.encoder import encode_basestring

from mapper.tables.model import Row, Table, Value

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "\n", "＝", "＋", "－", "＠")
_MOST_UNREAD = 1000
_BATCH = 500


def as_json(tables: Iterable[tuple[Table, Iterator[Row]]]) -> Iterator[str]:
    """One object, with a line for each row. Decimals keep every digit."""
    yield '{"tables": ['
    separator = "\n"
    for table, rows in tables:
        yield separator
        yield from _json_table(table, rows)
        separator = ",\n"
    yield "]}\n" if separator == "\n" else "\n]}\n"


def as_csv(table: Table, rows: Iterator[Row]) -> Iterator[str]:
    """A header, then the rows. No cell can run as a formula."""
    yield csv_lines([[column.name for column in table.columns]])
    while batch := csv_lines(row.values for row in islice(rows, _BATCH)):
        yield batch


def csv_lines(rows: Iterable[Iterable[Value]]) -> str:
    """Some rows of CSV."""
    text = io.StringIO()
    csv.writer(text).writerows(map(_csv_cell, row) for row in rows)
    return text.getvalue()


def _json_table(table: Table, rows: Iterator[Row]) -> Iterator[str]:
    columns = [
        {"name": column.name, "type": column.type} | ({"unit": column.unit} if column.unit else {})
        for column in table.columns
    ]
    about = {"name": table.name, "kind": table.kind, "parent": table.parent, "place": table.place}
    yield f" {_dumps({key: value for key, value in about.items() if value})[:-1]},\n"
    yield f'  "columns": {_dumps(columns)},\n  "rows": ['
    unread: list[dict[str, object]] = []
    separator, document = "\n", None
    for row in rows:
        yield f"{separator}   [{', '.join(map(_json_value, row.values))}]"
        separator = ",\n"
        document = row.document if document in (None, row.document) else ""
        if row.texts and len(unread) < _MOST_UNREAD:
            unread += (
                {"row": row.number - 1, "column": column, "text": text}
                for column, text in row.texts.items()
                if row.values[column] is None and any(map(str.isalnum, text))
            )
    yield "\n  ]"
    if unread:
        yield f',\n  "unread": {_dumps(unread)}'
    yield f', "document": {_dumps(document)}}}' if document else "}"


def _dumps(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)


def _json_value(value: Value) -> str:
    if isinstance(value, str):
        return encode_basestring(value)
    if value is None:
        return "null"
    return str(value) if isinstance(value, int | Decimal) else f'"{value.isoformat()}"'


def _csv_cell(value: Value) -> object:
    if isinstance(value, str):
        return f"'{value}" if value.lstrip(" ").startswith(_FORMULA_STARTS) else value
    if value is None or isinstance(value, int):
        return value
    return format(value, "f") if isinstance(value, Decimal) else value.isoformat()
