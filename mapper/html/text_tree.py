"""A page as one text, with a tree of elements that each cover a span of it."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, field

from selectolax.lexbor import LexborNode

from mapper.html.elements import INLINE_TAGS, NO_TEXT_TAGS
from mapper.html.page import Page
from mapper.html.text import join_cents, lower_cents, walk

Span = tuple[int, int]

_MAX_DEPTH = 120
"""Deeper elements become siblings, as in a browser, so that no walk up the tree is long."""

_SPACE = re.compile(r"\s+")
_LINE = re.compile(r"\S(?:[^\n]*\S)?")
_WORD = re.compile(r"[^\W_]")
_MAX_LABEL_LENGTH = 80
_MAX_PRICE_PARTS = 12


@dataclass(eq=False, slots=True)
class Node:
    """An element. With no tag, it is the root or a group of siblings that make one record."""

    tag: str
    attributes: dict[str, str]
    parent: "Node | None"
    index: int
    start: int
    end: int = 0
    last: int = 0
    """The index of its last descendant."""
    depth: int = 0
    position: int = 1
    """Its number among the siblings with its tag, from 1."""
    children: list["Node"] = field(default_factory=list)

    @property
    def classes(self) -> list[str]:
        return self.attributes.get("class", "").split()

    @property
    def length(self) -> int:
        return self.end - self.start

    def contains(self, other: "Node") -> bool:
        return self.index <= other.index <= self.last

    def path_from(self, scope: "Node") -> list["Node"]:
        """The nodes that lead down from a scope to this one, without the scope."""
        return [node for node in self.lineage() if scope.index < node.index <= scope.last][::-1]

    def closest(self, *tags: str) -> "Node | None":
        return next((node for node in self.lineage() if node.tag in tags), None)

    def lineage(self) -> Iterator["Node"]:
        node: Node | None = self
        while node:
            yield node
            node = node.parent


class TextTree:
    """A page's text, with single spaces and a line break wherever a browser would start a line.

    Raised cents have a decimal mark before them: `12<sup>99</sup>` reads `12.99`.
    Hidden text, the head and the choices of forms are kept on purpose: a closed tab or the title
    may hold the value that an extractor is taught.
    """

    def __init__(self, page: Page) -> None:
        self.name, self.base = page.name, page.base
        self.root = Node("", {}, None, 0, 0)
        self.nodes = [self.root]
        self.pieces: list[Span] = []
        """The text nodes that are not blank."""
        self.owners: list[Node] = []
        """The element of each piece."""
        self.text_starts: list[int] = []
        """Where each text node of the page starts, blank or not, in document order."""
        self.selector_cache: dict[tuple[Node, str], list[Node]] = {}
        """What the beginnings of selectors have matched, in the whole page or in an element."""
        self.has_raised_cents = False
        self._parts: list[str] = []
        self._size = 0
        self._columns: dict[Node, dict[Node, str]] = {}
        self._read(page.tree.root and page.tree.root.parent)
        self.text = "".join(self._parts)
        self.root.end, self.root.last = self._size, len(self.nodes) - 1

    def _read(self, document: LexborNode | None) -> None:
        opened: list[tuple[Node, Node, dict[str, int], bool]] = []
        parent, counts, verbatim = self.root, dict[str, int](), False
        for event, tag, source in walk(document, NO_TEXT_TAGS, skip=None):
            if event == "text":
                self._write(self._text_of(source), parent, verbatim)
            elif event == "start":
                node = self._open(tag, source, parent, counts)
                opened.append((node, parent, counts, verbatim))
                if node.depth < _MAX_DEPTH:
                    parent, counts = node, {}
                verbatim = verbatim or tag == "pre"
            elif event == "end":
                node, parent, counts, verbatim = opened.pop()
                if node.depth < _MAX_DEPTH:
                    node.end, node.last = self._size, len(self.nodes) - 1
                self._break_line(node)

    def _open(self, tag: str, source: LexborNode, parent: Node, counts: dict[str, int]) -> Node:
        attributes = {key: value or "" for key, value in source.attributes.items()}
        node = Node(tag, attributes, parent, len(self.nodes), 0, depth=parent.depth + 1)
        self._break_line(node)
        node.start = node.end = self._size
        node.last = node.index
        node.position = counts[tag] = counts.get(tag, 0) + 1
        parent.children.append(node)
        self.nodes.append(node)
        return node

    def _break_line(self, node: Node) -> None:
        if node.tag not in INLINE_TAGS:
            self._parts.append("\n")
            self._size += 1

    def _text_of(self, source: LexborNode) -> str:
        text = source.text_content or ""
        if len(text.strip()) <= 4 and self.pieces and text.strip()[:1].isdecimal():
            before = "".join(self._parts[-_MAX_PRICE_PARTS:])[-_MAX_LABEL_LENGTH:]
            if joined := join_cents(source, before):
                self._drop_last(joined[1])
                self.has_raised_cents = True
                return joined[0]
        lowered = lower_cents(source)
        self.has_raised_cents |= lowered != text
        return lowered

    def _drop_last(self, count: int) -> None:
        """Remove trailing white space from the text, and from the spans that reach into it."""
        size = self._size - count
        while self._size > size:
            part = self._parts.pop()
            self._size -= len(part)
            if self._size < size:
                self._parts.append(part[: size - self._size])
                self._size = size
        self.pieces[-1] = (self.pieces[-1][0], min(self.pieces[-1][1], size))
        for node in (*self.owners[-1].lineage(), *self.nodes[-_MAX_PRICE_PARTS:]):
            node.start, node.end = min(node.start, size), min(node.end, size)

    def _write(self, text: str, owner: Node, verbatim: bool) -> None:
        text = text if verbatim else _SPACE.sub(" ", text)
        self.text_starts.append(self._size)
        if text.strip():
            start = self._size
            # A comment splits a text node in two.
            if self.pieces and self.owners[-1] is owner and self.pieces[-1][1] == start:
                child = owner.children[-1] if owner.children else None
                if child is None or child.start < start:
                    start = self.pieces.pop()[0]
                    self.owners.pop()
            self.pieces.append((start, self._size + len(text)))
            self.owners.append(owner)
        self._parts.append(text)
        self._size += len(text)

    def excerpt(self, start: int, end: int) -> str:
        return " ".join(self.text[start:end].split())

    def piece_at(self, offset: int) -> int:
        return max(bisect_right(self.pieces, offset, key=lambda piece: piece[0]) - 1, 0)

    def owner_at(self, offset: int) -> Node:
        return self.owners[self.piece_at(offset)]

    def trim(self, start: int, end: int) -> Span:
        text = self.text[start:end]
        return end - len(text.lstrip()), start + len(text.rstrip())

    def descendants(self, node: Node) -> list[Node]:
        return self.nodes[node.index + 1 : node.last + 1]

    def lines(self, node: Node) -> list[Span]:
        return [line.span() for line in _LINE.finditer(self.text, node.start, node.end)]

    def own_spans(self, node: Node, children: list[Node]) -> list[Span]:
        edges = [node.start, *(edge for c in children for edge in (c.start, c.end)), node.end]
        gaps = (self.trim(*gap) for gap in zip(edges[::2], edges[1::2], strict=True))
        return [(start, end) for start, end in gaps if start < end]

    def count_pieces(self, start: int, end: int) -> int:
        first = bisect_left(self.pieces, start + 1, key=lambda piece: piece[1])
        return bisect_left(self.pieces, end, key=lambda piece: piece[0]) - first

    def piece_before(self, start: int, scope: Node) -> int | None:
        """The index of the last piece before an offset that has a word, if it is short."""
        number = bisect_left(self.pieces, start + 1, key=lambda piece: piece[1])
        for earlier in range(number - 1, max(number - 5, -1), -1):
            first, last = self.pieces[earlier]
            if first < scope.start or last - first > _MAX_LABEL_LENGTH:
                break
            if _WORD.search(self.text, first, last):
                return earlier
        return None

    def column_heading(self, node: Node) -> str | None:
        """The text in a table's first row above the cell that contains a node."""
        cell = node.closest("td", "th")
        table = cell and cell.closest("table")
        if cell is None or table is None:
            return None
        if table not in self._columns:
            self._columns[table] = self._cell_headings(table)
        return self._columns[table].get(cell)

    def _cell_headings(self, table: Node) -> dict[Node, str]:
        rows = [row for group in table.children for row in group.children if row.tag == "tr"]
        rows = [row for row in rows if len(row.children) > 1]
        headings = [self.excerpt(c.start, c.end) for c in rows[0].children] if rows else []
        return {
            cell: heading
            for row in rows[1:]
            if len(row.children) == len(headings)
            for cell, heading in zip(row.children, headings, strict=True)
            if 0 < len(heading) <= _MAX_LABEL_LENGTH
        }


def sibling_group(parent: Node, members: list[Node], start: int, end: int) -> Node:
    """A node that stands for some of a parent's children and the text around them."""
    index, last = (members[0].index - 1, members[-1].last) if members else (parent.last,) * 2
    return Node("", {}, parent, index, start, end, last, parent.depth, children=members)


def common_ancestor(nodes: list[Node]) -> Node:
    return next(each for each in nodes[0].lineage() if all(map(each.contains, nodes)))
