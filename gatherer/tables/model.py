"""The fields of a stored table, and how their values are kept in SQL columns."""

import json
import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from datetime import UTC, date, datetime, time
from decimal import Decimal
from typing import Any, NamedTuple

from mapper.tables.columns.conventions import Precedent
from mapper.tables.columns.readers import BOOLEANS
from mapper.tables.columns.types import ColumnType, Value
from mapper.tables.model import TableKind

_UNSTORABLE = re.compile("[\0\ud800-\udfff]")
"""The characters that a database would refuse."""
_PLAIN_NUMBER = re.compile(r"-?\d+(?:\.\d+)?")
_FLOAT_DIGITS = 15
_MAX_DIGITS = 38
_BY_DETAIL = (ColumnType.DATETIME, ColumnType.DATE, ColumnType.TIME, ColumnType.DECIMAL)


def family(kind: ColumnType) -> ColumnType:
    """The type of SQL column that holds a type. Integers and decimals share one."""
    return ColumnType.DECIMAL if kind is ColumnType.INTEGER else kind


@dataclass
class Field:
    """A column as the documents have it.

    No SQL column ever changes its type. A field gains one for each family of values, and one of
    text for the original where a value loses detail.
    """

    id: str
    """The name of its first SQL column, which it keeps for good."""
    name: str
    type: ColumnType
    slots: dict[ColumnType, str] = field(default_factory=dict)
    """Its SQL columns by family, oldest first."""
    present: bool = True
    unit: str | None = None
    convention: str | None = None
    """The decimal mark or the order of dates that it was last read with."""
    awaited: ColumnType | None = None
    """The type that it will have once a question about it is answered."""
    precedent: Precedent | None = None
    key_convention: str | None = None
    """The convention for row identities, which no answer may change. Empty to use the text."""


@dataclass(frozen=True)
class Key:
    """The fields that identify a row across versions."""

    fields: tuple[str, ...] | None
    """Field ids. If empty, the row's position identifies it; if None, all its values do."""
    within_parent: bool = False


@dataclass
class TableShape:
    """A table's name, place and fields: first those that it has, then those that it had."""

    name: str
    kind: TableKind
    place: str
    fields: list[Field]
    key: Key | None = None
    parent: str | None = None
    """The SQL name of the table that it is nested in."""
    present: bool = True
    """Whether the documents have it."""
    kept: bool = True
    filled: dict[str, int] | None = None
    """How many rows have a value in each SQL column, if they were counted."""

    @property
    def shown(self) -> list[Field]:
        return [each for each in self.fields if each.present]

    @property
    def columns(self) -> dict[str, ColumnType]:
        return {name: kind for each in self.fields for kind, name in each.slots.items()}

    @property
    def key_fields(self) -> list[Field]:
        ids = self.key.fields if self.key else None
        return [each for each in self.fields if each.id in (ids or ())]

    def dumps(self) -> str:
        return json.dumps(asdict(self))

    @classmethod
    def loads(cls, text: str) -> "TableShape":
        found = json.loads(text)
        for each in found["fields"]:
            each["type"] = ColumnType(each["type"])
            each["slots"] = {ColumnType(kind): name for kind, name in each["slots"].items()}
            if each.get("awaited"):
                each["awaited"] = ColumnType(each["awaited"])
            if each.get("precedent"):
                each["precedent"] = Precedent(*each["precedent"])
        if key := found["key"]:
            ids = None if key["fields"] is None else tuple(key["fields"])
            found["key"] = Key(ids, key["within_parent"])
        fields = [Field(**each) for each in found["fields"]]
        return cls(**found | {"kind": TableKind(found["kind"]), "fields": fields})


class Trace(NamedTuple):
    """A table's name and content in one source, for matching it there again."""

    name: str
    sketch: list[int]
    """A few hashes of its values."""


