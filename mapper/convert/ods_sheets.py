"""Streams the sheets of an ods file.

python-calamine holds a whole file in memory, drops formats and merges, and skips unnamed sheets.
"""

import re
from collections.abc import Iterator
from itertools import groupby
from zipfile import ZipFile

from lxml import etree

from dtd import limits
from mapper.convert.sheet_cells import CellFormat, check_area, number_text
from mapper.convert.table_header import NumberedRow
from mapper.convert.table_rows import NO_RESULT

_OFFICE, _TABLE, _TEXT, _STYLE = (
    f"{{urn:oasis:names:tc:opendocument:xmlns:{name}:1.0}}"
    for name in ("office", "table", "text", "style")
)
_SPACING = {f"{_TEXT}s": " ", f"{_TEXT}tab": " ", f"{_TEXT}line-break": "\n"}
_COLUMN_SUM = re.compile(r"=(?:SUM|SUBTOTAL|AVERAGE|COUNTA?)\(")


def read_ods_sheets(archive: ZipFile, source: str) -> Iterator[tuple[str, Iterator[NumberedRow]]]:
    for (_, name), rows in groupby(_read_rows(archive, source), key=lambda row: row[0]):
        yield name, (row for _, row in rows)


def _read_rows(archive: ZipFile, source: str) -> Iterator[tuple[tuple[int, str], NumberedRow]]:
    """Each row of the visible sheets, with its sheet's position and name."""
    hidden: set[str | None] = set()
    sheet, is_visible, number, width = (0, ""), True, 1, 0
    merges: dict[int, tuple[str, int]] = {}
    tags = (f"{_STYLE}table-properties", f"{_TABLE}table", f"{_TABLE}table-row")
    with archive.open("content.xml") as stream:
        events = etree.iterparse(stream, ("start", "end"), tag=tags, resolve_entities=False)
        for event, element in events:
            if (parent := element.getparent()) is None:
                continue
            if element.tag == tags[0] and element.get(f"{_TABLE}display") == "false":
                hidden.add(parent.get(f"{_STYLE}name"))
            elif element.tag == tags[1] and event == "start":
                sheet = sheet[0] + 1, element.get(f"{_TABLE}name", "")
                is_visible = element.get(f"{_TABLE}style-name", "") not in hidden
                number, width, merges = 1, 0, {}
            elif element.tag == tags[2] and event == "end":
                repeats = int(element.get(f"{_TABLE}number-rows-repeated", 1))
                if is_visible and (cells := _read_cells(element, number, merges)):
                    width = max(width, len(cells))
                    check_area(source, sheet[1], number + repeats, width)
                    for offset in range(repeats):
                        yield sheet, (number + offset, cells)
                number += repeats
                element.clear()
                while element.getprevious() is not None:
                    del parent[0]


def _read_cells(row: etree._Element, number: int, merges: dict[int, tuple[str, int]]) -> list[str]:
    """A row up to its last filled cell. `merges` has the text and end of cells merged downwards."""
    cells: list[str] = []
    at = 0
    for cell in row:
        attributes = dict(cell.items())
        repeats = int(attributes.get(f"{_TABLE}number-columns-repeated", 1))
        is_covered = cell.tag == f"{_TABLE}covered-table-cell"
        if not is_covered and (attributes or len(cell)) and (text := _cell_text(cell, attributes)):
            cells += [""] * (min(at, limits.COLUMNS) - len(cells))
            cells += [text] * min(repeats, limits.COLUMNS + 1 - len(cells))
            if span := attributes.get(f"{_TABLE}number-rows-spanned"):
                merges[len(cells) - 1] = text, number + int(span)
        at += repeats
    for at, (text, end) in merges.items() if cells else ():
        if number < end:
            cells += [""] * (at + 1 - len(cells))
            cells[at] = cells[at] or text
    return cells


def _cell_text(cell: etree._Element, attributes: dict[str, str]) -> str:
    kind = attributes.get(f"{_OFFICE}value-type")
    shown = "\n".join(
        [_paragraph(p) if len(p) else p.text or "" for p in cell if p.tag == f"{_TEXT}p"]
    )
    if kind in ("float", "currency", "percentage") and (value := attributes.get(f"{_OFFICE}value")):
        digits = len(code) if (code := shown.replace("-", "")).isdigit() and shown[0] == "0" else 0
        currency = attributes.get(f"{_OFFICE}currency", "")
        return CellFormat(currency, digits, kind == "percentage").apply(number_text(float(value)))
    if kind in ("date", "boolean"):
        return attributes.get(f"{_OFFICE}{kind}-value", shown).removesuffix("T00:00:00")
    if formula := attributes.get(f"{_TABLE}formula"):
        if not kind and not len(cell) and not _COLUMN_SUM.search(formula):
            return NO_RESULT
        if shown.startswith(("#", "Err:")):
            return ""
    return shown or attributes.get(f"{_OFFICE}string-value", "")


def _paragraph(element: etree._Element) -> str:
    parts = (f"{_SPACING.get(str(e.tag)) or _paragraph(e)}{e.tail or ''}" for e in element)
    return (element.text or "") + "".join(parts)
