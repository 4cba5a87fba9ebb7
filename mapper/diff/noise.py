"""Finds the values in a document that look like clocks, counters, tokens and cache busters."""

import re
from collections.abc import Container, Iterator
from dataclasses import dataclass
from functools import cache
from itertools import islice, pairwise
from typing import NamedTuple

from lxml.etree import Comment
from selectolax.lexbor import LexborHTMLParser, LexborNode

from dtd.reading.parser import XmlReader
from mapper.diff.html_words import CODE_TAGS, SAME_LINE_TAGS, first_node
from mapper.diff.ignore_rules import RuleFilter, Rules
from mapper.diff.inputs import DiffInput
from mapper.diff.xml_words import mirror
from mapper.html.elements import lineage
from mapper.html.page import read_page
from mapper.html.visibility import is_hidden
from mapper.values.data_files import load_data

_NAME_ATTRIBUTES = ("id", "name", "property", "itemprop", "http-equiv", "class")
_MAX_LABEL = 40
_MAX_ANCESTORS = 8
_NAME = re.compile(r"[^\W\d][\w-]*")

_NEAR = 30
_SAMPLE_LENGTH = 64
"""A long token is judged by its first characters."""
_MAX_PARTS = 5_000
"""Of one kind in one value."""
_NOTHING = "(?!)"


class TextValue(NamedTuple):
    """A text, a comment or an attribute's value, as patterns see it."""

    value: str
    element: LexborNode | None
    attribute: str | None
    is_visible: bool
    before: str = ""
    after: str = ""
    """The texts on either side, within its block."""

    @property
    def owner(self) -> int | None:
        """The `mem_id` of the element whose own text it is."""
        return self.element.mem_id if self.element is not None and not self.attribute else None

    def ancestors(self) -> Iterator[LexborNode]:
        return islice(lineage(self.element), _MAX_ANCESTORS)

    def nearest(self, tags: Container[str | None]) -> int | None:
        """The `mem_id` of the nearest such element."""
        return next((node.mem_id for node in self.ancestors() if node.tag in tags), None)

    def parent_class(self) -> str:
        """The class of its element's parent, which may say that it is part of a price."""
        parent = self.element.parent if self.element is not None and self.is_visible else None
        return parent.attributes.get("class") or "" if parent and parent.is_element_node else ""

    def names(self) -> str:
        """The tag, attribute, id, class and other names that the markup gives it."""
        if self.element is None:
            return ""
        given = self.element.attributes
        own = (given.get(key) for key in _NAME_ATTRIBUTES if key != self.attribute)
        return " ".join(filter(None, (self.element.tag, self.attribute, *own)))

    def selectors(self) -> Iterator[str]:
        """Selectors that match its element, the most stable first."""
        if self.element is not None and (own := list(selector_steps(self.element))):
            yield from own
            if self.element.parent is not None:
                yield from (f"{step} > {own[-1]}" for step in selector_steps(self.element.parent))


def selector_steps(element: LexborNode) -> Iterator[str]:
    """Selectors for an element by each of its names, and last by its tag alone."""
    if not _NAME.fullmatch(tag := element.tag or ""):
        return
    for key in _NAME_ATTRIBUTES:
        value = element.attributes.get(key) or ""
        if key == "class":
            yield from (f"{tag}.{name}" for name in value.split() if _NAME.fullmatch(name))
        elif key == "id" and _NAME.fullmatch(value):
            yield f"#{value}"
        elif re.fullmatch(r"[\w:.$\[\]-]{1,60}", value):
            yield f'{tag}[{key}="{value}"]'
    yield tag


def text_values(version: DiffInput, rules: Rules) -> tuple[LexborHTMLParser, list[TextValue]]:
    rule_filter = RuleFilter(rules, version.document)
    tree = read_page(version.document).tree if version.form == "html" else LexborHTMLParser("")
    values: list[TextValue] = []
    if version.form == "xml":
        root = XmlReader(version.document).whole()
        mirror(root, tree)
        values += (TextValue(node.text or "", None, None, False) for node in root.iter(Comment))
    rule_filter.select(tree)
    values += _walk(tree, rule_filter)
    if version.form == "text":
        values = [TextValue(line, None, None, True) for line in version.text().splitlines()]
    tidy = (v._replace(value=" ".join(rule_filter.apply(v.value, v.owner).split())) for v in values)
    values = [v for v in tidy if v.value]
    return tree, _with_neighbours(values) if version.form == "html" else values


