"""Reads the European Central Bank's files of reference rates: XML or a table, packed or not."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from datetime import date, datetime
from decimal import Decimal
from functools import partial
from io import BytesIO
from typing import NamedTuple

from dtd import limits
from dtd.errors import DocumentError, HtmlPageError
from dtd.reading.archives import unpack
from dtd.reading.decoding import decode
from dtd.reading.documents import Document
from dtd.reading.parser import Element, XmlReader
from gatherer.catalog.rates.exchange import BASE, MAX_RATE_SIZE
from gatherer.store.offer_terms import NO_CURRENCY
from mapper.convert.conversion import to_xml
from mapper.convert.delimited_format import read_delimited
from mapper.convert.feed_files import DATA_FILES
from mapper.convert.spreadsheet_format import is_spreadsheet
from mapper.values.dates import AmbiguousDateError, is_day_first, parse_datetime

MAX_FILE_BYTES = 32 * limits.MIB
"""Several times the whole history as XML."""

_NOT_RATES = (
    "this is not a file of the European Central Bank's reference rates, such as "
    "eurofxref-daily.xml or eurofxref-hist.zip."
)
_CODE = re.compile(r"[A-Z]{3}")
_NO_RATE = frozenset({"", "N/A", "#N/A", "NA", "-"})
_DECIMAL_COMMA = re.compile(r"0,\d+|.*,(?:\d{1,2}|\d{4,})")
_NEAR_THE_EURO = ("USD", "GBP", "CHF")
"""A spreadsheet that takes the point for a thousands mark turns their 1.0921 into 10.921."""
_FIRST_YEAR = 1999


class _Row(NamedTuple):
    """One day's rates, as text."""

    line: int | None
    day: str
    cells: list[tuple[str, str]]


def read_rates(document: Document) -> dict[date, dict[str, Decimal]]:
    """Each day's rates per euro. Raises DocumentError unless all of the file can be read."""
    found: dict[date, dict[str, Decimal]] = {}
    for plain in unpack(document, DATA_FILES):
        for line, day, code, rate in _rates(_in_memory(plain)):
            if found.setdefault(day, {}).setdefault(code, rate) != rate:
                raise DocumentError(plain.name, f"{code} has two rates for {day}.", line)
    if not found:
        raise DocumentError(document.name, "the file has no rates.")
    return found


def _in_memory(document: Document) -> Document:
    data = document.head(MAX_FILE_BYTES + 1)
    if len(data) > MAX_FILE_BYTES:
        limit = limits.format_size(MAX_FILE_BYTES)
        raise DocumentError(document.name, f"it is larger than the limit of {limit} for rates.")
    if not data.strip():
        raise DocumentError(document.name, "the file is empty.")
    return replace(document, open=partial(BytesIO, data))


def _rates(document: Document) -> Iterator[tuple[int | None, date, str, Decimal]]:
    is_sheet = is_spreadsheet(document)
    is_xml = not is_sheet and _is_markup(document)
    rows = list((_xml_rows if is_xml else _sheet_rows if is_sheet else _csv_rows)(document))
    orders = {is_day_first(row.day) for row in rows} - {None}
    day_first = orders.pop() if len(orders) == 1 else None
    texts = (text for row in rows for _, text in row.cells)
    mark = "," if any("," in text and _DECIMAL_COMMA.fullmatch(text) for text in texts) else "."
    for line, day_text, cells in rows:
        try:
            day = _day(day_text, day_first)
            for code, text in cells:
                if text.upper() not in _NO_RATE:
                    rate = _rate(code, text, mark, is_table=not is_xml)
                    if code != BASE:
                        yield line, day, code, rate
        except ValueError as error:
            raise DocumentError(document.name, str(error), line) from error


def _is_markup(document: Document) -> bool:
    try:
        return next(decode(document, errors="replace"), b"").lstrip().startswith(b"<")
    except DocumentError as error:  # Rates are plain text, whose encoding is never in doubt.
        raise DocumentError(document.name, _NOT_RATES) from error


