"""The parts of a document that differ between two versions: figures, phrases and whole blocks."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from selectolax.lexbor import LexborHTMLParser, LexborNode

from dtd.reading.documents import Document
from dtd.reading.parser import Element, XmlReader
from mapper.diff.html_words import CODE_TAGS
from mapper.diff.ignore_rules import NO_RULES, RuleFilter, Rules
from mapper.diff.inputs import DiffInput, read_inputs
from mapper.diff.node_pairs import Pair, differing_pairs, texts_in
from mapper.diff.text_edits import text_edits
from mapper.diff.xml_words import mirror, shown_name
from mapper.html.page import read_page
from mapper.values.data_files import load_data

_ADVERTS, _BANNERS = (
    frozenset(load_data("mapper.diff", "noise")["adverts"][key].split())
    for key in ("names", "banners")
)
_MAX_ADVERT_LABEL = 40


class VersionTree:
    """One version as a tree. XML is mirrored into one, and each line of plain text is a node."""

    def __init__(self, version: DiffInput, rules: Rules) -> None:
        self.form = version.form
        self._filter = RuleFilter(rules, version.document)
        self._originals: dict[int, Element] = {}
        self.tree = (
            read_page(version.document).tree if self.form == "html" else LexborHTMLParser("")
        )
        if self.form == "xml":
            self._originals = mirror(XmlReader(version.document).whole(), self.tree)
        elif self.form == "text" and self.tree.body:
            for line in version.text().splitlines():
                paragraph = self.tree.create_node("p")
                paragraph.insert_child(line)
                self.tree.body.insert_child(paragraph, move=True)
        if self.form != "text":
            self._filter.select(self.tree)

    def name(self, element: LexborNode) -> str:
        """As the document writes it."""
        original = self._originals.get(element.mem_id)
        return element.tag or "" if original is None else shown_name(original)

    def children(self, element: LexborNode) -> list[LexborNode]:
        """Without what the rules ignore, and without blank texts."""
        found, node = [], element.first_child
        while node is not None:
            if node.mem_id not in self._filter.elements and (
                node.is_element_node or self.text(node).strip()
            ):
                found.append(node)
            node = node.next
        return found

    def text(self, node: LexborNode) -> str:
        """A text or comment as the next ignore rule would see it."""
        if node.is_comment_node:
            return self._filter.apply(" ".join((node.comment_content or "").split()))
        owner = node.parent.mem_id if node.parent is not None else None
        return self._filter.apply(" ".join((node.text_content or "").split()), owner)

    def attributes(self, element: LexborNode) -> dict[str, str]:
        ignored = self._filter.attributes.get(element.mem_id, ())
        return {
            name: self._filter.apply(" ".join((value or "").split()))
            for name, value in element.attributes.items()
            if name.rpartition(":")[2].lower() not in ignored
        }

    def shown_texts(self, top: LexborNode) -> Iterator[tuple[int, str]]:
        """The texts in an element that are neither ignored nor code, each with its `mem_id`."""
        stack = [top]
        while stack:
            node = stack.pop()
            if node.is_text_node:
                yield node.mem_id, self.text(node)
            elif node.is_element_node and (self.form == "xml" or node.tag not in CODE_TAGS):
                stack += reversed(self.children(node))


class PartSide(NamedTuple):
    """Where a part is in one version."""

    version: VersionTree
    node: LexborNode | None
    """A text, comment or element. None if this version lacks it."""
    value: str = ""
    span: slice = slice(0, 0)
    """The characters of the value that differ."""

    @property
    def text(self) -> str:
        return self.value[self.span]

    @property
    def element(self) -> LexborNode | None:
        return self.node if self.node is None or self.node.is_element_node else self.node.parent


@dataclass(frozen=True)
class ChangedPart:
    """An edit within a text, an attribute's value, or a whole element."""

    old: PartSide
    new: PartSide
    attribute: str | None = None

    @property
    def present(self) -> PartSide:
        """The new side, unless the part is gone."""
        return self.old if self.new.node is None else self.new

    @cached_property
    def element(self) -> LexborNode:
        element = self.present.element
        assert element is not None
        return element

    @property
    def is_xml(self) -> bool:
        return self.present.version.form == "xml"

    @property
    def is_comment(self) -> bool:
        return self.present.node is not None and self.present.node.is_comment_node

    @property
    def is_block(self) -> bool:
        node = self.present.node
        return not self.attribute and node is not None and node.is_element_node

    @property
    def is_text(self) -> bool:
        """Whether a reader sees it. All of XML is data."""
        is_code = self.attribute or self.is_comment or self.element.tag in CODE_TAGS
        return self.is_xml or (not is_code and bool(self.old.text or self.new.text))


def changed_parts(old: Document, new: Document, rules: Rules = NO_RULES) -> Iterator[ChangedPart]:
    """In reading order. What only moved is no part. Raises DocumentError as `compare` does."""
    before, after = (VersionTree(version, rules) for version in read_inputs(old, new))
    stack: list[Pair] = [(before.tree.root, after.tree.root)]
    while stack:
        a, b = stack.pop()
        if not any(node is not None and node.is_element_node for node in (a, b)):
            yield from _text_parts(before, a, after, b)
        elif a is None or b is None or (after.form == "html" and _is_advert(a, b)):
            yield ChangedPart(_block(before, a), _block(after, b))
        else:
            yield from _attribute_parts(before, a, after, b)
            pairs = differing_pairs(before.children(a), after.children(b), xml=after.form == "xml")
            stack += reversed(pairs)


def _text_parts(
    before: VersionTree, a: LexborNode | None, after: VersionTree, b: LexborNode | None
) -> Iterator[ChangedPart]:
    old, new = "" if a is None else before.text(a), "" if b is None else after.text(b)
    for edit in text_edits(old, new) if old.split() != new.split() else ():
        if old[edit.old].strip() or new[edit.new].strip():
            yield ChangedPart(PartSide(before, a, old, edit.old), PartSide(after, b, new, edit.new))


def _attribute_parts(
    before: VersionTree, a: LexborNode, after: VersionTree, b: LexborNode
) -> Iterator[ChangedPart]:
    old, new = before.attributes(a), after.attributes(b)
    for name in old | new:
        was, now = old.get(name), new.get(name)
        if name == "class" and sorted((was or "").split()) == sorted((now or "").split()):
            continue
        if was != now:
            yield ChangedPart(_whole(before, a, was or ""), _whole(after, b, now or ""), name)


def _whole(version: VersionTree, node: LexborNode, value: str) -> PartSide:
    return PartSide(version, node, value, slice(0, len(value)))


def _block(version: VersionTree, node: LexborNode | None) -> PartSide:
    if node is None:
        return PartSide(version, None)
    separator = " · " if version.form == "xml" else " "
    return _whole(version, node, separator.join(text for _, text in version.shown_texts(node)))


def _is_advert(old: LexborNode, new: LexborNode) -> bool:
    """Whether an element is named as an advert, or is a link that has become another one."""
    given = new.attributes
    names = set(re.findall("[a-z]+", f"{given.get('id')} {given.get('class')}".lower()))
    if not names & _ADVERTS:
        may_be = new.tag == "a" or names & _BANNERS
        if not may_be or _addresses(old) == _addresses(new) or old.text() == new.text():
            return False
    kept = " ".join(set(texts_in(old)) & set(texts_in(new)))
    return len(kept) <= _MAX_ADVERT_LABEL and not re.search(r"\d", kept)


def _addresses(element: LexborNode) -> list[str | None]:
    nodes = element, *element.css("a, img")
    return [node.attributes.get("href") or node.attributes.get("src") for node in nodes]
