"""Lays out a dictionary's entries as diagrams: boxes of fields, from left to right.

Each entry is drawn once. A diagram takes the branches with the most data for as long as they
fit, and each of the others begins a diagram of its own.
"""

import heapq
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from unicodedata import east_asian_width

from dtd.writers.dictionary.model import Dictionary, Entry, Field, Fill, Link

ROW_HEIGHT = 21
HEAD_HEIGHT = 28
PADDING = 10
CARDINALITY_WIDTH = 34
_MAX_WIDTH = 1150
_MAX_HEIGHT = 1200
_MAX_BOXES = 18
_MAX_ROWS = 40
_MAX_ARROWS = 12
_COLUMN_GAP = 44
_BOX_GAP = 14
_MARGIN = 7
_CURVE = 40
_NAME_CELLS = 28
_NOTE_CELLS = 20
_NAME_CELL = 7.3
_NOTE_CELL = 6.1
"""The widths of a character in the stylesheet's two sizes of monospace."""


@dataclass(frozen=True)
class Row:
    link: Link
    text: str
    style: str
    note: str = ""
    cardinality: str = ""
    field: Field | None = None
    is_nested: bool = False
    """Whether it is an attribute of the element above it."""

    @property
    def is_keyed(self) -> bool:
        return bool(self.field and (self.field.key or self.field.reference))

    @property
    def branch(self) -> Entry | None:
        """The entry that is drawn to the right of this row."""
        return self.field.entry if self.field and self.field.is_home else None


@dataclass(eq=False)
class Box:
    entry: Entry
    title: str
    rows: list[Row]
    own_width: int
    column: int
    width: int = 0
    """That of the widest box in its column."""
    x: int = 0
    y: int = 0
    branches: "dict[int, Box]" = field(default_factory=dict)
    """By the number of the row that leads to each."""

    @property
    def height(self) -> int:
        return HEAD_HEIGHT + ROW_HEIGHT * len(self.rows) + 4 * bool(self.rows)

    def middle_of(self, row: int) -> int:
        return self.y + HEAD_HEIGHT + ROW_HEIGHT * row + ROW_HEIGHT // 2 + 2


@dataclass(frozen=True)
class Diagram:
    boxes: list[Box]
    edges: list[str]
    """SVG paths, from each row to the box that it leads to."""
    arrows: list[str]
    """SVG paths, from references to their keys."""
    width: int
    height: int

    @property
    def rows(self) -> list[Row]:
        return [row for box in self.boxes for row in box.rows]

    @property
    def is_cut(self) -> bool:
        """Whether a branch goes on elsewhere."""
        return sum(bool(row.branch) for row in self.rows) > len(self.edges)

    @property
    def has_reuse(self) -> bool:
        return any(row.style == "group" and not row.branch for row in self.rows)


def draw(dictionary: Dictionary) -> dict[Entry, Diagram]:
    """The diagrams, by the entry at which each begins. A lone box is drawn only for a root."""
    weights: dict[Entry, int] = {}
    for entry in reversed(dictionary.entries):
        below = (weights[each.entry] for each in entry.fields if each.entry and each.is_home)
        weights[entry] = sum(below) + sum(each.fill.count for each in entry.fields)
    diagrams: dict[Entry, Diagram] = {}
    drawn: set[Entry] = set()
    for entry in dictionary.entries:
        if entry not in drawn:
            first = _grow(entry, weights)
            width, height = _arrange(first)
            boxes = list(_boxes_from(first))
            drawn.update(box.entry for box in boxes)
            if first.branches or entry.documents:
                arrows, reach = _arrows(boxes)
                diagrams[entry] = Diagram(boxes, _edges(boxes), arrows, max(width, reach), height)
    return diagrams


def _box(entry: Entry, column: int) -> Box:
    rows = _rows(entry)
    title = _clip(entry.link.label, _NAME_CELLS)
    widths = [_cells(title) * _NAME_CELL + (len(f"{entry.count:,}") + 2) * _NOTE_CELL]
    for row in rows:
        note = _cells(row.note) + 2 if row.note else 0
        name = _cells(row.text) + row.is_nested
        widths.append(name * _NAME_CELL + note * _NOTE_CELL + CARDINALITY_WIDTH)
    return Box(entry, title, rows, round(max(widths)) + 2 * PADDING, column)


def _rows(entry: Entry) -> list[Row]:
    """A long list keeps its keys, its branches if they are few, and the fields that occur most."""
    rows = list(_all_rows(entry))
    if len(rows) <= _MAX_ROWS:
        return rows

    has_few_branches = sum(bool(row.branch) for row in rows) <= _MAX_BOXES

    def rank(row: Row) -> tuple[bool, int]:
        is_special = row.is_keyed or (has_few_branches and row.branch)
        return not is_special, -row.field.fill.count if row.field else 0

    outer = [row for row in rows if not row.is_nested]
    kept = set(sorted(outer, key=rank)[:_MAX_ROWS])
    more = Row(entry.link, f"and {len(rows) - len(kept):,} more", "more")
    return [*(row for row in outer if row in kept), more]


