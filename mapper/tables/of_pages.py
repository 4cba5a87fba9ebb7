"""The tables of an HTML page."""

from collections import Counter
from collections.abc import Iterator
from functools import partial

from mapper.pages.blocks.text import Texts
from mapper.pages.page import Page
from mapper.tables.columns import Reading
from mapper.tables.conventions import Conventions, readings_of
from mapper.tables.grids.finding import CANDIDATES, DataTables, outermost
from mapper.tables.grids.sheets import Sheet
from mapper.tables.model import Column, Kind, Row, Table, Tables, Value
from mapper.tables.naming import Names
from mapper.tables.outline import Outline

_UNSAID = Conventions()


def page_tables(page: Page, *, blocks: bool = False, conventions: Conventions = _UNSAID) -> Tables:
    """A page's tables of data; with `blocks`, also its lists, definition lists and text."""
    root = page.tree.body
    if root is None:
        return Tables([], lambda: iter(()))
    elements = root.css(CANDIDATES)
    # Most of a page is outside its tables, and need not be looked at.
    roots = [root] if blocks else outermost(elements)
    texts = Texts(*roots)
    data = DataTables(elements, roots, texts)
    sheets = Outline(root, texts, data, blocks=blocks).sheets if blocks or data.sheets else []
    readings = readings_of(sheets, conventions, page)
    names = _names(sheets, page.title)
    tables = [_table(sheet, own, names) for sheet, own in zip(sheets, readings, strict=True)]
    warnings = [
        f'{page.name}: table "{table.name}", column "{column.name}": {reading.doubt}.'
        for table, own in zip(tables, readings, strict=True)
        for column, reading in zip(table.columns, own, strict=True)
        if reading.doubt
    ]
    if data.oversized:
        cause = "whose spans would make it over 20 times as large as its cells"
        warnings += [f"{page.name}: a table was left out, {cause}."]
    for sheet in sheets:
        sheet.lines = []  # They would keep the parsed page alive.
    left_out = [
        f'{page.name}: the table with "{start}" is left out: {reason}.'
        for start, reason in reversed(data.left_out)
    ]
    return Tables(tables, partial(_rows, sheets, readings, names, page.name), warnings, left_out)


def _names(sheets: list[Sheet], title: str) -> dict[int, str]:
    """By `id`. Tables of data choose first, so that asking for the other blocks renames none."""
    names = Names()
    found = {}
    for sheet in sorted(sheets, key=lambda sheet: sheet.kind is not Kind.TABLE):
        wanted = sheet.title
        if not wanted and sheet.parent:
            wanted = f"{sheet.parent.title} {sheet.kind}".strip()
        elif not wanted and sheet.kind is Kind.TABLE:
            wanted = title[:80].strip()
        found[id(sheet)] = names.take(wanted or str(sheet.kind))
    return found


def _table(sheet: Sheet, readings: list[Reading], names: dict[int, str]) -> Table:
    taken = Names()
    columns = tuple(
        Column(
            taken.take_header(strip.name or f"column {number}"), reading.type, reading.unit or None
        )
        for number, (strip, reading) in enumerate(zip(sheet.strips, readings, strict=True), 1)
    )
    parent = names[id(sheet.parent)] if sheet.parent else None
    return Table(names[id(sheet)], sheet.kind, columns, parent, sheet.place)


def _rows(
    sheets: list[Sheet], readings: list[list[Reading]], names: dict[int, str], document: str
) -> Iterator[Row]:
    children: Counter[tuple[str, int]] = Counter()
    for sheet, own in zip(sheets, readings, strict=True):
        name = names[id(sheet)]
        kept: dict[int, dict[int, str]] = {}
        columns = [
            _values(strip.texts, reading, column, kept)
            for column, (strip, reading) in enumerate(zip(sheet.strips, own, strict=True))
        ]
        for row, values in enumerate(zip(*columns, strict=True)):
            parent, position = None, row + 1
            if row in sheet.parents:
                holder, its_row = sheet.parents[row]
                parent = (names[id(holder)], its_row + 1)
                children[parent] += 1
                position = children[parent]
            yield Row(name, row + 1, values, document, parent, position, kept.get(row, {}))


def _values(
    texts: list[str], reading: Reading, column: int, kept: dict[int, dict[int, str]]
) -> list[Value]:
    """A column's values. The texts that say more go into `kept`, by row and column."""
    values, unsaid = reading.read_all(texts)
    for row in unsaid:
        kept.setdefault(row, {})[column] = texts[row]
    return values
