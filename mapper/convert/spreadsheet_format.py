"""Recognises xlsx, xls and ods workbooks, and converts their visible sheets to XML."""

import tempfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from datetime import date, datetime, time, timedelta
from typing import IO
from zipfile import BadZipFile, ZipFile, is_zipfile

from lxml import etree
from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    PasswordError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from dtd import limits
from dtd.errors import DocumentError
from dtd.reading.archives import check_ratio
from dtd.reading.documents import Document
from dtd.reading.repairs import RepairLog
from mapper.convert.ods_sheets import read_ods_sheets
from mapper.convert.sheet_cells import check_area, duration_text, number_text
from mapper.convert.table_header import NumberedRow
from mapper.convert.table_rows import NO_RESULT
from mapper.convert.table_xml import sheets_to_xml
from mapper.convert.xlsx_formats import SheetFormats, read_xlsx_formats

_OLE = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"
_ENCRYPTED_XLSX = "EncryptedPackage".encode("utf-16-le")
_WORD = b"\xec\xa5"
_OTHER_OPEN_DOCUMENTS = (b"opendocument.text", b"opendocument.pres", b"opendocument.graphics")
_DAMAGE = (
    CalamineError,
    BadZipFile,
    zlib.error,
    etree.XMLSyntaxError,
    KeyError,
    ValueError,
    EOFError,
)
_DAMAGED = "the workbook is damaged or was cut off."
_PROTECTED = "the workbook is protected by a password. Save a copy without one."

_Sheets = Iterator[tuple[str, Iterator[NumberedRow]]]


def is_spreadsheet(document: Document) -> bool:
    """Whether an unpacked document is a workbook, which is the only zip that stays packed."""
    head = document.head(514)
    if head.startswith(b"PK\x03\x04"):
        return not any(kind in head[:100] for kind in _OTHER_OPEN_DOCUMENTS)
    return head.startswith(_OLE) and not head.endswith(_WORD)


def spreadsheet_to_xml(document: Document, log: RepairLog) -> Iterator[bytes]:
    with open_sheets(document) as sheets:
        yield from sheets_to_xml(sheets, log)


@contextmanager
def open_sheets(document: Document) -> Iterator[_Sheets]:
    """A workbook's visible sheets, each with its name. Damage raises DocumentError."""
    is_ole = document.head(len(_OLE)) == _OLE
    # A workbook is read out of order. The library tells an xls file's faults only by its suffix.
    with tempfile.NamedTemporaryFile(suffix=".xls" if is_ole else "") as file:
        for chunk in document.chunks():
            if is_ole and _ENCRYPTED_XLSX in chunk:
                raise DocumentError(document.name, _PROTECTED)
            file.write(chunk)
            _check_size(document.name, file.tell())
        file.flush()
        try:
            yield _read_sheets(file, document.name)
        except PasswordError as error:
            raise DocumentError(document.name, _PROTECTED) from error
        except BaseException as error:
            # A panic in the library is no Exception, and its class cannot be imported.
            if isinstance(error, _DAMAGE) or type(error).__name__ == "PanicException":
                raise DocumentError(document.name, _DAMAGED) from error
            raise


def _check_size(source: str, size: int) -> None:
    if size > limits.WORKBOOK_BYTES:
        limit = limits.format_size(limits.WORKBOOK_BYTES)
        cause = f"the workbook unpacks to more than the limit of {limit}. Save it as CSV."
        raise DocumentError(source, cause)


def _read_sheets(file: IO[bytes], source: str) -> _Sheets:
    size = file.tell()
    formats: Mapping[str, SheetFormats] = {}
    file.seek(0)
    if file.read(len(_OLE)) != _OLE and is_zipfile(file):
        with ZipFile(file) as archive:
            unpacked = sum(entry.file_size for entry in archive.infolist())
            _check_size(source, unpacked)
            if unpacked > limits.COMPRESSION_GRACE_BYTES:
                check_ratio(source, unpacked, size)
            if any(entry.flag_bits & 1 for entry in archive.infolist()):
                raise DocumentError(source, _PROTECTED)
            if "content.xml" in archive.namelist():
                manifest = "META-INF/manifest.xml"
                if manifest in archive.namelist() and b"encryption-data" in archive.read(manifest):
                    raise DocumentError(source, _PROTECTED)
                yield from read_ods_sheets(archive, source)
                return
            if archive.testzip():  # The library checks neither checksums nor the stated sizes.
                raise DocumentError(source, _DAMAGED)
            formats = read_xlsx_formats(archive)
    with CalamineWorkbook.from_path(file.name) as workbook:
        for found in workbook.sheets_metadata:
            if found.typ == SheetTypeEnum.WorkSheet and found.visible == SheetVisibleEnum.Visible:
                known = formats.get(found.name) or SheetFormats()
                check_area(source, found.name, known.rows, known.columns)
                sheet = workbook.get_sheet_by_name(found.name, load_merged_cells=True)
                yield found.name, _read_rows(sheet, known)


def _read_rows(sheet: CalamineSheet, formats: SheetFormats) -> Iterator[NumberedRow]:
    """A sheet's rows. A cell that is merged downwards counts for each of its rows."""
    if not sheet.start or not sheet.end:
        return
    left, width = sheet.start[1], sheet.width
    merges: dict[int, list[tuple[int, int]]] = {}
    for (top, column), (bottom, _) in sheet.merged_cell_ranges:
        if bottom > top and 0 <= column - left < width:
            merges.setdefault(top + 1, []).append((column - left, bottom + 1))
    carried: dict[int, tuple[str, int]] = {}
    for number, values in enumerate(sheet.iter_rows(), 1):
        cells = [value if type(value) is str else _text(value) for value in values]
        for column, style in formats.cells.get(number, ()):
            at = column - left
            if style is None:
                cells += [""] * (at + 1 - len(cells))
                cells[max(at, 0)] = cells[max(at, 0)] or NO_RESULT
            elif 0 <= at < len(values) and type(values[at]) in (int, float):
                cells[at] = style.apply(cells[at])
        if carried or number in merges:
            carried = {at: merge for at, merge in carried.items() if merge[1] >= number}
            if any(cells):
                for at, (text, _) in carried.items():
                    cells[at] = cells[at] or text
            carried |= {at: (cells[at], last) for at, last in merges.get(number, ())}
        yield number, cells


def _text(value: object) -> str:
    if type(value) is float:
        return number_text(value)
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, timedelta):
        return duration_text(value)
    if isinstance(value, datetime) and value.time() == time():
        value = value.date()
    return value.isoformat() if isinstance(value, date | time) else str(value)
