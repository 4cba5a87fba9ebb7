"""The text of a sheet's number cells, and the limit on a sheet's size."""

from datetime import timedelta
from decimal import Decimal
from typing import NamedTuple

from dtd import limits
from dtd.errors import DocumentError
from mapper.convert.xml_text import typed_number

_EXACT_BELOW = 1e15
"""A spreadsheet keeps 15 digits of a number, and turns the rest into zeros."""


class CellFormat(NamedTuple):
    """What a cell's format adds to the meaning of its number."""

    currency: str = ""
    digits: int = 0
    """The length to which a whole number is padded with zeros."""
    is_percent: bool = False

    def apply(self, number: str) -> str:
        if self.is_percent:
            return f"{number_text(float(Decimal(number) * 100))}%"
        if self.currency:
            return f"{number} {self.currency}"
        return number.zfill(self.digits) if number.isdigit() else number


def number_text(value: float) -> str:
    """A number without the noise of binary fractions: 19.989999999999998 is 19.99."""
    if abs(value) >= _EXACT_BELOW:
        return f"{value:.14E}"
    if value.is_integer():
        return str(int(value))
    text = f"{value:.14g}"
    if len(text.replace(".", "").strip("-0")) > 12:  # Too many digits for the 15th to be noise.
        text = f"{value:.15g}"
    return typed_number(text) if "e" in text or text[-4:-3] == "." else text


def duration_text(value: timedelta) -> str:
    """Hours, minutes and seconds, as a sheet shows them: `25:30:00`."""
    length = abs(value)
    hours, rest = divmod(length, timedelta(hours=1))
    return f"{'-' * (value != length)}{hours}{str(rest).removeprefix('0')}"


def check_area(source: str, sheet: str, rows: int, columns: int) -> None:
    if rows * columns > limits.SHEET_CELLS:
        size = f"{rows:,} rows by {columns:,} columns"
        cause = f'the sheet "{sheet}" spans {size}, over the limit of {limits.SHEET_CELLS:,} cells.'
        raise DocumentError(source, f"{cause} Delete stray cells, or save it as CSV.")
