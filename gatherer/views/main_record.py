"""The extractor `auto`: an XML document's main record, whose children and attributes are fields."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from lxml import etree

from dtd.reading.parsing import Element
from gatherer.views.records import Record

_DEEPEST = 6
_RECORD_NAMES = {"item", "entry", "record", "row", "product", "offer", "result"}
_XSI = "{http://www.w3.org/2001/XMLSchema-instance}"


@dataclass
class _Group:
    """All the elements at one path."""

    path: str
    elements: list[Element]

    @cached_property
    def below(self) -> list["_Group"]:
        found = defaultdict(list)
        for element in self.elements:
            for child in _children(element):
                found[_name(child.tag)].append(child)
        return [_Group(f"{self.path}{name}/", elements) for name, elements in found.items()]

    @cached_property
    def fields(self) -> set[str]:
        """The names that could hold a single text."""
        attributes = {name for element in self.elements for name in _attributes(element)}
        leaves = {group.name for group in self.below if not group.below}
        return {name.casefold() for name in attributes | leaves}

    @property
    def name(self) -> str:
        return self.path.split("/")[-2]

    @cached_property
    def size(self) -> int:
        return sum(len(each.attrib) + 1 for element in self.elements for each in element.iter())

    def walk(self, depth: int = _DEEPEST) -> Iterator["_Group"]:
        yield self
        for group in self.below if depth else ():
            yield from group.walk(depth - 1)


def main_path(root: Element, wanted: set[str], *, expect_one: bool) -> str:
    """Where the main record is, as `films/film/`. It is empty if the document does not tell.

    The fields that the plan names decide first, and then the document's shape.
    """
    top = _Group(f"{_name(root.tag)}/", [root])
    names = {name.casefold() for name in wanted}
    groups = [group for group in top.walk() if group.fields]
    most = max((len(names & group.fields) for group in groups), default=0)
    shaped = _by_shape(top, expect_one=expect_one)
    if not most:
        return shaped.path if shaped.below or shaped is not top or expect_one else ""
    fitting = [group for group in groups if len(names & group.fields) == most]
    if any(group is shaped for group in fitting):
        return shaped.path
    return min(
        fitting, key=lambda g: (not expect_one and len(g.elements) < 2, g.path.count("/"))
    ).path


def _by_shape(group: _Group, *, expect_one: bool) -> _Group:
    """Go down through wrappers, and past a header to the list that it heads."""
    while len(group.elements) == 1:
        inner = [each for each in group.below if each.below or _has_only_attributes(each)]
        if not inner:
            break
        largest = max(inner, key=lambda each: each.size)
        texts = [each for each in group.below if all(each is not other for other in inner)]
        listed = largest.below[0] if len(largest.below) == 1 and largest.below[0].fields else None
        items = listed if listed and len(largest.elements) == 1 else largest
        holder = items.path.split("/")[-3]
        named = items.name.lower() in _RECORD_NAMES or _is_plural(holder, items.name)
        heads_list = items is largest and named
        outweighs = len(items.elements) > 2 and items.size > 8 * len(texts) and not expect_one
        if texts and not (heads_list or outweighs):
            break
        if not texts and _attributes(group.elements[0]) and expect_one and not heads_list:
            break
        group = largest
    return group


def _has_only_attributes(group: _Group) -> bool:
    return bool(group.fields) and not any(_text(element) for element in group.elements)


def _is_plural(holder: str, name: str) -> bool:
    return bool(
        re.fullmatch(rf"{re.escape(name.lower().rstrip('y'))}(?:i?e?s|[-_]?list)", holder.lower())
    )


def records_at(root: Element, path: str) -> list[Record]:
    """The records at a path that `main_path` gave."""
    elements = [root] if path else []
    for name in path.split("/")[1:-1]:
        elements = [c for e in elements for c in _children(e) if _name(c.tag) == name]
    return [record for element in elements if any((record := _record(element)).values())]


def _record(element: Element) -> Record:
    record: Record = dict(_attributes(element))
    by_name = defaultdict(list)
    for child in _children(element):
        by_name[_name(child.tag)].append(child)
    for name, children in by_name.items():
        if name in record:
            record[f"@{name}"] = record.pop(name)
        only = children[0]
        if len(children) > 1:
            record[name] = list(map(_value, children))
        elif (text := _text(only)) and not _children(only):
            # Its attributes go beside it, so that it can still be joined on.
            record[name] = text
            record |= {f"{name}_{key}": value for key, value in _attributes(only).items()}
        else:
            record[name] = _value(only)
    if text := _text(element):
        record.setdefault("text", text)
    return record


def _value(element: Element) -> Any:
    """Text; a list, for what only wraps children of one name; or else a tuple."""
    children, text = _children(element), _text(element)
    if _attributes(element):
        return _record(element)
    if text or not children:
        return text
    if len({child.tag for child in children}) == 1:
        return list(map(_value, children))
    return _record(element)


def _text(element: Element) -> str | None:
    """All the text of an element that has some of its own."""
    if any((piece or "").strip() for piece in (element.text, *(child.tail for child in element))):
        return "".join(element.itertext()).strip()
    return None


def _children(element: Element) -> list[Element]:
    return list(element.iterchildren(etree.Element))


def _attributes(element: Element) -> dict[str, str | None]:
    pairs = element.items()
    return {_name(key): value.strip() or None for key, value in pairs if not key.startswith(_XSI)}


def _name(tag: object) -> str:
    return str(tag).rpartition("}")[2].rpartition(":")[2]
