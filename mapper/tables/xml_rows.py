"""Streams XML documents into rows of text, which are kept on disk until they are typed."""

import marshal
import tempfile
import weakref
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from dtd import limits, names
from dtd.reading.documents import Document
from dtd.reading.parser import Element, XmlReader, depth_error
from mapper.tables.model import CONTENT_COLUMN
from mapper.tables.xml_layout import PathNode, TableLayout

_IN_MEMORY_BYTES = 1 << 20
_BLANK = " \t\r\n"
_MAX_CONTENT_LENGTH = 30_000
_MAX_CHUNKS_HELD = 3
"""An element that spans more chunks is collected in pieces, with no `CONTENT_COLUMN`."""


class SpooledRow(NamedTuple):
    """A row whose values are still text."""

    table: int
    number: int
    document: str
    parent: tuple[int, int] | None
    position: int
    container: str
    """The name of the direct parent of the row's element."""
    cells: dict[int, str]


class RowSpool:
    """Rows in the order in which their elements start, so that each follows its parent."""

    def __init__(self) -> None:
        self.pending: list[SpooledRow] = []
        self.new_positions: dict[int, dict[int, int]] = {}
        """By table, where each column has moved to since the rows were written."""
        self._file = tempfile.SpooledTemporaryFile(_IN_MEMORY_BYTES)  # noqa: SIM115
        self._sizes: list[int] = []
        self._unfinished_cells: dict[tuple[int, int], dict[int, str]] = {}
        weakref.finalize(self, self._file.close)

    def flush(self, unfinished: list[SpooledRow]) -> None:
        """Write the pending rows. `unfinished` rows may gain cells, so those stay in memory."""
        self._unfinished_cells |= {(row.table, row.number): row.cells for row in unfinished}
        self._sizes.append(self._file.write(marshal.dumps(list(map(tuple, self.pending)))))
        self.pending.clear()

    def __iter__(self) -> Iterator[SpooledRow]:
        offset, unfinished_cells = 0, self._unfinished_cells
        for size in self._sizes:
            self._file.seek(offset)
            offset += size
            for row in map(SpooledRow._make, marshal.loads(self._file.read(size))):
                cells = unfinished_cells.get(row[:2])
                if moved := self.new_positions.get(row.table):
                    cells = {moved[at]: text for at, text in (cells or row.cells).items()}
                yield row if cells is None else row._replace(cells=cells)


class UnexpectedRepeatError(Exception):
    """An element repeats, although the structure tree says that it does not."""


@dataclass(slots=True)
class _OpenRow:
    record: SpooledRow
    nested: int = 0
    inlined: set[PathNode] = field(default_factory=set)


@dataclass
class _OpenElement:
    element: Element
    node: PathNode
    row: _OpenRow
    tails: list[str] = field(default_factory=list)


