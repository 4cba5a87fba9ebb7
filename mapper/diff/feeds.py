"""Takes the products out of two versions of a feed, and pairs them whatever their order."""

from collections import defaultdict
from collections.abc import Callable, Container, Hashable, Iterator, Sequence
from functools import cache
from itertools import islice
from typing import NamedTuple

from dtd.reading.parser import Element
from mapper.convert.products import learn_feed
from mapper.diff.inputs import DiffInput
from mapper.diff.words import HIDDEN, Lines, text_words
from mapper.diff.xml_words import XmlWords
from mapper.matching.matcher import suggest_mapping
from mapper.products.mapping import Part
from mapper.products.records import records_in
from mapper.products.rows import RowValues, record_rows

_LABEL_VALUES = 3
_MAX_LABEL = 200


class FeedItem(NamedTuple):
    """One product's record."""

    kind: int
    id: str
    """The shop's id for it, or failing that its address or title."""
    title: str
    has_id: bool
    lines: tuple[str, ...]
    group: str
    """The label of the enclosing element, such as its category."""


_Items = list[FeedItem]


def record_kinds(versions: Sequence[DiffInput]) -> Sequence[Part]:
    """The kinds of product record, as the matcher finds them in the larger version that has any.

    Shown both at once, it would take the repeated titles for a sign that these are no products.
    """
    for version in sorted(versions, key=lambda each: (len(each.data), each.data), reverse=True):
        documents = [version.document]
        if parts := suggest_mapping(learn_feed(documents)[0], documents).parts:
            return parts
    return ()


def split_feed(root: Element, words: XmlWords, parts: Sequence[Part]) -> tuple[Lines, _Items]:
    """The lines around the products, and the products."""
    records = list(records_in(root, [part.record for part in parts])) if parts else []
    elements = {record.element for record in records}

    @cache
    def group(parent: Element | None) -> str:
        return "" if parent is None else _label(parent, elements) or group(parent.getparent())

    items = []
    for record in records:
        kind, element = record.pattern, record.element
        if lines := tuple(words.lines(element)):
            part = parts[kind]
            values = record_rows(element, None, part.lists)[0].values
            own_id, key, title = (_value(values, part, field) for field in ("id", "key", "title"))
            name, label = own_id or key or title, group(element.getparent())
            items.append(FeedItem(kind, name, title, bool(own_id), lines, label))
    return words.lines(root, elements), items


def _label(group: Element, records: Container[Element]) -> str:
    """What tells an element from others of its name: its attributes and its first few values."""
    leaves = (child for child in group.iterchildren("*") if not len(child) and child not in records)
    values = [value for _, value in sorted(group.items())]
    values += (element.text or "" for element in (group, *islice(leaves, _LABEL_VALUES)))
    return " ".join(" ".join(values).split())[:_MAX_LABEL]


def _value(values: RowValues, part: Part, field: str) -> str:
    """The record's own value if it has one, or else the least of its variants'."""
    paths = [rule.path for rule in part.fields.get(field, ()) if rule.path in values]
    own = [path for path in paths if not path.startswith(f"{part.variants}/")]
    found = values[own[0]][0] if own else min(values[paths[0]]) if paths else ""
    return " ".join(found.split())


def _key_without_name(item: FeedItem) -> Hashable:
    """A product with no id that only got another address or title is still the same one."""
    if item.has_id:
        return item.kind, item.id
    name = text_words(item.id)[1:]
    return tuple(line for line in item.lines if name not in line)


_PAIRING_KEYS: tuple[Callable[[FeedItem], Hashable], ...] = (
    lambda item: (item.lines, item.group),
    lambda item: item.lines,
    lambda item: (item.kind, item.id, item.title),  # Some feeds give an id to several products.
    lambda item: (item.kind, item.id),
    _key_without_name,
)


def _with_group(item: FeedItem) -> FeedItem:
    """The group becomes the hidden part of its start tag, so that a move is a change."""
    tag, tab, rest = item.lines[0].partition("\t")
    first = f"{tag.partition(HIDDEN)[0]}{HIDDEN}{item.group}{tab}{rest}"
    return item._replace(lines=(first, *item.lines[1:]))


def pair_items(old: _Items, new: _Items) -> Iterator[tuple[FeedItem | None, FeedItem | None]]:
    """Each product's two versions. A removed one has no new version, an added one no old."""
    # Where neither label is in both versions, the group was renamed or carries a time or a count.
    stable = {item.group for item in old} & {item.group for item in new}
    for key_of in _PAIRING_KEYS:
        groups: dict[Hashable, tuple[_Items, _Items]] = defaultdict(lambda: ([], []))
        for side, items in enumerate((old, new)):
            for item in items:
                groups[key_of(item)][side].append(item)
        old, new = [], []
        for before, after in groups.values():
            for a, b in zip(sorted(before), sorted(after), strict=False):
                has_moved = a.group != b.group and (a.group in stable or b.group in stable)
                yield (_with_group(a), _with_group(b)) if has_moved else (a, b)
            old += sorted(before)[len(after) :]
            new += sorted(after)[len(before) :]
    yield from ((item, None) for item in old)
    yield from ((None, item) for item in new)
