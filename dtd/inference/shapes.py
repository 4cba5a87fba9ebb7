"""Elements grouped by shape, and the statistics that the groups add up to.

Real documents have few distinct shapes (parent, name, children, attribute names), so the work is
done once for each group.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from itertools import repeat
from typing import Any, NamedTuple, TypeAlias

from dtd import limits, names
from dtd.errors import DocumentError
from dtd.inference.chain_links import Siblings, siblings_of
from dtd.inference.namespaces import NameResolver
from dtd.inference.stats import SAMPLE_VALUES, ElementStats, Place

BLANK = " \t\r\n"
TEXT = None
"""Stands among an element's children for text that follows one of them."""

ShapeKey: TypeAlias = tuple[Any, ...]
"""`(parent, tag, children, *attribute keys)`"""

IsFreeText: TypeAlias = Callable[[Place, str], bool]
"""Whether earlier documents gave an attribute too many values for a DTD to list."""

_NIL = f"{{{names.XSI}}}nil"
_TYPE = f"{{{names.XSI}}}type"
_TYPE_NAME = re.compile(r"\{.*\}[^\W\d][\w.-]*")


class Shape(NamedTuple):
    """The elements of one shape, in flat lists: a list each would slow garbage collection."""

    texts: list[str | None]
    """The text of each element, up to its first child element."""
    cells: list[str] | None
    """Their attribute values, end to end, or None if none is of interest."""


class Shapes:
    """One document's shapes, and the statistics that they are flushed into."""

    def __init__(
        self, source: str, resolver: NameResolver, free_text: IsFreeText | None, profile: bool
    ) -> None:
        """With `free_text`, only what a DTD without comments can say is learned."""
        self.seen: dict[ShapeKey, Shape] = {}
        self.places: defaultdict[Place, ElementStats] = defaultdict(ElementStats)
        self._source = source
        self._names = resolver
        self._free_text = free_text
        self._profile = profile
        self._columns: defaultdict[tuple[Place, str | None], list[str]] = defaultdict(list)

    def new(self, key: ShapeKey) -> Shape:
        parent, tag, _, *keys = key
        self._names.check_attributes(keys)
        name = self._names.name
        wanted = any(self._needs_values((name(parent), name(tag)), name(one)) for one in keys)
        shape = self.seen[key] = Shape([], [] if wanted else None)
        return shape

    def flush(self) -> None:
        for (parent, tag, children, *keys), shape in self.seen.items():
            if isinstance(tag, str):  # Comments pass through the hot loop like elements.
                siblings = siblings_of(self._names.elements_among(children))
                if siblings.counts and TEXT in children:
                    shape.texts[:] = ["text"] * len(shape.texts)
                self.record(parent, tag, siblings, keys, shape)
        self.seen.clear()
        for (place, attribute), column in self._columns.items():
            stats = self.places[place]
            values = stats.attribute(attribute) if attribute else stats.text
            if self._free_text:
                values.types = ()
            if self._free_text and len(set(column)) > SAMPLE_VALUES:
                values.add_unseen(len(column))
            else:
                values.add(column, profile=self._profile)
        self._columns.clear()
        distinct = 0
        for stats in self.places.values():
            stats.chains.trim()
            distinct += 1 + len(stats.attributes) + len(stats.xsi_types)
        if distinct > limits.NAMES:
            cause = f"it has more than the limit of {limits.NAMES:,} distinct names."
            raise DocumentError(self._source, cause)

    def record(
        self, parent: str, tag: str, siblings: Siblings, keys: Sequence[str], shape: Shape
    ) -> None:
        """Add the elements of one shape. Their values wait for the next flush."""
        place = self._names.name(parent), self._names.name(tag)
        stats, count = self.places[place], len(shape.texts)
        stats.count += count
        stats.chains.add(siblings, count)
        nil: list[str] = []
        for index, attribute in enumerate(map(self._names.name, keys)):
            if shape.cells is None or not self._needs_values(place, attribute):
                stats.attribute(attribute).add_unseen(count)
                continue
            column = shape.cells[index :: len(keys)]
            if attribute[0] == "{" and names.expanded(attribute) == _NIL:
                nil = column
            elif attribute[0] == "{" and names.expanded(attribute) == _TYPE:
                column = list(map(self._names.type_name, column))
                stats.xsi_types.update(filter(_TYPE_NAME.fullmatch, set(column)))
            self._columns[place, attribute] += column

        stripped = map(str.strip, filter(None, shape.texts), repeat(BLANK))
        values = list(filter(None, stripped))
        stats.with_text += len(values)
        if siblings.counts:
            return
        nilled = sum(
            flag.strip() in ("true", "1") and not (text or "").strip(BLANK)
            for flag, text in zip(nil, shape.texts, strict=False)
        )
        stats.nilled += nilled
        if len(values) < count:
            stats.padded += count - shape.texts.count(None) - len(values)
        if self._free_text:
            stats.text.add_unseen(count - nilled)
        else:
            self._columns[place, None] += values + [""] * (count - len(values) - nilled)

    def _needs_values(self, place: Place, attribute: str) -> bool:
        if self._free_text is None:
            return True
        values = self.places[place].attributes.get(attribute)
        return (values is None or values.complete) and not self._free_text(place, attribute)
