"""XML as lines of words, one line for each element. Its tags and each attribute are words."""

import re
from collections.abc import Container, Iterator
from functools import lru_cache

from lxml import etree
from selectolax.lexbor import LexborHTMLParser, LexborNode

from dtd import limits, names
from dtd.reading.parser import Element, depth_error
from dtd.xml_names import from_xml_name
from mapper.diff import words
from mapper.diff.html_words import comment_words
from mapper.diff.ignore_rules import RuleFilter
from mapper.values.data_files import load_data

_ADDRESS, _OBJECT_ENDING, _OBJECT_NAME, _LINK_NAME = (
    re.compile(load_data("mapper.diff", "levels")["xml"][key], re.IGNORECASE)
    for key in ("address", "object_ending", "object_name", "link_name")
)


class XmlWords:
    """The words of a document's elements, without what the rules ignore."""

    def __init__(self, root: Element, rule_filter: RuleFilter) -> None:
        self._source = rule_filter.name
        self._filter = rule_filter.apply
        self._ignored: set[Element] = set()
        self._ignored_attributes: dict[Element, set[str]] = {}
        self._copy_ids: dict[Element | None, int] = {}
        if rule_filter.rules.select_elements:
            tree = LexborHTMLParser("")
            copies = mirror(root, tree)
            rule_filter.select(tree)
            self._copy_ids = {element: key for key, element in copies.items()}
            for key in rule_filter.elements & copies.keys():
                self._ignored.update(copies[key].iter())
            for key in rule_filter.attributes.keys() & copies.keys():
                self._ignored_attributes[copies[key]] = rule_filter.attributes[key]

    def lines(self, top: Element, without: Container[Element] = ()) -> words.Lines:
        """The lines of an element and all inside it, but for some that are compared apart."""
        out = words.LineWriter()
        # The open elements: their children still to come, the end tag, and the element.
        opened: list[tuple[Iterator[Element], str, Element]] = [(iter([top]), "", top)]
        while opened:
            for element in opened[-1][0]:
                if not isinstance(element.tag, str):
                    out.add(comment_words(self._filter(element.text or "")))
                elif element not in self._ignored and element not in without:
                    if len(opened) > limits.DEPTH:
                        raise depth_error(self._source, element.sourceline)
                    out.end_line()
                    end_tag = self._start(element, out)
                    if len(element):
                        opened.append((iter(element), end_tag, element))
                        break
                    out.add(end_tag)
                    out.end_line()
                self._tail(element, top, out)
            else:
                _, end_tag, element = opened.pop()
                out.add(end_tag)
                out.end_line()
                self._tail(element, top, out)
        return out.lines

    def _tail(self, element: Element, top: Element, out: words.LineWriter) -> None:
        if element is not top and (text := element.tail) and not text.isspace():
            out.add(words.text_words(self._filter(text, self._copy_ids.get(element.getparent()))))

    def _start(self, element: Element, out: words.LineWriter) -> str:
        """Write the start tag, the attributes and the first text, and return the end tag."""
        name, hidden = _name(str(element.tag))
        text = (element.text or "").strip()
        mark = _mark(name, text)
        content = text and words.text_words(self._filter(text, self._copy_ids.get(element)), mark)
        level = words.LEVEL_OF[mark] if content else 0
        out.add(f"{level}<{name}>{hidden}")
        if pairs := element.items():
            ignored = self._ignored_attributes.get(element, ())
            for (key, space), value in sorted((_name(key), value) for key, value in pairs):
                if key.lower() not in ignored:
                    key_level = words.LEVEL_OF[_mark(f"{name} {key}", value.strip())]
                    out.add(f"{key_level}{words.attribute(key, self._filter(value))}{space}")
        out.add(content)
        return f"{level}</{name}>"


@lru_cache(maxsize=4096)
def _name(tag: str) -> tuple[str, str]:
    """The local name as people write it, and the namespace as the hidden part of a word."""
    space = "".join(names.namespace(names.full_name(tag, None)).split())
    return " ".join(from_xml_name(names.local(tag)).split()) or "_", space and words.HIDDEN + space


def _mark(name: str, value: str) -> str:
    if not ("/" in value or "." in value or ":" in value) or len(value.split(None, 1)) > 1:
        return words.TEXT
    if _OBJECT_ENDING.fullmatch(value):
        return words.OBJECT
    if _ADDRESS.fullmatch(value) or _LINK_NAME.search(name):
        return words.OBJECT if _OBJECT_NAME.search(name) else words.LINK
    return words.TEXT


def shown_name(element: Element) -> str:
    return _name(str(element.tag))[0]


def mirror(root: Element, tree: LexborHTMLParser) -> dict[int, Element]:
    """Copy XML into an empty page, so that one selector engine serves both.

    Returns the elements by their copies' `mem_id`. The copies have local names.
    """
    assert tree.body
    parents: list[LexborNode] = [tree.body]
    copies = {}
    for event, element in etree.iterwalk(root, events=("start", "end"), tag="*"):
        if event == "end":
            parents.pop()
            _add_text(parents[-1], element.tail)
            continue
        copy = tree.create_node(_name(str(element.tag))[0])
        for key, value in element.items():
            copy.attrs[_name(key)[0]] = value
        parents[-1].insert_child(copy, move=True)
        parents.append(copy)
        _add_text(copy, element.text)
        copies[copy.mem_id] = element
    return copies


def _add_text(copy: LexborNode, text: str | None) -> None:
    if text and not text.isspace():
        copy.insert_child(text)