@dataclass
class KnownTable:
    """A table as its last version left it."""

    sql_name: str
    shape: TableShape
    traces: dict[str, Trace]
    """By source."""
    columns: dict[str, ColumnType]
    """The SQL columns that exist. A run that was never published may have left an empty one."""
    kept: bool = True
    """The admin's choice, which the next run applies."""
    first_values: Callable[[str], list[Value]] | None = None
    """Reads the first values of an SQL column."""


class Cell(NamedTuple):
    """A stored value."""

    value: Value
    text: str | None = None
    """The original text, where the value is None or loses detail."""

    def __str__(self) -> str:
        return self.text or as_text(self.value)


def as_text(value: Value) -> str:
    """Numbers with no exponent, and dates in ISO 8601."""
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, Decimal):
        return f"{value:f}"
    if isinstance(value, date | time):
        return value.isoformat()
    return "" if value is None else str(value)


def canonical(value: Value) -> str:
    """Text that is equal for equal values, such as 2 and 2.00."""
    if isinstance(value, str):
        return value
    text = as_text(value)
    return text.rstrip("0").rstrip(".") if isinstance(value, Decimal) and "." in text else text


def needs_text(value: Value) -> bool:
    """Whether some database's column would not give a value back as it is."""
    if isinstance(value, int):
        return abs(value) >= 2**63
    if isinstance(value, Decimal):
        return len(canonical(value).strip("-0").replace(".", "")) > _FLOAT_DIGITS
    return isinstance(value, datetime) and value.tzinfo is not None


def write_cell(columns: dict[str, Any], field: Field, value: Value, text: str | None) -> None:
    """Add a field's SQL values to a row's. Nulls are left out."""
    slots = field.slots
    if isinstance(value, str):
        text = text or value
        # A column that began as boolean goes on being filled, as one that began as text does.
        if ColumnType.BOOLEAN in slots and value.lower() in BOOLEANS:
            columns[slots[ColumnType.BOOLEAN]] = BOOLEANS[value.lower()]
    elif value is not None:
        inexact = needs_text(value)
        # A column that began as text goes on being filled, so that queries of it go on working.
        if not text and (inexact or slots.get(ColumnType.TEXT) == field.id):
            text = as_text(value)
        if isinstance(value, bool):
            columns[slots[ColumnType.BOOLEAN]] = value
        elif isinstance(value, datetime):
            if ColumnType.DATE in slots:
                columns[slots[ColumnType.DATE]] = value.date()
            with suppress(OverflowError):  # The first hour of year 1 may be in year 0 in UTC.
                utc = value.astimezone(UTC).replace(tzinfo=None) if inexact else value
                columns[slots[ColumnType.DATETIME]] = utc
        elif isinstance(value, date):
            columns[slots[ColumnType.DATE]] = value
        elif isinstance(value, time):
            columns[slots[ColumnType.TIME]] = value.isoformat()
        elif not inexact or len(as_text(value)) <= _MAX_DIGITS:
            columns[slots[ColumnType.DECIMAL]] = value
    if text:
        columns[slots[ColumnType.TEXT]] = _UNSTORABLE.sub("\ufffd", text)


def read_cell(field: Field, columns: Mapping[Any, Any]) -> Cell:
    found = {kind: columns[name] for kind, name in field.slots.items()}
    text = found.get(ColumnType.TEXT)
    if (flag := found.get(ColumnType.BOOLEAN)) is not None:
        return Cell(text if text and field.type is ColumnType.TEXT else flag)
    kind = next((kind for kind in _BY_DETAIL if found.get(kind) is not None), None)
    if kind is None:
        return Cell(text) if field.type is ColumnType.TEXT else Cell(None, text)
    value = found[kind]
    if kind is ColumnType.TIME:
        value = time.fromisoformat(value)
    elif kind is ColumnType.DECIMAL:
        if text and _PLAIN_NUMBER.fullmatch(text) and float(text) == float(value):
            value = Decimal(text)
        # SQLite keeps no trailing zeros, and every database should give the same answer.
        value = int(value) if value == int(value) else Decimal(canonical(value))
    return Cell(value, None if text == as_text(value) else text)
