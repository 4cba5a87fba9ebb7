"""Writes tables as files of each format, and reads converted files back as records."""

import io
from xml.sax.saxutils import escape, quoteattr
from zipfile import ZipFile

import openpyxl
import xlwt
from lxml import etree

from dtd.reading.archives import unpack
from dtd.reading.documents import Document
from dtd.reading.repairs import RepairLog
from dtd.xml_names import from_xml_name
from mapper.convert.formats import converter_for

ODS_NAMESPACES = " ".join(
    f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
    for name in ("office", "table", "text", "style")
)


def convert(data, log=None):
    document = Document.from_bytes("feed", data.encode() if isinstance(data, str) else data)
    for plain in unpack(document):
        converter = converter_for(plain)
        assert converter, "the format was not recognised"
        return etree.fromstring(b"".join(converter.convert(plain, log or RepairLog("feed"))))
    raise AssertionError("nothing was unpacked")


def records(data, log=None):
    return [{from_xml_name(cell.tag): cell.text for cell in row} for row in convert(data, log)]


def saved(workbook):
    file = io.BytesIO()
    workbook.save(file)
    return file.getvalue()


def workbook_of(rows):
    workbook = openpyxl.Workbook()
    for row in rows:
        workbook.active.append(row)
    return workbook


def xlsx(rows):
    return saved(workbook_of(rows))


def xls(rows):
    workbook = xlwt.Workbook()
    sheet = workbook.add_sheet("Sheet")
    for number, row in enumerate(rows):
        for column, value in enumerate(row):
            sheet.write(number, column, value)
    return saved(workbook)


def ods_row(row):
    """A cell is a text, a number, or its own XML as bytes."""

    def cell(value):
        if isinstance(value, bytes):
            return value.decode()
        if isinstance(value, str):
            lines = "".join(f"<text:p>{escape(line)}</text:p>" for line in value.splitlines())
            return f"<table:table-cell>{lines}</table:table-cell>"
        return f'<table:table-cell office:value-type="float" office:value={quoteattr(str(value))}/>'

    return f"<table:table-row>{''.join(map(cell, row))}</table:table-row>"


def ods(rows, more="", styles="", manifest="<manifest/>"):
    content = (
        f"<office:document-content {ODS_NAMESPACES}>{styles}<office:body><office:spreadsheet>"
        f"<table:table>{''.join(map(ods_row, rows))}</table:table>{more}"
        "</office:spreadsheet></office:body></office:document-content>"
    )
    file = io.BytesIO()
    with ZipFile(file, "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("content.xml", content)
        archive.writestr("META-INF/manifest.xml", manifest)
    return file.getvalue()