class RowCollector:
    """Collects the rows of one plain XML document into a spool."""

    def __init__(self, document: Document, layout: TableLayout, spool: RowSpool) -> None:
        self.reading = XmlReader(document)
        self._source = document.origin or document.name
        self._layout, self._spool = layout, spool
        self._path: list[_OpenElement] = []
        self._growing: tuple[Element | None, int] = None, 0

    def run(self) -> None:
        for root in self.reading:
            if not self._path:
                node = self._layout.root(_prefixed_name(root))
                self._path.append(_OpenElement(root, node, self._start(root, node, None)))
            if self.reading.done:
                self._close_from(0)
            else:
                self._add_finished()
            self._spool.flush([opened.row.record for opened in self._path])

    def _add_finished(self) -> None:
        """Collect and delete every element that has been parsed to its end."""
        for level, opened in enumerate(self._path):
            if len(opened.element) > 1:
                self._add_children(opened, opened.element[:-1], self._close_from(level + 1))
                del opened.element[:-1]
        opened = self._path[-1]
        if len(opened.element) and len(last := opened.element[-1]):
            self._growing = last, self._growing[1] + 1 if last is self._growing[0] else 1
            if self._growing[1] >= _MAX_CHUNKS_HELD:
                node = self._child_node(opened.node, last)
                self._path.append(_OpenElement(last, node, self._start(last, node, opened.row)))

    def _close_from(self, level: int) -> bool:
        closed = False
        while len(self._path) > level:
            opened = self._path[-1]
            self._add_children(opened, opened.element[:], closed)
            self._add_text(opened.element, opened.node, opened.row, opened.tails)
            self._path.pop()
            closed = True
        return closed

    def _add_children(
        self, opened: _OpenElement, children: list[Element], first_is_done: bool
    ) -> None:
        for at, child in enumerate(children):
            if isinstance(child.tag, str) and (at or not first_is_done):
                node = self._child_node(opened.node, child)
                self._add_element(child, node, opened.row, len(self._path) + 1)
            _add_tail(opened.tails, child)

    def _add_element(self, element: Element, node: PathNode, outer: _OpenRow, depth: int) -> None:
        if depth > limits.DEPTH:
            raise depth_error(self.reading.document.name, element.sourceline)
        row = self._start(element, node, outer)
        tails: list[str] = []
        has_elements = False
        for child in element:
            if isinstance(child.tag, str):
                has_elements = True
                self._add_element(child, self._child_node(node, child), row, depth + 1)
            _add_tail(tails, child)
        if self._add_text(element, node, row, tails):
            if has_elements:
                content = str(element.xpath("string()")).strip(_BLANK)
                if len(content) <= _MAX_CONTENT_LENGTH:
                    _set_cell(node, row, CONTENT_COLUMN, content)
        elif node.route and not has_elements and not element.keys():
            _set_cell(node, row, "", "")

    def _add_text(self, element: Element, node: PathNode, row: _OpenRow, tails: list[str]) -> bool:
        text = ((element.text or "") + "".join(tails)).strip(_BLANK)
        if text:
            _set_cell(node, row, "", text)
        return bool(text)

    def _child_node(self, outer: PathNode, element: Element) -> PathNode:
        name = _prefixed_name(element)
        return outer.children.get(name) or self._layout.child(outer, name)

    def _start(self, element: Element, node: PathNode, outer: _OpenRow | None) -> _OpenRow:
        if outer and node.route:
            if node in outer.inlined:
                raise UnexpectedRepeatError
            outer.inlined.add(node)
            row = outer
        else:
            table = node.table
            table.rows += 1
            parent, position, container = None, table.rows, ""
            if outer:
                outer.nested += 1
                parent, position = outer.record[:2], outer.nested
                if (around := element.getparent()) is not None:
                    container = _prefixed_name(around)
            new = SpooledRow(table.index, table.rows, self._source, parent, position, container, {})
            self._spool.pending.append(new)
            row = _OpenRow(new)
        for key, value in element.items():
            _set_cell(node, row, f"@{_attribute_name(element, key)}", value.strip(_BLANK))
        return row


def _set_cell(node: PathNode, row: _OpenRow, step: str, text: str) -> None:
    columns = node.table.columns
    row.record.cells[columns.setdefault(node.route + step, len(columns))] = text


def _add_tail(tails: list[str], child: Element) -> None:
    """Append the text after a child. An element separates words; a comment does not."""
    if isinstance(child.tag, str) and tails[-1:] != [" "]:
        tails.append(" ")
    if (tail := child.tail) and (tail.strip(_BLANK) or tails[-1:] != [" "]):
        tails.append(tail)


def _prefixed_name(element: Element) -> str:
    tag = str(element.tag)
    if tag[0] != "{":
        return tag
    local = tag.rpartition("}")[2]
    return f"{element.prefix}:{local}" if element.prefix else local


def _attribute_name(element: Element, key: str) -> str:
    if key[0] != "{":
        return key
    uri = names.namespace(key)
    bound = (prefix for prefix, each in element.nsmap.items() if prefix and each == uri)
    return f"{next(bound, 'xml')}:{names.written(key)}"
