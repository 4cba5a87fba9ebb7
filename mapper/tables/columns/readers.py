"""Readers that convert a column's texts to values, once its type and convention are known."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from decimal import Decimal
from typing import Any

from mapper.tables.columns.types import ColumnType, Value
from mapper.values import numbers
from mapper.values.date_parts import (
    is_ambiguous,
    is_iso_mask,
    iso_datetimes,
    possible_orders,
    split_date,
    to_datetime,
)
from mapper.values.numbers import NumberShape, ascii_marks, number_shape
from mapper.values.timestamps import split_clocks, time_to_add

_MAX_KNOWN_DAYS = 12_000
_ODD_MINUTES = re.compile(rb":[6-9]")
BOOLEANS = {"true": True, "false": False}
"""By their text in lower case. `1`, `yes` and the like may mean something else."""


@dataclass(frozen=True)
class ColumnReader:
    """The base reader, for text columns. It keeps texts as they are."""

    type: ColumnType = ColumnType.TEXT
    unit: str = ""
    """The unit beside the numbers, such as `€` or `%`."""

    def read(self, text: str) -> tuple[Value, bool]:
        return text or None, True

    def read_all(self, texts: list[str]) -> tuple[list[Value], list[int]]:
        """The values of a whole column, and the rows whose value loses some detail."""
        if self.type is ColumnType.TEXT:
            return [text or None for text in texts], []
        read = {text: self.read(text) for text in set(texts)}
        lossy = {t for t, (value, whole) in read.items() if t and (value is None or not whole)}
        lossy_rows = [row for row, text in enumerate(texts) if text in lossy] if lossy else []
        return [read[text][0] for text in texts], lossy_rows

    def values(self, texts: list[str]) -> list[Value]:
        return self.read_all(texts)[0]

    def is_plain(self, joined: bytes) -> bool:
        """Whether joined cells, all of which this reads, are written as `JoinedValues` needs."""
        return self.type is ColumnType.TEXT or joined.isascii()

    def with_convention(self, convention: str | None) -> "ColumnReader":
        """A copy with another decimal mark or order. With None it skips ambiguous texts."""
        return self

    def value(self, text: str) -> Value:
        return self.read(text)[0]


@dataclass(frozen=True)
class BooleanReader(ColumnReader):
    """Reads `true` and `false`, in any letter case."""

    type: ColumnType = ColumnType.BOOLEAN

    def read(self, text: str) -> tuple[Value, bool]:
        word = text.strip().lower()
        return BOOLEANS.get(word), word in BOOLEANS or not word


@dataclass(frozen=True)
class NumberReader(ColumnReader):
    """Reads integers or decimals."""

    mark: str = "."
    undecided: str = ""
    """An ambiguous number with one of these marks is left unread."""

    def read(self, text: str) -> tuple[Value, bool]:
        if len(text) < 19 and text.isascii() and text.isdecimal() and self._takes_digits(text):
            return int(text), True
        text = ascii_marks(text.strip())
        shape = number_shape(text)
        if shape is None or not self.can_read(shape):
            return None, not text
        value, whole = (
            numbers.number_value(text, shape, self.mark),
            not (shape.unit or shape.has_note),
        )
        if self.type is ColumnType.DECIMAL:
            return value, whole
        return (None, False) if self.mark in shape.fraction_marks else (int(value), whole)

    def read_all(self, texts: list[str]) -> tuple[list[Value], list[int]]:
        masks = numbers.digit_masks(texts)
        if not all(map(self._is_only_digits, set(masks))):
            return super().read_all(texts)
        digits = numbers.ungrouped(ascii_marks("\n".join(texts)), self.mark).split("\n")
        convert = int if self.type is ColumnType.INTEGER else Decimal
        return [convert(text) if text else None for text in digits], []

    def is_plain(self, joined: bytes) -> bool:
        has_point = self.mark == "." or b"." not in joined
        return has_point and all(map(numbers.is_plain_number, numbers.distinct_masks(joined)))

    def with_convention(self, convention: str | None) -> ColumnReader:
        mark, undecided = (convention, "") if convention else (self.mark, ".,")
        return replace(self, type=ColumnType.DECIMAL, mark=mark, undecided=undecided)

    def can_read(self, shape: NumberShape) -> bool:
        if shape.is_code or self.mark not in shape.marks:
            return False
        if shape.is_ambiguous and shape.fraction_marks in self.undecided:
            return False
        return shape.unit == self.unit or not (shape.unit or numbers.is_scaled(self.unit))

    def _takes_digits(self, digits: str) -> bool:
        return self.type is ColumnType.INTEGER and digits[0] != "0" and not self.unit

    def _is_only_digits(self, mask: str) -> bool:
        """Whether a text is empty, or a number with at most a minus beside it."""
        shape = number_shape(mask)
        if shape is None or not self.can_read(shape):
            return not mask
        if self.type is ColumnType.INTEGER and self.mark in shape.fraction_marks:
            return False
        return mask[: shape.start] in ("", "-") and shape.end == len(mask)


@dataclass(frozen=True)
class DateReader(ColumnReader):
    """Reads dates, times or both. A time keeps the zone that it is written with."""

    order: str = "dmy"
    names: Mapping[str, int] = field(default_factory=dict)
    undecided: bool = False
    """Whether an ambiguous date is left unread."""
    _known_days: dict[str, Any] = field(default_factory=dict, init=False, repr=False, compare=False)

    def read(self, text: str) -> tuple[Value, bool]:
        text = ascii_marks(text.strip())
        parts = split_date(text)
        if parts is None:
            return None, not text
        has_no_note = text[-1] not in "*†‡"
        if self.type is ColumnType.TIME:
            is_lossless = has_no_note and not parts.ends_day
            return (None, False) if parts.days else (parts.clock, is_lossless)
        if self.undecided and is_ambiguous(parts):
            return None, False
        order = next(iter(possible_orders(parts)), self.order) if self.undecided else self.order
        if (value := to_datetime(parts, order, self.names)) is None:
            return None, False
        if self.type is ColumnType.DATE:
            return value.date(), has_no_note and parts.clock is None
        return value, has_no_note and parts.clock is not None

    def read_all(self, texts: list[str]) -> tuple[list[Value], list[int]]:
        distinct = list(set(texts) - {""})
        if not (values := self._iso_values(distinct) or self._recurring_values(distinct)):
            return super().read_all(texts)
        return list(map(dict(zip(distinct, values, strict=True)).get, texts)), []

    def with_convention(self, convention: str | None) -> ColumnReader:
        return replace(self, order=convention or self.order, undecided=not convention)

    def is_plain(self, joined: bytes) -> bool:
        masks = numbers.distinct_masks(joined)
        is_iso = self._fits(masks) and all(map(is_iso_mask, masks))
        return is_iso and not _ODD_MINUTES.search(joined)

    def _fits(self, iso_masks: set[str]) -> bool:
        """Whether texts in ISO 8601 have a time just where the column's type does."""
        has_time = self.type is ColumnType.DATETIME
        return self.type is not ColumnType.TIME and all((":" in m) == has_time for m in iso_masks)

    def _iso_values(self, texts: list[str]) -> Sequence[Value] | None:
        if not is_iso_mask(numbers.digit_masks(texts[:1])[0]):
            return None
        masks = set(numbers.digit_masks(texts))
        if not (self._fits(masks) and (moments := iso_datetimes(texts, masks))):
            return None
        return list(map(datetime.date, moments)) if self.type is ColumnType.DATE else moments

    def _recurring_values(self, texts: list[str]) -> Sequence[Value] | None:
        """The values, with each day read only once. None if one of them would lose something."""
        found = split_clocks(texts) if self.type is ColumnType.DATETIME else None
        days, clocks = found or (texts, None)
        if len(known := self._known_days) > _MAX_KNOWN_DAYS:
            known.clear()
        for day in set(days).difference(known):
            value, is_lossless = self.read(day)
            if value is None or not is_lossless:
                return None
            known[day] = value
        if clocks is None:
            return list(map(known.__getitem__, days))
        return [
            self.value(text) if (added := time_to_add(day, clock)) is None else known[day] + added
            for text, day, clock in zip(texts, days, clocks, strict=True)
        ]