def _all_rows(entry: Entry) -> Iterator[Row]:
    """An entry with several parents lists its attributes for each. A box shows them once."""
    alike: dict[object, list[Field]] = {}
    for each in entry.fields:
        alike.setdefault(each.link.label if each.under else each, []).append(each)
    for first, *others in alike.values():
        fills = [each.fill for each in (first, *others)]
        whole = Fill(entry.count, sum(f.present for f in fills), sum(f.count for f in fills))
        types = {each.values.type if each.values else "" for each in (first, *others)}
        yield _row(first, whole.cardinality, types.pop() if len(types) == 1 else "")
        for each in first.attributes:
            row = _row(each, each.fill.cardinality, each.values.type if each.values else "")
            yield replace(row, is_nested=True)


def _row(found: Field, cardinality: str, note: str) -> Row:
    text = _clip(found.link.label, _NAME_CELLS)
    if found.entry:
        note = "" if found.is_home else "↻ recursive" if found.is_recursive else "↗ reused"
        return Row(found.entry.link, text, "group", note, cardinality, found)
    if found.reference:
        note = "→ " + _clip(found.reference.label, _NOTE_CELLS)
    elif found.key:
        note = "key"
    return Row(found.link, text, found.kind, note, cardinality, found)


def _grow(entry: Entry, weights: dict[Entry, int]) -> Box:
    """An entry's box, with the heaviest branches that fit."""
    first = _box(entry, 0)
    boxes: list[Box] = []
    waiting: list[tuple[int, int, int, Entry]] = []

    def offer_branches(box: Box) -> None:
        for number, row in enumerate(box.rows):
            if row.branch:
                heapq.heappush(waiting, (-weights[row.branch], len(boxes), number, row.branch))
        boxes.append(box)

    offer_branches(first)
    while waiting and len(boxes) < _MAX_BOXES:
        _, owner, number, branch = heapq.heappop(waiting)
        parent = boxes[owner]
        parent.branches[number] = _box(branch, parent.column + 1)
        width, height = _arrange(first)
        if width <= _MAX_WIDTH and height <= _MAX_HEIGHT:
            offer_branches(parent.branches[number])
        else:
            del parent.branches[number]
    return first


def _arrange(first: Box) -> tuple[int, int]:
    """Put each box in its column, as near to its row as the others allow. Returns the size."""
    columns: defaultdict[int, list[Box]] = defaultdict(list)
    for box in _boxes_from(first):
        columns[box.column].append(box)
    wanted, x, height = {first: _MARGIN}, _MARGIN, 0
    for boxes in columns.values():
        y, width = _MARGIN, max(box.own_width for box in boxes)
        room = _MAX_HEIGHT - sum(box.height + _BOX_GAP for box in boxes)
        for box in boxes:
            slack = max(min(wanted[box] - y, room), 0)
            slack *= slack > 2 * ROW_HEIGHT  # A small step would look like a mistake.
            box.x, box.y, box.width = x, y + slack, width
            y, room = box.y + box.height + _BOX_GAP, room - slack
            half = sum(branch.height for branch in box.branches.values()) // 2
            top = box.middle_of(min(box.branches, default=0)) - half
            wanted |= dict.fromkeys(box.branches.values(), top)
        x, height = x + width + _COLUMN_GAP, max(height, y - _BOX_GAP)
    return x - _COLUMN_GAP + _MARGIN, height + _MARGIN


def _boxes_from(box: Box) -> Iterator[Box]:
    yield box
    for number in sorted(box.branches):
        yield from _boxes_from(box.branches[number])


def _edges(boxes: list[Box]) -> list[str]:
    half = _COLUMN_GAP // 2
    return [
        _curve(
            (box.x + box.width, box.middle_of(number)), half, (to.x, to.y + HEAD_HEIGHT // 2), -half
        )
        for box in boxes
        for number, to in box.branches.items()
    ]


def _arrows(boxes: list[Box]) -> tuple[list[str], int]:
    """The arrows between fields of one diagram, and how far to the right they reach."""
    rows = {
        row.field.link.anchor: (box, box.middle_of(number), row.field)
        for box in boxes
        for number, row in enumerate(box.rows)
        if row.field
    }
    pairs = [
        (source, rows[key.anchor])
        for source in rows.values()
        if (key := source[2].reference) and key.anchor in rows
    ]
    arrows, reach = [], 0
    for (start, y, _), (end, end_y, _) in pairs[:_MAX_ARROWS]:
        right, end_right = start.x + start.width, end.x + end.width
        if right < end.x:
            arrows.append(_curve((right, y), _CURVE, (end.x, end_y), -_CURVE))
        elif end_right < start.x:
            arrows.append(_curve((start.x, y), -_CURVE, (end_right, end_y), _CURVE))
        else:
            arrows.append(_curve((right, y), _CURVE, (end_right, end_y), _CURVE))
            reach = max(reach, right + _CURVE)
    return arrows, reach


def _curve(start: tuple[int, int], lead: int, end: tuple[int, int], trail: int) -> str:
    """A curve that leaves and arrives level, with its control points that far to the right."""
    (x, y), (end_x, end_y) = start, end
    return f"M{x} {y}C{x + lead} {y} {end_x + trail} {end_y} {end_x} {end_y}"


def _cells(text: str) -> int:
    return len(text) + sum(east_asian_width(char) in "WF" for char in text)


def _clip(text: str, cells: int) -> str:
    if _cells(text) <= cells:
        return text
    text = text[:cells]
    while _cells(text) >= cells:
        text = text[:-1]
    return text + "…"