def _with_neighbours(values: list[TextValue]) -> list[TextValue]:
    """`Visitors: <b>12</b>` has its label in another text of the same paragraph."""
    seen = [number for number, source in enumerate(values) if source.is_visible]
    for a, b in pairwise(seen):
        if _block(values[a]) == _block(values[b]):
            values[a] = values[a]._replace(after=values[b].value[:_MAX_LABEL])
            values[b] = values[b]._replace(before=values[a].value[-_MAX_LABEL:])
    return values


def _block(source: TextValue) -> int | None:
    return next((n.mem_id for n in source.ancestors() if n.tag not in SAME_LINE_TAGS), None)


def _walk(tree: LexborHTMLParser, rule_filter: RuleFilter) -> Iterator[TextValue]:
    stack = [(first_node(tree), True)]
    while stack:
        node, is_visible = stack.pop()
        if node is None:
            continue
        stack.append((node.next, is_visible))
        if node.is_comment_node:
            yield TextValue(node.comment_content or "", None, None, False)
        elif node.is_text_node and (parent := node.parent) is not None:
            yield TextValue(node.text_content or "", parent, None, is_visible)
        elif node.is_element_node and node.mem_id not in rule_filter.elements:
            attributes = node.attributes
            for key, value in attributes.items():
                if key not in rule_filter.attributes.get(node.mem_id, ()):
                    yield TextValue(value or "", node, key, False)
            is_visible = is_visible and node.tag not in CODE_TAGS and not is_hidden(attributes)
            stack.append((node.first_child, is_visible))


@dataclass(frozen=True)
class NoiseKind:
    """One kind of noise. data/noise.toml explains the fields."""

    reason: str
    rule: str | None
    shape: re.Pattern[str]
    looks: re.Pattern[str]
    cues: re.Pattern[str]
    plain: re.Pattern[str]
    hidden: re.Pattern[str]
    never: re.Pattern[str]


class Noise(NamedTuple):
    """A part of a value that looks like noise."""

    source: TextValue
    kind: NoiseKind
    start: int
    end: int

    @property
    def text(self) -> str:
        return self.source.value[self.start : self.end]

    @property
    def before(self) -> str:
        return self.source.value[max(self.start - _NEAR, 0) : self.start]

    @property
    def after(self) -> str:
        return self.source.value[self.end : self.end + _NEAR]


@cache
def _kinds() -> list[NoiseKind]:
    known = load_data("mapper.diff", "noise")
    kinds = []
    for given in known["kinds"].values():
        shape = "|".join(given["shapes"])
        for name, part in known["parts"].items():
            shape = shape.replace(f"{{{name}}}", part)
        tests = (given.get(key, _NOTHING) for key in ("cues", "plain", "hidden", "never"))
        patterns = (re.compile(p, re.IGNORECASE) for p in (shape, given.get("looks", ""), *tests))
        kinds.append(NoiseKind(given["reason"], given.get("rule"), *patterns))
    return kinds


def clock_shape() -> str:
    """A pattern for dates and times."""
    names = list(load_data("mapper.diff", "noise")["kinds"])
    return _kinds()[names.index("clock")].shape.pattern


def noise_in(source: TextValue) -> Iterator[Noise]:
    taken = bytearray(len(source.value))
    for kind in _kinds():
        shaped = (found.span(found.lastindex or 0) for found in kind.shape.finditer(source.value))
        parts = (Noise(source, kind, *span) for span in shaped)
        likely = (part for part in parts if kind.looks.search(part.text[:_SAMPLE_LENGTH]))
        for noise in islice(likely, _MAX_PARTS):
            if not any(taken[noise.start : noise.end]):
                taken[noise.start : noise.end] = b"\1" * len(noise.text)
                if _has_evidence(noise):
                    yield noise


def _has_evidence(noise: Noise) -> bool:
    source, kind, text = noise.source, noise.kind, noise.text[:_SAMPLE_LENGTH]
    before = (source.before + " " + noise.before)[-_NEAR:]
    after = (noise.after + " " + source.after)[:_NEAR]
    # A word on the far side of another number is about that number.
    label = f"{re.split(r'[0-9]', before)[-1]} {re.split(r'[0-9,;.|]', after)[0]}"
    near = f"{source.names()} {label}"
    unaided = kind.plain.search(text) or (not source.is_visible and kind.hidden.search(text))
    if not (unaided or kind.cues.search(near)) or kind.never.search(near):
        return False
    content = load_data("mapper.diff", "noise")["content"]
    return not (
        re.search(content["names"], f"{near} {source.parent_class()}", re.IGNORECASE)
        or re.search(content["money_before"], before, re.IGNORECASE)
        or re.match(content["money_after"], after, re.IGNORECASE)
        or (source.is_visible and source.nearest(content["headlines"].split()) is not None)
    )