def _xml_rows(document: Document) -> Iterator[_Row]:
    reader = XmlReader(document)
    try:
        for root in reader:
            if not str(root.tag).endswith("Envelope"):
                raise DocumentError(document.name, _NOT_RATES)
            for days in root.iterchildren("{*}Cube"):
                complete = len(days) if reader.done else max(len(days) - 1, 0)
                yield from (_xml_row(day) for day in days[:complete] if isinstance(day.tag, str))
                del days[:complete]
    except HtmlPageError as error:
        raise DocumentError(document.name, f"this is a web page; {_NOT_RATES}") from error


def _xml_row(day: Element) -> _Row:
    cells = [(cube.get("currency", ""), cube.get("rate", "?")) for cube in day.findall("{*}Cube")]
    return _Row(day.sourceline, day.get("time", ""), cells)


def _csv_rows(document: Document) -> Iterator[_Row]:
    lines = read_delimited(decode(document, errors="replace"), document.name)
    rows = ((line, [cell.strip() for cell in cells]) for line, cells in lines)
    filled = ((line, cells) for line, cells in rows if any(cells))
    _, header = next(filled, (0, []))
    codes = _codes(document, header[1:])
    for line, cells in filled:
        # The bank ends each line with a separator, so a line that is cut off is short of a cell.
        if len(cells) < len(header) or any(cells[len(codes) + 1 :]):
            cause = "the row does not fit the header, so the file is cut off or damaged."
            raise DocumentError(document.name, cause, line)
        yield _Row(line, cells[0], list(zip(codes, cells[1:], strict=False)))


def _sheet_rows(document: Document) -> Iterator[_Row]:
    for xml in to_xml([document]):
        for row in XmlReader(xml).whole():
            codes = _codes(document, (str(cell.tag) for cell in row[1:])) if len(row) > 1 else []
            day, *texts = [(cell.text or "").strip() for cell in row] or [""]
            yield _Row(row.sourceline, day, list(zip(codes, texts, strict=True)))


def _codes(document: Document, names: Iterable[str]) -> list[str]:
    """The currencies that a table's header names."""
    codes = ",".join(names).rstrip(",").split(",")
    if not all(map(_CODE.fullmatch, codes)):
        raise DocumentError(document.name, _NOT_RATES)
    return codes


def _day(text: str, day_first: bool | None) -> date:
    try:
        moment = parse_datetime(text, day_first=day_first) if len(text) > 7 else None
    except AmbiguousDateError as error:
        raise ValueError(f"{error}. Write the dates as in 2030-01-31.") from error
    except ValueError:
        moment = None
        with suppress(ValueError):  # As a spreadsheet saves `05 January 2024`.
            moment = datetime.strptime(f"{text} Z", "%d-%b-%y %z")
    if moment is None or not _FIRST_YEAR <= moment.year < _FIRST_YEAR + 200:
        raise ValueError(f'"{text[:40]}" is not a date such as 2030-01-31.')
    return moment.date()


def _rate(code: str, text: str, mark: str, *, is_table: bool) -> Decimal:
    if not _CODE.fullmatch(code) or code == NO_CURRENCY:
        raise ValueError(f'"{code[:40]}" is not a currency\'s code.')
    grouped = rf"[1-9]\d{{0,2}}(?:[^\d{mark}]\d{{3}})+(?=[{mark}])"
    number = re.fullmatch(rf"(\d{{1,12}}|{grouped})(?:[{mark}](\d{{1,12}}))?", text.strip())
    rate = number and Decimal(re.sub(r"\D", "", number[1]) + "." + (number[2] or ""))
    if not rate:
        raise ValueError(f'the rate of {code}, "{text[:40]}", is not a positive number.')
    over, under = rate.as_integer_ratio()
    if over * under > MAX_RATE_SIZE:
        raise ValueError(f"the rate of {code}, {text}, has too many digits.")
    if code == BASE and rate != 1:
        raise ValueError(f"{BASE} has the rate {text}, so these rates are not per euro.")
    if is_table and code in _NEAR_THE_EURO and rate >= 10:
        raise ValueError(
            f"{text} {code} for a euro cannot be right. A spreadsheet may have changed the "
            "numbers; import the file as it was downloaded."
        )
    return rate
