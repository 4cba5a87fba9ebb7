"""Collects the statistics of one document while it is parsed."""

from dataclasses import dataclass, field

from dtd import limits
from dtd.inference.chain_links import Siblings
from dtd.inference.namespaces import NameResolver
from dtd.inference.shapes import BLANK, TEXT, IsFreeText, Shape, Shapes
from dtd.inference.stats import ElementStats, Place
from dtd.inference.walker import Walker, join_texts
from dtd.names import EDGE
from dtd.reading.parser import Element, XmlReader

_CHUNKS_PER_FLUSH = 16


@dataclass
class _OpenElement:
    """An element that spans chunks. The stack of these is the paper's `currentPath`."""

    element: Element
    tag: str
    keys: list[str]
    values: list[str]
    siblings: Siblings = field(default_factory=Siblings)
    tails: list[str] = field(default_factory=list)
    """Text that followed children which have been dropped."""


def build(
    reader: XmlReader, free_text: IsFreeText | None = None, *, profile: bool = False
) -> dict[Place, ElementStats]:
    builder = _Builder(reader, free_text, profile)
    for chunk, root in enumerate(reader, 1):
        builder.consume(root)
        if chunk % _CHUNKS_PER_FLUSH == 0 or reader.done:
            builder.shapes.flush()
    if profile:
        for stats in builder.shapes.places.values():
            for values in stats.fields:
                if values.profiler:
                    values.profiler.end_document()
    return builder.shapes.places


class _Builder:
    def __init__(self, reader: XmlReader, free_text: IsFreeText | None, profile: bool) -> None:
        self._reader = reader
        self._names = NameResolver(reader)
        self._path: list[_OpenElement] = []
        self.shapes = Shapes(reader.document.name, self._names, free_text, profile)
        self._walker = Walker(reader.document.name, self._names, self.shapes)

    def consume(self, root: Element) -> None:
        """Record and delete every complete element."""
        self._names.update(root)
        path = self._path
        if not path and self._reader.done and not root.nsmap:
            self._walker.walk([root], EDGE, 1)
            return
        if not path:
            self._enter(root)
        if self._reader.done:
            self._close_from(0)
        for level, opened in enumerate(path):  # The path changes below `level` on the way.
            element = opened.element
            if len(element) > 1:
                self._add_children(element[:-1], self._close_from(level + 1))
                del element[:-1]
            if opened is path[-1] and len(element) and len(element[-1]):
                self._enter(element[-1])

    def _enter(self, element: Element) -> None:
        if len(self._path) >= limits.DEPTH:
            self._walker.refuse_depth(element)
        self._path.append(_OpenElement(element, *self._names.resolve(element)))

    def _close_from(self, level: int) -> list[str]:
        """Close the path from its end up to a level. Returns the tag closed there, if any."""
        closed: list[str] = []
        while len(self._path) > level:
            closing = self._path[-1]
            text = closing.element.text
            if len(closing.element):
                self._add_children(closing.element[:], closed)
                text = join_texts([text, *closing.tails])
            self._path.pop()
            parent = self._path[-1].tag if self._path else EDGE
            shape = Shape([text], closing.values)
            self.shapes.record(parent, closing.tag, closing.siblings, closing.keys, shape)
            closed = [closing.tag]
        return closed

    def _add_children(self, children: list[Element], closed: list[str]) -> None:
        """Append complete children to the innermost open element. The first may be `closed`."""
        opened = self._path[-1]
        walked = self._walker.walk(children[len(closed) :], opened.tag, len(self._path) + 1)
        tags = [*closed, *walked]
        opened.siblings.extend(self._names.elements_among(tags))
        if not opened.siblings.counts:
            opened.tails += filter(None, (child.tail for child in children))
        elif TEXT in tags or (children[0].tail or "").strip(BLANK):
            opened.tails = ["text"]
