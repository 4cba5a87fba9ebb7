"""Exports a stored table as Parquet, with the keys and times that its SQL views have."""

from collections.abc import Iterable, Iterator
from datetime import UTC, date, datetime, time

from gatherer.tables.model import Cell, Field, family
from gatherer.tables.reader import StoredRow, StoredTable
from mapper.output.columns import Instant, OutputColumn, column_batches
from mapper.output.parquet_writer import as_parquet
from mapper.tables.columns.types import VALUE_CLASSES, ColumnType, Value
from mapper.tables.names import UniqueNames
from mapper.values.date_parts import split_date
from mapper.values.numbers import ascii_marks

_ROW_COLUMNS = (
    OutputColumn("row_id", int),
    OutputColumn("parent_row_id", int),
    OutputColumn("document", str),
    OutputColumn("valid_from", Instant),
    OutputColumn("valid_to", Instant),
)
_TYPE_OF_CLASS = {kind: name for name, kind in VALUE_CLASSES.items()}


def rows_as_parquet(
    table: StoredTable, fields: list[Field], rows: Iterable[StoredRow]
) -> Iterator[bytes]:
    """A typed column that has had anything else is followed by `NAME (as written)`."""
    taken = UniqueNames(column.name for column in _ROW_COLUMNS)
    names = [taken.take_header(each.name) for each in fields]
    double = {each.id for each in fields if _has_other_values(each)}
    columns = []
    for name, each in zip(names, fields, strict=True):
        unit = {"unit": each.unit} if each.unit else {}
        columns.append(OutputColumn(name, VALUE_CLASSES[each.type], unit))
        if each.id in double:
            columns.append(OutputColumn(taken.take_header(f"{name} (as written)"), str))
    columns += _ROW_COLUMNS

    def values(row: StoredRow) -> list[Value]:
        cells: list[Value] = []
        for each in fields:
            cells += _fitted(row.cells[each.id], each.type)[: 1 + (each.id in double)]
        return [*cells, row.key, row.parent, row.document, row.since, row.until]

    shape = table.shape
    details = {"name": shape.name, "kind": shape.kind, "parent": shape.parent, "place": shape.place}
    metadata = {key: value for key, value in details.items() if value}
    return as_parquet(columns, column_batches(map(values, rows), len(columns)), metadata)


def _has_other_values(field: Field) -> bool:
    return field.type is not ColumnType.TEXT and bool(field.slots.keys() - {family(field.type)})


def _fitted(cell: Cell, wanted: ColumnType) -> Cell:
    """The cell for a column of one type. An older value of another type is kept as text."""
    value, text = cell
    if wanted is ColumnType.TEXT:
        return Cell(str(cell) or None)
    if value is None:
        return cell
    if wanted is ColumnType.DATETIME and type(value) is date:
        return Cell(datetime.combine(value, time()), str(cell))
    if family(_TYPE_OF_CLASS[type(value)]) is not family(wanted):
        return Cell(None, str(cell))
    if isinstance(value, datetime) and text and _has_zone(text):
        return Cell(value.replace(tzinfo=UTC), text)  # SQL has it in UTC, without saying so.
    return cell


def _has_zone(text: str) -> bool:
    parts = split_date(ascii_marks(text.strip()))
    return bool(parts and parts.clock and parts.clock.tzinfo)
