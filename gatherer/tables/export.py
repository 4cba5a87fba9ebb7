"""Gets rows out of a stored table: as CSV, JSON Lines or Parquet, or by example SQL queries."""

from collections.abc import Iterable, Iterator
from datetime import datetime, timedelta
from decimal import Decimal
from typing import Any

from gatherer.store.database import Database
from gatherer.store.row_tables import relation_names
from gatherer.tables.model import Cell, Field, as_text, needs_text
from gatherer.tables.parquet import rows_as_parquet
from gatherer.tables.reader import StoredRow, StoredTable, all_rows
from gatherer.tables.sql_syntax import SqlDialect
from mapper.output.columns import Chunks
from mapper.output.csv_writer import csv_line
from mapper.output.json_writer import json_line
from mapper.tables.columns.types import ColumnType, Value

FORMATS = ("csv", "jsonl", "parquet")
_MAX_EXAMPLE_COLUMNS = 8


def export_rows(database: Database, table: StoredTable, form: str, *, past: bool = False) -> Chunks:
    """The table in one of `FORMATS`. With `past`, every version of every row."""
    fields = table.shape.fields if past else table.shape.shown
    rows = all_rows(database, table, past=past)
    if form == "parquet":
        return rows_as_parquet(table, fields, rows)
    if form == "csv":
        return _as_csv(fields, rows)
    return (json_line(row_as_json(fields, row)) for row in rows)


def file_stem(table: StoredTable, *, past: bool) -> str:
    return f"{table.sql_name}_history" if past else table.sql_name


def row_as_json(fields: list[Field], row: StoredRow) -> dict[str, Any]:
    cells = {each.name: row.cells[each.id] for each in fields}
    return {
        "row": str(row.key),
        "parent": row.parent and str(row.parent),
        "document": row.document,
        "valid_from": precise_time(row.since),
        "valid_to": row.until and precise_time(row.until),
        "values": {name: _json_value(cell.value) for name, cell in cells.items()},
        "texts": {name: text for name, cell in cells.items() if (text := _json_text(cell))},
    }


def precise_time(moment: datetime) -> str:
    """To the microsecond, so that as `as_of` it names exactly one version."""
    return f"{moment:%Y-%m-%dT%H:%M:%S.%fZ}"


def _json_text(cell: Cell) -> str | None:
    """The original text, or all the digits of a decimal that a float cannot hold."""
    is_long = isinstance(cell.value, Decimal) and needs_text(cell.value)
    return str(cell) if is_long else cell.text


def _json_value(value: Value) -> object:
    if isinstance(value, Decimal):
        return float(value)
    return value if value is None or isinstance(value, int) else as_text(value)


def _as_csv(fields: list[Field], rows: Iterable[StoredRow]) -> Iterator[str]:
    """A column that has had both values and text becomes two."""
    double = {each.id for each in fields if ColumnType.TEXT in each.slots and len(each.slots) > 1}
    header: list[Value] = []
    for each in fields:
        header += [each.name, f"{each.name} (as written)"][: 1 + (each.id in double)]
    yield csv_line([*header, "row_id", "parent_row_id", "document", "valid_from", "valid_to"])
    for row in rows:
        values: list[Value] = []
        for each in fields:
            cell = row.cells[each.id]
            values += cell if each.id in double else [cell.text or cell.value]
        times = precise_time(row.since), row.until and precise_time(row.until)
        yield csv_line([*values, row.key, row.parent, row.document, *times])


def example_queries(database: Database, table: StoredTable, row_key: int | None) -> str:
    """The latest reading, the table as of a time, and one row's values over time."""
    sql = SqlDialect(database.engine.dialect.name)
    current, history, _ = map(sql.name, relation_names(table.sql_name))
    used = [each for each in table.shape.shown if each.slots][:_MAX_EXAMPLE_COLUMNS]
    columns = ", ".join(sql.name(next(iter(each.slots.values()))) for each in used) or "row_id"
    time = sql.literal(table.at.time.replace(microsecond=0, tzinfo=None) + timedelta(seconds=1))
    return (
        f"-- The latest reading\nSELECT {columns}\nFROM {current}\nORDER BY row_order;\n\n"
        f"-- As of a time, in UTC\nSELECT {columns}\nFROM {history}\n"
        f"WHERE valid_from <= {time}\n  AND (valid_to IS NULL OR valid_to > {time})\n"
        "ORDER BY row_order;\n\n"
        f"-- One row over time\nSELECT valid_from, valid_to, {columns}\nFROM {history}\n"
        f"WHERE row_id = {row_key or 1}\nORDER BY valid_from;"
    )
