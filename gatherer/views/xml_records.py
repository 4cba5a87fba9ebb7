"""Finds the main record of an XML document, and turns its elements into a view's records."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from lxml import etree

from dtd.reading.parser import Element
from dtd.xml_names import from_xml_name
from gatherer.views.records import Record, value_of
from mapper.values.text import fold

_XSI = "{http://www.w3.org/2001/XMLSchema-instance}"
_MAX_DEPTH = 6
_RECORD_NAMES = {"item", "entry", "record", "row", "product", "offer", "result"}


def record_of(element: Element) -> Record:
    """An element's record. Names lose their prefix, unless two would then be the same."""
    record: Record = dict(attributes_of(element))
    by_tag = defaultdict(list)
    for child in children_of(element):
        by_tag[child.tag].append(child)
    names = [name_of(tag) for tag in by_tag]
    for name, children in zip(names, by_tag.values(), strict=True):
        only = children[0]
        if only.prefix and names.count(name) > 1:
            name = f"{only.prefix}:{name}"
        if name in record:
            record[f"@{name}"] = record.pop(name)
        if len(children) > 1:
            record[name] = list(map(_value, children))
        elif (text := text_of(only)) and not children_of(only):
            # Its attributes go beside it, so that it can still be joined on.
            record[name] = text
            record |= {f"{name}_{key}": value for key, value in attributes_of(only).items()}
        else:
            record[name] = _value(only)
    if text := text_of(element):
        record.setdefault("text", text)
    return record


def with_source_names(value: Any) -> Any:
    """A converted document's record or value, with its own column names and keys."""
    if isinstance(value, dict):
        return {from_xml_name(name): with_source_names(each) for name, each in value.items()}
    return list(map(with_source_names, value)) if isinstance(value, list) else value


def _value(element: Element) -> Any:
    """An element's text; a list, if it only wraps repeats of one child; or else a record."""
    children, text = children_of(element), text_of(element)
    if attributes_of(element):
        return record_of(element)
    if text or not children:
        return text
    plural = name_of(element.tag).startswith(name_of(children[0].tag).rstrip("y"))
    if len({child.tag for child in children}) == 1 and (plural or children[1:]):
        return list(map(_value, children))
    return record_of(element)


def text_of(element: Element) -> str | None:
    """All the text of an element that has some of its own."""
    if not any((piece or "").strip() for piece in (element.text, *(c.tail for c in element))):
        return None
    return _all_text(element).strip()


def _all_text(element: Element) -> str:
    parts = [element.text or ""]
    for child in element:
        inner = _all_text(child) if isinstance(child.tag, str) else ""
        parts += [" " if name_of(child.tag) == "br" else inner, child.tail or ""]
    return "".join(parts)


def children_of(element: Element) -> list[Element]:
    return list(element.iterchildren(etree.Element))


def attributes_of(element: Element) -> dict[str, str | None]:
    """The attributes by local name, without those of XML Schema instances."""
    pairs = ((key, value.strip()) for key, value in element.items() if not key.startswith(_XSI))
    return {name_of(key): value or None for key, value in pairs}


def name_of(tag: object) -> str:
    return str(tag).rpartition("}")[2].rpartition(":")[2]


@dataclass(eq=False)
class _PathGroup:
    """All the elements at one path."""

    name: str
    elements: list[Element]
    parent: "_PathGroup | None" = None

    @cached_property
    def children(self) -> list["_PathGroup"]:
        found = defaultdict(list)
        for element in self.elements:
            for child in children_of(element):
                found[name_of(child.tag)].append(child)
        return [_PathGroup(name, elements, self) for name, elements in found.items()]

    @cached_property
    def fields(self) -> set[str]:
        """The names that could hold a single text."""
        attributes = {name for element in self.elements for name in attributes_of(element)}
        leaves = {group.name for group in self.children if not group.children}
        return {name.casefold() for name in attributes | leaves}

    @cached_property
    def is_text(self) -> bool:
        """Whether its elements are values, and not records or what holds them."""
        listed = self.is_named_item and len(self.elements) > 1
        plain = not self.fields or (any(map(text_of, self.elements)) and not listed)
        return not self.children and plain

    @property
    def is_named_item(self) -> bool:
        """Whether it is an `item`, or the `film` of `films`."""
        stem = re.escape(self.name.lower().rstrip("y"))
        holder = self.parent.name.lower() if self.parent else ""
        plural = re.fullmatch(rf"{stem}(?:i?e?s|y?[-_]?list)", holder)
        return self.name.lower() in _RECORD_NAMES or bool(plural)

    @property
    def depth(self) -> int:
        return self.parent.depth + 1 if self.parent else 0

    @cached_property
    def size(self) -> int:
        return sum(len(each.attrib) + 1 for element in self.elements for each in element.iter())

    def walk(self) -> Iterator["_PathGroup"]:
        yield self
        for group in self.children if self.depth < _MAX_DEPTH else ():
            yield from group.walk()


