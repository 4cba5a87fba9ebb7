"""Cuts a page into tiles: similar pieces that each hold an amount, and may each be one product."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import pairwise

from mapper.html.elements import Attributes, name_words
from mapper.shops.visible.amounts import ShownAmount
from mapper.shops.visible.page_text import PageText, TextBox
from mapper.values.data_files import load_data
from mapper.values.text import phrase_pattern

Span = tuple[int, int]

MAX_TILE_LENGTH = 6000
_MAX_TEMPLATES = 8
_MIN_LIKENESS = 0.5
_NO_DIGITS = str.maketrans("", "", "0123456789")
_NAMING_ATTRIBUTES = ("class", "id", "itemprop", "data-testid", "data-test", "data-hook")


class Outline:
    """A page's elements as a tree, with the amounts that each one holds."""

    def __init__(self, page: PageText, amounts: list[ShownAmount]) -> None:
        self.page, self.amounts = page, amounts
        self._starts = [amount.start for amount in amounts]
        self._index = {box: index for index, box in enumerate(page.boxes)}
        self._attributes: dict[TextBox, Attributes] = {}
        self.children: defaultdict[TextBox | None, list[TextBox]] = defaultdict(list)
        for box in page.boxes:
            self.children[box.parent].append(box)
        self.priced: dict[TextBox, tuple[int, int]] = {}
        """Each element that holds an amount, with its depth and a number for its path of tags."""
        paths: dict[tuple[int, str], int] = {}
        for amount in amounts:
            new, box = [], self.owner(amount.start, amount.end)
            while box not in self.priced and box.parent:
                new.append(box)
                box = box.parent
            depth, path = self.priced.setdefault(box, (0, -1))
            for box in reversed(new):
                depth, path = depth + 1, paths.setdefault((path, box.tag), len(paths))
                self.priced[box] = depth, path

    def owner(self, start: int, end: int) -> TextBox:
        """The innermost element that covers a span."""
        box = self.page.box_at(start)
        while box.end < end and box.parent:
            box = box.parent
        return box

    def subtree(self, box: TextBox) -> list[TextBox]:
        last = box
        while children := self.children.get(last):
            last = children[-1]
        return self.page.boxes[self._index.get(box, 0) : self._index.get(last, -1) + 1]

    def amounts_in(self, start: int, end: int) -> list[ShownAmount]:
        return self.amounts[bisect_left(self._starts, start) : bisect_left(self._starts, end)]

    def attributes(self, box: TextBox) -> Attributes:
        if box not in self._attributes:
            self._attributes[box] = box.node.attributes
        return self._attributes[box]

    def label(self, box: TextBox) -> str:
        """What an element has in common with its counterparts: its tag and its first class."""
        return _label(box.tag, self.attributes(box).get("class") or "")

    def kinds(self, box: TextBox) -> frozenset[str]:
        """The keys of `[classes]` in `listings.toml` that an element's names hold."""
        attributes = self.attributes(box)
        return _kinds(" ".join([attributes.get(key) or "" for key in _NAMING_ATTRIBUTES]))

    def tile(self, parts: Sequence[TextBox], spans: Sequence[Span] = ()) -> "Tile":
        spans = spans or [(part.start, part.end) for part in parts]
        amounts = [amount for span in spans for amount in self.amounts_in(*span)]
        return Tile(self, parts, spans, amounts)


@dataclass(eq=False)
class Tile:
    """One element, or neighbouring ones that no element wraps, such as two rows of a table."""

    outline: Outline
    parts: Sequence[TextBox]
    spans: Sequence[Span]
    amounts: list[ShownAmount]

    @property
    def start(self) -> int:
        return self.spans[0][0]

    @property
    def end(self) -> int:
        return self.spans[-1][1]

    @cached_property
    def boxes(self) -> list[TextBox]:
        return [box for part in self.parts for box in self.outline.subtree(part)]

    @cached_property
    def text(self) -> str:
        return "\n".join(self.outline.page.text[start:end] for start, end in self.spans)

    @cached_property
    def shape(self) -> frozenset[str]:
        return frozenset(map(self.outline.label, self.boxes))

    def has(self, content: str) -> bool:
        return any(content in part.contents for part in self.parts)

    def lineage(self, box: TextBox) -> Iterator[TextBox]:
        """An element and its ancestors, as far as they are in the tile."""
        for each in box.lineage(30):
            if each is self.parts[0].parent:
                return
            yield each
            if each in self.parts:
                return

    def hides(self, box: TextBox) -> bool:
        """Whether an element is hidden even when the tile is shown."""
        return box.hidden is not None and box.hidden is not self.parts[0].hidden

    def is_like(self, other: "Tile") -> bool:
        shared = len(self.shape & other.shape)
        return 2 * shared >= _MIN_LIKENESS * (len(self.shape) + len(other.shape))


def levels(outline: Outline) -> Iterator[list[TextBox]]:
    """The elements with amounts that have the same path of tags, the deepest paths first."""
    by_path: defaultdict[tuple[int, int], list[TextBox]] = defaultdict(list)
    for box, place in outline.priced.items():
        by_path[place].append(box)
    return (by_path[place] for place in sorted(by_path, reverse=True))


