"""Writes CSV in which no cell can run as a spreadsheet formula."""

import csv
import io
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import date, time
from decimal import Decimal

from mapper.output.json_writer import json_text

FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "\n", "＝", "＋", "－", "＠")


def csv_lines(rows: Iterable[Iterable[object]]) -> str:
    """Some rows as CSV. Lists and objects are JSON, dates ISO 8601, and None is empty."""
    text = io.StringIO()
    csv.writer(text).writerows(map(_cell, row) for row in rows)
    return text.getvalue()


def csv_line(cells: Iterable[object]) -> str:
    return csv_lines([cells])


def csv_records(keys: Sequence[str], records: Iterable[Mapping[str, object]]) -> Iterator[str]:
    yield csv_line(keys)
    yield from (csv_line(map(record.get, keys)) for record in records)


def _cell(value: object) -> object:
    if isinstance(value, str):  # A negative number is not text, and stays a number.
        return f"'{value}" if value.lstrip(" ").startswith(FORMULA_STARTS) else value
    if isinstance(value, bool):
        return "true" if value else "false"
    if value is None or isinstance(value, int):
        return value
    if isinstance(value, Decimal):
        return format(value, "f")
    if isinstance(value, list | dict):
        return json_text(value) if value else None
    return value.isoformat() if isinstance(value, date | time) else value
