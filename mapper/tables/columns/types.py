"""The types that a column can have."""

from datetime import date, datetime, time
from decimal import Decimal
from enum import StrEnum

Value = bool | int | Decimal | date | time | datetime | str | None


class ColumnType(StrEnum):
    """What a column holds."""

    BOOLEAN = "boolean"
    INTEGER = "integer"
    DECIMAL = "decimal"
    DATE = "date"
    TIME = "time"
    DATETIME = "datetime"
    TEXT = "text"


VALUE_CLASSES: dict[ColumnType, type] = {
    ColumnType.BOOLEAN: bool,
    ColumnType.INTEGER: int,
    ColumnType.DECIMAL: Decimal,
    ColumnType.DATE: date,
    ColumnType.TIME: time,
    ColumnType.DATETIME: datetime,
    ColumnType.TEXT: str,
}