def sibling_tiles(outline: Outline, boxes: list[TextBox]) -> Iterator[list[Tile]]:
    """Groups of similar elements of one level, of which at least two are siblings."""
    if not _has_siblings(boxes):
        return
    groups: list[list[Tile]] = []
    for tile in (outline.tile([box]) for box in boxes if box.length <= MAX_TILE_LENGTH):
        similar = (g for g in groups if tile.is_like(g[0]) or _is_next(tile, g[-1]))
        if group := next(similar, None):
            group.append(tile)
        elif len(groups) < _MAX_TEMPLATES:
            groups.append([tile])
    yield from (group for group in groups if _has_siblings([tile.parts[0] for tile in group]))


def _has_siblings(boxes: list[TextBox]) -> bool:
    return len({box.parent for box in boxes}) < len(boxes)


def _is_next(tile: Tile, last: Tile) -> bool:
    one, other, label = tile.parts[0], last.parts[0], tile.outline.label
    is_twin = one.parent is other.parent and label(one) == label(other) != one.tag
    return is_twin or tile.is_like(last)


def unwrapped_tiles(outline: Outline, container: TextBox) -> list[Tile]:
    """Tiles that are runs of a container's children: a name, then an amount, again and again."""
    children = outline.children[container]
    firsts: list[int] = []
    """The first child with a name, in each stretch that ends with an amount."""
    pending = None
    for index, child in enumerate(children):
        following = children[index + 1].start if index + 1 < len(children) else container.end
        if child not in outline.priced and _may_name(child):
            pending = index if pending is None else pending
        if pending is not None and outline.amounts_in(child.start, following):
            firsts.append(index)
            pending = None
    if not firsts or (len(firsts) < 2 and children[firsts[0]].tag != "tr"):
        return []
    heads = _heads(outline, children, firsts)
    size = max((b - a for a, b in pairwise(heads)), default=0)
    tiles = []
    for head, stop in pairwise([*heads, max(heads[-1] + size, firsts[-1] + 1)]):
        parts = children[head:stop]
        end = children[stop].start if stop < len(children) else container.end
        if parts and end - parts[0].start <= MAX_TILE_LENGTH:
            tiles += _columns(outline, parts) or [outline.tile(parts, [(parts[0].start, end)])]
    return [tile for tile in tiles if tile.amounts] if len(tiles) > 1 else []


def _may_name(box: TextBox) -> bool:
    is_marked = box.contents - {"img"} or "title" in box.roles or box.tag in ("dt", "b", "strong")
    return bool(is_marked) and box.length > 2


def _heads(outline: Outline, children: list[TextBox], priced: list[int]) -> list[int]:
    """Where each run starts: at a child like one that also comes before the first amount."""

    def kind(index: int) -> tuple[str, frozenset[str]]:
        return outline.label(children[index]), frozenset(children[index].contents)

    def opens(index: int) -> bool:
        child = children[index]
        return child not in outline.priced and (_may_name(child) or "img" in child.contents)

    gaps = [range(max(a + 1, b - priced[0] - 1), b + 1) for a, b in pairwise(priced)]
    lead = range(max(priced[0] - max(map(len, gaps), default=3), 0), priced[0] + 1)
    known = {kind(index) for index in lead if opens(index)}
    heads = [next((i for i in gap if opens(i) and kind(i) in known), gap[0]) for gap in gaps]
    used = {kind(index) for index in heads} or known
    return [next((i for i in lead if opens(i) and kind(i) in used), lead[0]), *heads]


def _columns(outline: Outline, rows: list[TextBox]) -> list[Tile]:
    """The columns of a table that has a row of pictures, a row of names and a row of prices."""
    cells = [outline.children[row] for row in rows if row.tag == "tr"]
    width = next((len(row) for row in cells if sum(c in outline.priced for c in row) > 1), 0)
    cells = [row for row in cells if len(row) == width]
    if not any(sum(_may_name(c) and c not in outline.priced for c in row) > 1 for row in cells):
        return []
    return [outline.tile(column) for column in zip(*cells, strict=True)]


@lru_cache(maxsize=8192)
def _label(tag: str, classes: str) -> str:
    return ".".join([tag, *classes.translate(_NO_DIGITS).split()[:1]])


@lru_cache(maxsize=8192)
def _kinds(names: str) -> frozenset[str]:
    return frozenset(kind for name in names.split()[:20] for kind in _name_kinds(name))


@lru_cache(maxsize=16384)
def _name_kinds(name: str) -> tuple[str, ...]:
    words = " ".join(name_words(name))
    if words.startswith(("has ", "no ", "with ", "not ", "without ")) or "[" in name:
        return ()
    return tuple(kind for kind, pattern in _class_patterns().items() if pattern.search(words))


@lru_cache(maxsize=1)
def _class_patterns() -> dict[str, re.Pattern[str]]:
    classes = load_data("mapper.shops", "listings")["classes"]
    return {kind: phrase_pattern(phrases) for kind, phrases in classes.items()}
