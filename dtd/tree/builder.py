"""Turns the elements of one document into evidence, as they stream past.

Real documents have few distinct shapes (parent, name, children, attribute names). The hot loop
only files each element's values under its shape; the tree's work is done once per shape.
"""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any

from dtd import limits, names
from dtd.errors import DocumentError
from dtd.names import EDGE
from dtd.reading.parsing import Element, Reading, too_deep
from dtd.tree.chains import Siblings
from dtd.tree.evidence import Evidence
from dtd.tree.spelling import Speller

Place = tuple[str, str]
"""An element's parent and its own name."""

_BLANK = " \t\r\n"
_TEXT = None
"""Stands among an element's children for text that follows one of them."""

_CHUNKS_PER_BATCH = 8
_NIL = f"{{{names.XSI}}}nil"
_TYPE = f"{{{names.XSI}}}type"


@dataclass
class _Open:
    """An element that spans chunks. The stack of these is the paper's `currentPath`."""

    element: Element
    parent: str
    tag: str
    attributes: dict[str, str]
    siblings: Siblings = field(default_factory=Siblings)
    text: list[str] = field(default_factory=list)
    """Text that followed children which have been dropped."""


def build(reading: Reading) -> dict[Place, Evidence]:
    """Read a document to its end, and return the evidence for each place in it."""
    builder = _Builder(reading)
    for chunk, root in enumerate(reading, 1):
        builder.harvest(root)
        if chunk % _CHUNKS_PER_BATCH == 0 or reading.done:
            builder.flush()
    return builder.places


class _Builder:
    def __init__(self, reading: Reading) -> None:
        self.places: dict[Place, Evidence] = {}
        self._reading = reading
        self._speller = Speller(reading)
        self._path: list[_Open] = []
        self._shapes: defaultdict[tuple[Any, ...], list[list[Any]]] = defaultdict(list)

    def harvest(self, root: Element) -> None:
        """Take in and drop every element that is whole."""
        self._speller.survey(root)
        path = self._path
        if not path:
            self._enter(root)
        if self._reading.done:
            self._close_from(0)
            return
        level = 0
        while level < len(path):
            element = path[level].element
            if len(element) > 1:
                self._take(level, element[:-1])
                del element[:-1]
            last = element[-1] if len(element) else None
            if level + 1 == len(path) and last is not None and len(last):
                self._enter(last)
            level += 1

    def _enter(self, element: Element) -> None:
        if len(self._path) >= limits.DEPTH:
            raise too_deep(self._reading.document.name, element.sourceline)
        parent = self._path[-1].tag if self._path else EDGE
        tag, keys, values = self._speller.exactly(element)
        self._path.append(_Open(element, parent, tag, dict(zip(keys, values, strict=True))))

    def _take(self, level: int, children: list[Element]) -> None:
        """Chain whole children on to an open element."""
        holder = self._path[level]
        tags: list[Any] = []
        whole = children
        if level + 1 < len(self._path):  # The first child was itself open until now.
            tags.append(self._path[level + 1].tag)
            self._close_from(level + 1)
            whole = children[1:]
        tags += self._walk(whole, holder.tag, level + 2)
        holder.siblings.extend([self._speller.name(t) for t in tags if isinstance(t, str)])
        if not holder.siblings.counts or not holder.text:
            tails = (child.tail for child in children)
            holder.text += [tail for tail in tails if tail and tail.strip(_BLANK)]

    def _close_from(self, level: int) -> None:
        closing = self._path[level]
        had_children = len(closing.element) > 0
        if had_children:
            self._take(level, closing.element[:])
        del self._path[level:]
        text = closing.element.text
        if had_children:
            text = "".join([text or "", *closing.text])
        row = [*closing.attributes.values(), text]
        self._record(
            closing.parent, closing.tag, closing.siblings, tuple(closing.attributes), [row]
        )

    def _walk(self, elements: Any, parent: str, depth: int) -> list[Any]:
        """File whole elements under their shapes, and return their tags. This is the hot loop."""
        if depth > limits.DEPTH:
            raise too_deep(self._reading.document.name, elements[0].sourceline)
        shapes = self._shapes
        exactly = self._speller.exactly if self._speller.needed else None
        tags = []
        for element in elements:
            tag = element.tag
            if tag.__class__ is str:
                if exactly:
                    tag, keys, row = exactly(element)
                else:
                    keys, row = element.keys(), element.values()
                if len(element):
                    children = tuple(self._walk(element, tag, depth + 1))
                    row.append((element.text or "") if any(children) else _joined_text(element))
                    shapes[parent, tag, children, *keys].append(row)
                else:
                    row.append(element.text)
                    shapes[parent, tag, (), *keys].append(row)
                tags.append(tag)
            tail = element.tail
            if tail and tail.strip(_BLANK):
                tags.append(_TEXT)
        return tags

    def flush(self) -> None:
        """Do the tree's work for the shapes met since the last time."""
        name = self._speller.name
        for (parent, tag, children, *keys), rows in self._shapes.items():
            siblings = Siblings(name(child) for child in children if child)
            if siblings.counts and _TEXT in children:
                rows = [[*row[:-1], "text"] for row in rows]
            self._record(parent, tag, siblings, tuple(keys), rows)
        self._shapes.clear()
        for evidence in self.places.values():
            evidence.chains.trim()
        if sum(1 + len(place.attributes) for place in self.places.values()) > limits.NAMES:
            cause = f"it has more than the limit of {limits.NAMES:,} distinct names."
            raise DocumentError(self._reading.document.name, cause)

    def _record(
        self, parent: str, tag: str, siblings: Siblings, keys: tuple[str, ...], rows: list[Any]
    ) -> None:
        """Add occurrences of one shape. A row is the attribute values, then the text."""
        place = self._speller.name(parent), self._speller.name(tag)
        evidence = self.places.get(place) or self.places.setdefault(place, Evidence())
        evidence.count += len(rows)
        evidence.chains.add(siblings, len(rows))
        *columns, texts = zip(*rows, strict=True)
        nil: tuple[str, ...] = ()
        for key, column in zip(keys, columns, strict=True):
            attribute = self._speller.name(key)
            evidence.attribute(attribute).add(column)
            if attribute[0] == "{":
                if names.expanded(attribute) == _NIL:
                    nil = column
                elif names.expanded(attribute) == _TYPE:
                    evidence.xsi_types.update(map(self._speller.type_name, set(column)))
        absent = texts.count(None)
        values = [text.strip(_BLANK) for text in texts if text is not None]
        blank = values.count("")
        evidence.with_text += len(values) - blank
        if siblings.counts:
            return
        evidence.padded += blank
        nilled = sum(
            flag.strip() in ("true", "1") and not (text or "").strip(_BLANK)
            for flag, text in zip(nil, texts, strict=False)
        )
        evidence.nilled += nilled
        evidence.text.add([*filter(None, values), *[""] * (absent + blank - nilled)])


def _joined_text(element: Element) -> str:
    """The text of an element whose only children are comments or processing instructions."""
    return "".join([element.text or "", *(child.tail or "" for child in element)])
