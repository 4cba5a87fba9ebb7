"""Finds records in a streamed document, and frees each one after use."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from itertools import islice
from typing import Any

from dtd import limits, names
from dtd.errors import DocumentError
from dtd.reading.parser import Element, XmlReader, depth_error

_CHUNKS_PER_COUNT = 16

local_name: Callable[[Any], str] = lru_cache(maxsize=4096)(names.local)
"""An element's or attribute's name without its namespace."""


@dataclass
class OuterNode:
    """An element outside the records, as read so far. It keeps the latest child of each name."""

    name: str
    parent: "OuterNode | None"
    text: str = ""
    children: "dict[str, OuterNode]" = field(default_factory=dict)
    """By name, with attributes as `@name`."""

    @cached_property
    def path(self) -> str:
        return f"{self.parent.path}/{self.name}" if self.parent else ""

    def add_child(self, name: str, element: Element) -> "OuterNode":
        outer = self.children[name] = OuterNode(name, self, (element.text or "").strip())
        for key, value in element.items():
            attribute = "@" + local_name(key)
            outer.children[attribute] = OuterNode(attribute, outer, value.strip())
        return outer

    def find(self, path: str) -> str:
        """The value at `../name` (counted from a record inside this element) or `/root/name`."""
        node: OuterNode | None = self
        steps = path.split("/")
        while not steps[0] and node and node.parent:
            node = node.parent
        for step in steps[1:]:
            if node:
                node = node.parent if step == ".." else node.children.get(step)
        return node.text if node else ""


@dataclass(slots=True)
class Record:
    """A complete element that a pattern matched. Valid only until the next record is read."""

    pattern: int
    element: Element
    outer: OuterNode


def stream_records(reading: XmlReader, patterns: Sequence[str]) -> Iterator[Record]:
    """Yield the outermost elements that match any pattern, in constant memory."""
    finder = _RecordFinder(patterns, reading.document.name)
    for root in reading:
        yield from finder.visit([root], 0, complete=reading.done)


def records_in(root: Element, patterns: Sequence[str]) -> Iterator[Record]:
    """Yield the records of a document that is already in memory, without changing it."""
    return _RecordFinder(patterns, "document").visit([root], 0, complete=True)


class RecordPatterns:
    """Paths such as `//channel/item | /feed/*`, which say which elements are records."""

    def __init__(self, patterns: Sequence[str]) -> None:
        self._patterns = [
            (number, *_compile_pattern(alternative))
            for number, pattern in enumerate(patterns)
            for alternative in pattern.split("|")
        ]

    @property
    def depend_on_content(self) -> bool:
        """Whether any excludes the elements that have some child."""
        return any(excluded for _, _, excluded in self._patterns)

    def match(self, path: str) -> tuple[int | None, str | None]:
        """The number of the pattern that a path matches, and the child name that it excludes."""
        found = ((n, excluded) for n, steps, excluded in self._patterns if steps.fullmatch(path))
        return next(found, (None, None))


class _RecordFinder:
    def __init__(self, patterns: Sequence[str], source: str) -> None:
        self._patterns = RecordPatterns(patterns)
        self._source = source
        self._ancestors = [OuterNode("", None)]
        self._matches: dict[str, dict[str, tuple[int | None, str | None]]] = {}
        self._open_record: Element | None = None
        """The latest record that did not end in the chunk where it began."""
        self._chunks = 0

    def visit(self, children: list[Element], level: int, *, complete: bool) -> Iterator[Record]:
        """Yield the records among siblings. Unless `complete`, the last is still being read."""
        parent = self._ancestors[level]
        matches = self._matches.setdefault(parent.path, {})
        last = children[-1] if children else None
        for child in children:
            tag = child.tag
            if not isinstance(tag, str):
                continue
            finished = complete or child is not last
            if tag not in matches:
                matches[tag] = self._patterns.match(f"{parent.path}/{local_name(tag)}")
            pattern, excluded = matches[tag]
            if excluded and self._is_a_group(child, excluded, level):
                pattern = None
            if pattern is not None:
                if not finished or child is self._open_record:
                    self._check_size(child, finished=finished)
                if finished:
                    yield Record(pattern, child, parent)
            elif len(child):
                yield from self._descend(child, level + 1, complete=finished)
            elif finished:
                parent.add_child(local_name(tag), child)

    def _descend(self, element: Element, level: int, *, complete: bool) -> Iterator[Record]:
        if level >= limits.DEPTH:
            raise depth_error(self._source, element.sourceline)
        if level == len(self._ancestors):
            parent = self._ancestors[-1]
            self._ancestors.append(parent.add_child(local_name(element.tag), element))
        yield from self.visit(element[:], level, complete=complete)
        if complete:
            self._ancestors.pop()
        else:
            del element[:-1]

    def _check_size(self, record: Element, *, finished: bool) -> None:
        """Refuse a record with too many elements. Counts every few chunks, and at its end."""
        self._chunks = self._chunks + 1 if record is self._open_record else 1
        self._open_record = record
        is_due = self._chunks > 2 and (finished or self._chunks % _CHUNKS_PER_COUNT == 0)
        if is_due and next(islice(record.iter(), limits.RECORD_ELEMENTS, None), None) is not None:
            cause = (
                f"the record <{local_name(record.tag)}> holds more than the limit of "
                f"{limits.RECORD_ELEMENTS:,} elements."
            )
            raise DocumentError(self._source, cause, record.sourceline)

    def _is_a_group(self, element: Element, member: str, level: int) -> bool:
        is_entered = level + 1 < len(self._ancestors)  # Its members may be freed by now.
        return is_entered or any(local_name(c.tag) == member for c in element.iterchildren("*"))


def _compile_pattern(alternative: str) -> tuple[re.Pattern[str], str | None]:
    path, _, excluded = alternative.strip().removesuffix(")]").partition("[not(")
    steps = re.escape(path.lstrip("/")).replace(r"\*", "[^/]+")
    return re.compile(f"{'.*' if path.startswith('//') else ''}/{steps}"), excluded or None
