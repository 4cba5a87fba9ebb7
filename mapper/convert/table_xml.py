"""Writes the rows of delimited text or of sheets as XML records."""

from collections.abc import Iterable, Iterator

from dtd import limits
from dtd.reading.repairs import RepairLog
from dtd.xml_names import to_xml_name
from mapper.convert.table_header import (
    NumberedRow,
)
from mapper.convert.table_rows import TableBody
from mapper.convert.xml_text import escape_attribute

_ROWS_PER_CHUNK = 200


def rows_to_xml(rows: Iterable[NumberedRow], log: RepairLog) -> Iterator[bytes]:
    """The XML of one table. Each record starts on the line that its row has."""
    return _tables_to_xml([("", TableBody(rows, log))])


def sheets_to_xml(
    sheets: Iterable[tuple[str, Iterable[NumberedRow]]], log: RepairLog
) -> Iterator[bytes]:
    """The XML of named sheets. Those with the same columns share a record element."""
    return _tables_to_xml((name, TableBody(rows, log, is_grid=True)) for name, rows in sheets)


def _tables_to_xml(tables: Iterable[tuple[str, TableBody]]) -> Iterator[bytes]:
    elements: dict[frozenset[str], str] = {}
    parts, position = ["<rows>"], 1
    for sheet, table in tables:
        names, heading, is_later_sheet = None, None, position > 1
        for line, cells in table:
            if table.names is not names or table.heading is not heading:
                if table.names is not names:
                    names = table.names
                    tags = [(f"<{name}>", f"</{name}>") for name in map(to_xml_name, names)]
                    other = f"row{len(elements) + 1}" if elements else "row"
                    element = elements.setdefault(frozenset(names), other)
                heading = table.heading
                start = f"<{element}{_attribute('sheet', sheet)}{_attribute('heading', heading)}>"
                end = f"</{element}>"
            text = "\0".join(cells)
            if "E+" in text or "'" in text or '="' in text or text.count("\0") >= len(cells):
                text = "\0".join(table.restore_codes(line, cells))
            pairs = zip(tags, _escape(text).split("\0"), strict=False)
            fields = "".join([f"{tag}{cell}{close}" for (tag, close), cell in pairs if cell])
            gap = max(line - position, 1 if is_later_sheet else 0)
            position += gap
            parts.append("\n" * gap + f"{start}{fields}{end}")
            if len(parts) > _ROWS_PER_CHUNK or len(text) > limits.MIB // 16:
                yield "".join(parts).encode()
                parts.clear()
    yield "".join([*parts, "</rows>\n"]).encode()


def _escape(text: str) -> str:
    """Like `escape_text`, for a whole row at once. The parser removes control characters."""
    text = text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    return text.replace("\r", "").replace("\n", "&#10;")


def _attribute(name: str, value: str) -> str:
    return f' {name}="{escape_attribute(value)}"' if value else ""
