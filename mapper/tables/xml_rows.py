"""Streams XML documents into columns of text. `_columns.c` has the compiled form of the loop."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from dtd import limits, names
from dtd.compiled import load_compiled
from dtd.inference.structure import StructureTree, learn_document
from dtd.reading.documents import Document
from dtd.reading.parser import Element, XmlReader, depth_error
from mapper.tables.model import CONTENT_COLUMN
from mapper.tables.xml_layout import ElementTable, PathNode, TableLayout
from mapper.tables.xml_prefixes import SharedPrefixes
from mapper.tables.xml_spool import EMPTY, LINK, RowSpool

BATCH_BYTES = 512 * 1024
"""How much XML is collected in memory before its rows are spooled."""
_BATCH_CELLS = 2_000_000
_ROWS_FOR_ORDER = 5000
_BLANK = " \t\r\n"
_MAX_CONTENT_LENGTH = 30_000
_MAX_CHUNKS_HELD = 3
"""An element that spans more chunks is collected in pieces, with no `CONTENT_COLUMN`."""

_compiled = load_compiled("mapper.tables._columns")
compiled_collect: Callable[..., bool] | None = _compiled.collect if _compiled else None


@dataclass(slots=True)
class _OpenRow:
    number: int
    nested: int = 0
    """How many rows have it as their parent."""


@dataclass
class _OpenElement:
    element: Element
    node: PathNode
    row: _OpenRow
    seen: set[str] = field(default_factory=set)
    """The names of its children so far, but for those that are known to repeat."""
    tails: list[str] = field(default_factory=list)


class RowCollector:
    """Collects the rows of plain XML documents into a spool.

    `_columns.c` calls back the public methods below `read`.
    """

    def __init__(self, layout: TableLayout) -> None:
        self.layout, self.spool = layout, RowSpool()
        self.sources: list[str] = []
        self.repairs: list[str] = []
        self.cell_order: dict[tuple[ElementTable, int], list[str]] = {}
        """For the first rows of converted documents, the columns in the order of their cells."""
        self.row_count = 0
        self._bytes = self._spooled_bytes = self._spooled_rows = 0
        self._document: Document
        self._is_checked = False
        self._prefixes = SharedPrefixes()
        self._new_prefixes: dict[str, str] = {}
        self._path: list[_OpenElement] = []
        self._growing: tuple[Element | None, int] = None, 0

    def flush(self) -> None:
        self.spool.flush(self.layout.tables, discard=self.layout.is_outdated)
        self._spooled_bytes, self._spooled_rows = self._bytes, self.row_count

    def read(self, document: Document) -> Iterator[int]:
        """Collect a document. After each chunk, yields the bytes read of all documents so far."""
        self._document, self._is_checked = document, False
        self.sources.append(document.origin or document.name)
        reading = XmlReader(document, tap=self._count_bytes)
        for root in reading:
            if not self._path:
                self._new_prefixes = self._prefixes.changes_for(root)
                node = self.layout.root(_prefixed_name(root, self._new_prefixes))
                self._path.append(_OpenElement(root, node, self._start(root, node, None, None)))
            if reading.done:
                self._close_from(0)
            else:
                self._add_finished()
            if self.layout.may_exceed_limits:
                self._check_limits()
            cells = (self.row_count - self._spooled_rows) * self.layout.column_count
            if self._bytes - self._spooled_bytes >= BATCH_BYTES or cells >= _BATCH_CELLS:
                self.flush()
            yield self._bytes
        self.repairs += map(str, reading.repairs)

    def new_child(self, outer: PathNode, name: str) -> PathNode:
        return self.layout.child(outer, name)

    def add_repeat(self, outer: PathNode, name: str) -> None:
        self.layout.add_repeat(outer, name)

    def set_cell(self, node: PathNode, number: int, key: str, text: str) -> None:
        """`key` is an attribute's name, `CONTENT_COLUMN`, or empty for the element's text."""
        table = node.table
        step = key if key in ("", CONTENT_COLUMN) else f"@{key}"
        if (texts := node.columns.get(key)) is None:
            texts = self.layout.add_column(node, key, step)
        at = number - table.spooled - 1
        if at >= len(texts):
            texts += [""] * (at - len(texts))
            texts.append(text)
        elif at >= 0:
            texts[at] = text
        else:
            self.spool.add_late_cell(table.index, number, table.columns[node.route + step], text)
        if self.cell_order and (order := self.cell_order.get((table, number))) is not None:
            order.append(node.route + step)

    def add_mixed_text(self, element: Element, node: PathNode, number: int) -> None:
        """Add the text of an element that has child elements or comments."""
        tails: list[str] = []
        for child in element:
            _add_tail(tails, child)
        has_elements = any(isinstance(child.tag, str) for child in element)
        if text := _own_text(element, tails):
            self.set_cell(node, number, "", text)
            if has_elements:
                content = str(element.xpath("string()")).strip(_BLANK)
                if len(content) <= _MAX_CONTENT_LENGTH:
                    self.set_cell(node, number, CONTENT_COLUMN, content)
        elif node.route and not has_elements and not element.keys():
            self.set_cell(node, number, "", EMPTY)

    def attribute_name(self, element: Element, key: str) -> str:
        if key[0] != "{":
            return key
        uri = names.namespace(key)
        bound = (prefix for prefix, each in element.nsmap.items() if prefix and each == uri)
        return f"{self._new_prefixes.get(uri) or next(bound, 'xml')}:{names.written(key)}"

    def refuse_depth(self, element: Element) -> None:
        raise depth_error(self._document.name, element.sourceline)

    def _count_bytes(self, piece: bytes, _line: int) -> None:
        self._bytes += len(piece)

    def _check_limits(self) -> None:
        """Have inference refuse the document if it has too many names or attributes."""
        if not self._is_checked:
            learn_document(StructureTree(), self._document, dtd_only=True)
            self._is_checked = True

    @property
    def _notes_order(self) -> bool:
        return self.layout.nesting.converted and self.row_count < _ROWS_FOR_ORDER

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
                node = self._child_node(opened.node, last, opened.seen)
                row = self._start(last, node, opened.node, opened.row)
                self._path.append(_OpenElement(last, node, row))

    def _close_from(self, level: int) -> bool:
        closed = False
        while len(self._path) > level:
            opened = self._path[-1]
            self._add_children(opened, opened.element[:], closed)
            if text := _own_text(opened.element, opened.tails):
                self.set_cell(opened.node, opened.row.number, "", text)
            self._path.pop()
            closed = True
        return closed

    def _add_children(
        self, opened: _OpenElement, children: list[Element], first_is_done: bool
    ) -> None:
        waiting, levels = children[first_is_done:], limits.DEPTH - len(self._path)
        outer = opened.node, opened.row, opened.seen
        if compiled_collect and not (self._notes_order or self._new_prefixes):
            if compiled_collect(self, waiting, *outer, levels, len(self.sources) - 1):
                children = children[: first_is_done + 1]  # The others add only the same blank.
        else:
            for child in waiting:
                if isinstance(child.tag, str):
                    self._add_element(child, *outer, levels)
        for child in children:
            _add_tail(opened.tails, child)

    def _add_element(
        self, element: Element, outer: PathNode, outer_row: _OpenRow, seen: set[str], levels: int
    ) -> None:
        if levels <= 0:
            self.refuse_depth(element)
        node = self._child_node(outer, element, seen)
        row = self._start(element, node, outer, outer_row)
        if len(element):
            seen, is_mixed = set(), bool(_own_text(element, []))
            for child in element:
                if is_element := isinstance(child.tag, str):
                    self._add_element(child, node, row, seen, levels - 1)
                is_mixed = is_mixed or not is_element or bool((child.tail or "").strip(_BLANK))
            if is_mixed:
                self.add_mixed_text(element, node, row.number)
        elif (text := (element.text or "").strip(_BLANK)) or (node.route and not element.keys()):
            self.set_cell(node, row.number, "", text or EMPTY)

    def _child_node(self, outer: PathNode, element: Element, seen: set[str]) -> PathNode:
        name = _prefixed_name(element, self._new_prefixes)
        if name not in outer.repeated:
            if name in seen:
                self.add_repeat(outer, name)
            seen.add(name)
        return outer.children.get(name) or self.new_child(outer, name)

    def _start(
        self, element: Element, node: PathNode, outer: PathNode | None, row: _OpenRow | None
    ) -> _OpenRow:
        """Add an element's attributes, and return its row. That is `row` if it is inlined."""
        if not (row and node.route):
            table = node.table
            table.rows += 1
            place = -1, 0, table.rows, -1
            if outer and row:
                row.nested += 1
                place = outer.table.index, row.number, row.nested, outer.index
            table.links += LINK.pack(self.row_count, len(self.sources) - 1, *place)
            if self._notes_order:
                self.cell_order[table, table.rows] = []
            self.row_count += 1
            row = _OpenRow(table.rows)
        if keys := element.keys():
            if len(keys) > limits.ATTRIBUTES:
                self._check_limits()
            for key, value in element.items():
                name = self.attribute_name(element, key)
                self.set_cell(node, row.number, name, value.strip(_BLANK) or EMPTY)
        return row


def _own_text(element: Element, tails: list[str]) -> str:
    return ((element.text or "") + "".join(tails)).strip(_BLANK)


def _add_tail(tails: list[str], child: Element) -> None:
    """Append the text after a child. An element separates words; a comment does not."""
    if isinstance(child.tag, str) and tails[-1:] != [" "]:
        tails.append(" ")
    if (tail := child.tail) and (tail.strip(_BLANK) or tails[-1:] != [" "]):
        tails.append(tail)


def _prefixed_name(element: Element, new_prefixes: dict[str, str]) -> str:
    tag = str(element.tag)
    if tag[0] != "{":
        return tag
    uri, _, local = tag[1:].rpartition("}")
    prefix = new_prefixes.get(uri, element.prefix)
    return f"{prefix}:{local}" if prefix else local