def listed_records(root: Element, wanted: set[str]) -> list[Record]:
    """The records of a list, which may have just one.

    The fields that the plan names decide first, and then the document's shape.
    """
    top, names = _PathGroup(name_of(root.tag), [root]), {name.casefold() for name in wanted}
    groups = [group for group in top.walk() if group.fields and not group.is_text]
    best = max((len(names & group.fields) for group in groups), default=0)
    candidates = [group for group in groups if len(names & group.fields) == best]
    main = _by_shape(top, expect_one=False)
    if best and main not in candidates:
        main = min(candidates, key=lambda group: (len(group.elements) < 2, group.depth))
    if main is top and not best and _is_empty_list(top):
        return []
    return _records(
        root, [main, *(each for each in candidates if _is_same_list(each, main, named=best > 0))]
    )


def records_for_key(root: Element, key: Mapping[str, str]) -> list[Record]:
    """The records for one key: the elements that contain the key, or else the main group."""
    top = _PathGroup(name_of(root.tag), [root])
    names = {name.casefold() for name in key}
    with_key = [
        group
        for group in top.walk()
        if names <= group.fields and any(_has_key(record_of(each), key) for each in group.elements)
    ]

    def is_echo(group: _PathGroup) -> bool:
        return not any(
            each.is_text and each.name.casefold() not in names for each in group.children
        )

    main = min(with_key, key=lambda group: (is_echo(group), group.depth), default=None)
    return _records(root, [main or _by_shape(top, expect_one=True)])


def _has_key(record: Record, key: Mapping[str, str]) -> bool:
    return all(fold(str(value_of(record, name))) == fold(value) for name, value in key.items())


def _by_shape(group: _PathGroup, *, expect_one: bool) -> _PathGroup:
    """The main group by structure alone: below any wrappers, and past any header."""
    while len(group.elements) == 1 and (
        inner := [each for each in group.children if not each.is_text]
    ):
        largest = max(inner, key=lambda each: (each.is_named_item, each.size))
        texts = len(group.children) - len(inner)
        wraps = len(group.children) == 1 and not (expect_one and attributes_of(group.elements[0]))
        if not (wraps or largest.is_named_item or (not expect_one and _is_list(largest, texts))):
            break
        group = largest
    return group


def _is_list(group: _PathGroup, texts_beside: int) -> bool:
    """Whether a group is, or wraps, records that outweigh the texts beside it."""
    if len(group.elements) > 1 or not texts_beside:
        return True
    inner = [each for each in group.children if not each.is_text]
    return len(inner) == 1 and len(inner[0].elements) > 2 and inner[0].size > 8 * texts_beside


def _is_same_list(other: _PathGroup, main: _PathGroup, *, named: bool) -> bool:
    """Whether a group is the same record in another section, or a sibling with named fields."""
    if other is main or other.depth != main.depth or not main.parent:
        return False
    if other.name == main.name:
        return True
    beside = other.parent is main.parent and not any(each.is_text for each in main.parent.children)
    return named and beside and (len(other.elements) > 1 or not main.is_named_item)


def _is_empty_list(top: _PathGroup) -> bool:
    """Whether a root is an empty list, such as `<films><count>0</count></films>`."""
    texts = [text_of(element) for group in top.children for element in group.elements]
    return all(group.is_text for group in top.children) and ("0" in texts[:2] or not any(texts))


def _records(root: Element, groups: list[_PathGroup]) -> list[Record]:
    elements = groups[0].elements
    if groups[1:]:
        chosen = {element for group in groups for element in group.elements}
        elements = [element for element in root.iter() if element in chosen]
    return [record for element in elements if any((record := record_of(element)).values())]
