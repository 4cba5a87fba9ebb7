"""Reads what python-calamine does not tell of an xlsx file: formats, extent, missing results."""

import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache, reduce
from zipfile import ZipFile

from lxml import etree

from dtd import limits
from mapper.convert.sheet_cells import CellFormat
from mapper.values.money_words import currency_code, possible_currencies, rare_sign_currencies

_PERCENT_FORMATS = {"9": "0%", "10": "0.00%"}
_LITERAL = re.compile(r'\[\$([^\]-]*)[^\]]*\]|"([^"]*)"|((?:\\.)+)|\[[^\]]*\]|[_*].|([$€£¥₩₽₹₺])')
_CELL = rb"<(?:\w+:)?c\s"
_PLACE = rb'r="([A-Z]{1,3})(\d{1,9})"'
_FILLED = re.compile(rb"%b[^>]*+(?<!/)>(?!</)" % _PLACE)
_UNCOMPUTED = re.compile(
    rb"%b(?=[^>]*?%b)(?![^>]*\bt=\"str\")[^>]*+><f\b(?:[^>]*/>|[^>]*>(?!=?(?:SUM|SUBTOTAL|AVERAGE|"
    rb"COUNTA?)\(\W?(?:\d+,)?([A-Z]+)\W?\d+:\W?\3\W?\d)[^<]*+</f>)(?:<v ?/>|<v></v>)?</c>"
    % (_CELL, _PLACE)
)
"""A formula with no stored result, unless it sums up a column."""


@dataclass
class SheetFormats:
    """One sheet's extent, and its cells that need more than their value."""

    rows: int = 0
    columns: int = 0
    cells: dict[int, list[tuple[int, CellFormat | None]]] = field(default_factory=dict)
    """By row number, each such cell's column from 0 and its format; None if it lacks a result."""


def read_xlsx_formats(archive: ZipFile) -> dict[str, SheetFormats]:
    """By the name of each sheet."""
    parts = {name.lower(): name for name in archive.namelist()}

    def elements(part: str, path: str) -> list[etree._Element]:
        if part not in parts:
            return []
        parser = etree.XMLParser(resolve_entities=False)
        return etree.fromstring(archive.read(parts[part]), parser).findall(path)

    codes = _PERCENT_FORMATS | {
        found.get("numFmtId", ""): found.get("formatCode", "")
        for found in elements("xl/styles.xml", "{*}numFmts/*")
    }
    styles = {
        str(index).encode(): style
        for index, found in enumerate(elements("xl/styles.xml", "{*}cellXfs/*"))
        if any(style := _parse_format(codes.get(found.get("numFmtId", ""), "")))
    }
    targets = {
        found.get("Id"): posixpath.join("/xl", found.get("Target", ""))
        for found in elements("xl/_rels/workbook.xml.rels", "*")
    }
    sheets = {}
    for found in elements("xl/workbook.xml", "{*}sheets/*"):
        key = next((value for name, value in found.items() if name.endswith("}id")), None)
        part = parts.get(posixpath.normpath(targets.get(key, "")).lstrip("/").lower())
        if part and found.get("state", "visible") == "visible":
            sheets[found.get("name", "")] = _scan(_whole_rows(archive, part), styles)
    return sheets


def _parse_format(code: str) -> CellFormat:
    positive = code.partition(";")[0]
    literals = ("".join(found).replace("\\", "").strip() for found in _LITERAL.findall(positive))
    number = _LITERAL.sub("", positive).strip()
    currency = next(filter(_is_currency_sign, literals), "")
    digits = number.count("0") if re.fullmatch("0[0-]*0", number) else 0
    return CellFormat(currency, digits, "%" in number)


def _whole_rows(archive: ZipFile, part: str) -> Iterator[bytes]:
    with archive.open(part) as stream:
        held: list[bytes] = []
        while chunk := stream.read(limits.MIB):
            rows, end, rest = chunk.rpartition(b"row>")
            if end:
                yield b"".join([*held, rows])
                held.clear()
            held.append(rest)
        yield b"".join(held)


def _scan(chunks: Iterator[bytes], styles: dict[bytes, CellFormat]) -> SheetFormats:
    sheet = SheetFormats()
    styled = re.compile(
        rb'%b(?=[^>]*?\bs="(%b)")[^>]*?%b[^>]*+(?<!/)>' % (_CELL, b"|".join(styles), _PLACE)
    )
    for chunk in chunks:
        if places := _FILLED.findall(chunk):
            columns, rows = map(set, zip(*places, strict=True))
            sheet.rows = max(sheet.rows, *map(int, rows))
            sheet.columns = max(sheet.columns, max(map(_column, columns)) + 1)
        if sheet.rows * sheet.columns > limits.SHEET_CELLS:
            break
        for style, column, row in styled.findall(chunk) if styles else ():
            sheet.cells.setdefault(int(row), []).append((_column(column), styles[style]))
        for column, row, _ in _UNCOMPUTED.findall(chunk) if b"<f" in chunk else ():
            sheet.cells.setdefault(int(row), []).append((_column(column), None))
    return sheet


@cache
def _column(letters: bytes) -> int:
    return reduce(lambda number, letter: number * 26 + letter - 64, letters, 0) - 1


def _is_currency_sign(text: str) -> bool:
    return bool(currency_code(text) or possible_currencies(text)) and not rare_sign_currencies(text)
