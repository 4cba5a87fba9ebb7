"""A shop page as lines of text, with the element and its roles at each position."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice

from selectolax.lexbor import LexborNode

from mapper.html.elements import FORM_VALUE_TAGS, INLINE_TAGS, UNRENDERED_TAGS, lineage
from mapper.html.page import Page
from mapper.html.roles import element_roles
from mapper.html.text import walk
from mapper.html.visibility import is_hidden
from mapper.shops.visible.form_values import chosen_amount, field_value

BOUNDARY = "\x1f"
"""Separates the texts of two elements in one line. To `\\s` and `split` it is white space."""
PIECE = re.compile(f"[^{BOUNDARY}]+")
"""The text of one element, within a line."""

_SKIPPED_TAGS = UNRENDERED_TAGS | FORM_VALUE_TAGS
_SAME_LINE_TAGS = INLINE_TAGS - {"input"}  # The label of a button is a line of its own.
_BUTTON_TYPES = ("submit", "button", "image")
_NOT_A_PAGE_LINK = re.compile(r"(?i)^(?:#|javascript:)|\.(?:jpe?g|png|webp|gif)(?:\?|$)")
_PLAIN_MARKS = str.maketrans("٫٬￥＄￡￦，．￠", ".,¥$£₩,.¢", "\u200b\u200e\u200f\ufeff")
_ENCODED_TWICE = re.compile("[Â-Ã][\x80-\xbf]|â[\x80-\x84€‚„]")
_MAX_EVENTS = 200_000
_ROLE_DEPTH = 4
"""A role applies to a text only within this many elements of it."""


@dataclass(eq=False, slots=True)
class TextBox:
    """An element, and the span of the page's text that it covers."""

    node: LexborNode
    tag: str
    parent: "TextBox | None"
    roles: frozenset[str]
    start: int
    end: int = 0
    hidden: "TextBox | None" = None
    """The nearest hidden element or overlay in its lineage. Likewise for the next two roles."""
    aside: "TextBox | None" = None
    margin: "TextBox | None" = None
    contents: set[str] = field(default_factory=set)
    """Which of `link`, `img`, `heading` and `linked heading` the element contains."""

    @property
    def length(self) -> int:
        return self.end - self.start

    def lineage(self, steps: int = _ROLE_DEPTH) -> Iterator["TextBox"]:
        box: TextBox | None = self
        while box and steps:
            yield box
            box, steps = box.parent, steps - 1

    def has_role(self, role: str, steps: int = _ROLE_DEPTH) -> bool:
        return any(role in box.roles for box in self.lineage(steps))

    def is_within(self, *tags: str) -> bool:
        return any(box.tag in tags for box in self.lineage())

    def covers(self, position: int) -> bool:
        return self.start <= position < self.end


class PageText:
    """The text of a page's body. Blocks and cells start a line, and a button's label is text."""

    def __init__(self, page: Page) -> None:
        self.boxes: list[TextBox] = []
        self._starts: list[int] = []
        self._owners: list[TextBox] = []
        self._parts = ["\n"]
        self._length = 1
        self._gap = ""
        if page.tree.body:
            self._read(page.tree.body)
        self.text = "".join(self._parts) + "\n"
        self._breaks = [found.start() for found in re.finditer("\n", self.text)]

    def box_at(self, position: int) -> TextBox:
        return self._owners[max(bisect_right(self._starts, position) - 1, 0)]

    def boxes_from(self, start: int, end: int) -> list[TextBox]:
        """The elements that start in a span."""
        low, high = (bisect_left(self.boxes, at, key=lambda box: box.start) for at in (start, end))
        return self.boxes[low:high]

    def box_around(self, node: LexborNode) -> TextBox | None:
        """The box of an element or, for one that has none, such as an option, of its ancestor."""
        return next(filter(None, (self._by_node.get(each.mem_id) for each in lineage(node))), None)

    @cached_property
    def _by_node(self) -> dict[int, TextBox]:
        return {box.node.mem_id: box for box in self.boxes}

    def line_number(self, position: int) -> int:
        return bisect_right(self._breaks, position)

    def line_at(self, position: int) -> tuple[int, int]:
        return self.line(min(max(self.line_number(position), 1), len(self._breaks) - 1))

    def line(self, number: int) -> tuple[int, int]:
        return self._breaks[number - 1] + 1, self._breaks[number]

    def line_start(self, number: int) -> int:
        """Where a line's break is, for any number: lines beyond the text are empty."""
        return 0 if number < 1 else self._breaks[min(number, len(self._breaks)) - 1]

    def lines(self) -> Iterator[tuple[int, int]]:
        return zip((at + 1 for at in self._breaks), self._breaks[1:], strict=False)

    def excerpt(self, start: int, end: int) -> str:
        return " ".join(self.text[start:end].replace(BOUNDARY, "").split())

    def _read(self, body: LexborNode) -> None:
        box = TextBox(body, "body", None, frozenset(), 0)
        # A hidden element is read and marked: it may wrap the whole product, or be a closed tab.
        for event, tag, node in islice(walk(body, _SKIPPED_TAGS, skip=None), _MAX_EVENTS):
            if event == "text":
                if (text := node.text_content or "").isspace():
                    self._gap = self._gap or " "
                else:
                    self._write(text, box)
            elif event == "start":
                box = self._open(node, tag, box)
            elif event == "end" and box.parent:
                self._close(box)
                box = box.parent
            elif tag == "select" and (amount := chosen_amount(node)):
                self._write_choice(node, amount, box)
        for unfinished in box.lineage(_MAX_EVENTS):
            self._close(unfinished)

    def _open(self, node: LexborNode, tag: str, parent: TextBox) -> TextBox:
        attributes = node.attributes
        roles = element_roles(tag, attributes)
        box = TextBox(node, tag, parent, roles, self._length)
        is_closed = "overlay" in roles or (attributes and is_hidden(attributes))
        box.hidden = box if is_closed else parent.hidden
        box.aside = box if "aside" in roles else parent.aside
        box.margin = box if "margin" in roles else parent.margin
        self.boxes.append(box)
        if tag == "input" and (value := field_value(node)):
            box.hidden = box if attributes.get("type") == "hidden" else box.hidden
            self._write(value, box)
        elif tag not in _SAME_LINE_TAGS:
            self._gap = "\n"
        if tag == "a" and not _NOT_A_PAGE_LINK.search(attributes.get("href") or "#"):
            box.contents.add("link")
        elif tag == "img" or "heading" in roles:
            box.contents.add("img" if tag == "img" else "heading")
        elif tag == "input" and (attributes.get("type") or "").lower() in _BUTTON_TYPES:
            self._write(attributes.get("alt") or attributes.get("value") or "", box)
        return box

    def _write_choice(self, select: LexborNode, amount: str, parent: TextBox) -> None:
        """Add a drop-down's price as hidden text, which counts only if no other is shown."""
        box = self._open(select, "select", parent)
        box.hidden = box.hidden or box
        self._gap = "\n"
        self._write(amount, box)
        self._close(box)
        self._gap = "\n"

    def _close(self, box: TextBox) -> None:
        box.end = self._length
        if box.contents and box.parent:
            if {"link", "heading"} <= box.contents and (box.tag == "a" or "heading" in box.roles):
                box.contents.add("linked heading")
            box.parent.contents |= box.contents
        if box.tag not in _SAME_LINE_TAGS:
            self._gap = "\n"

    def _write(self, text: str, box: TextBox) -> None:
        words = " ".join(
            (text if text.isascii() else _repaired(text).translate(_PLAIN_MARKS)).split()
        )
        if text[:1].isspace():
            self._gap = self._gap or " "
        if not words:
            return
        is_new_element = not self._owners or self._owners[-1] is not box
        gap = self._gap + (BOUNDARY if is_new_element and self._gap != "\n" else "")
        gap = gap if self._owners else ""
        self._starts.append(self._length + len(gap))
        self._owners.append(box)
        self._parts += [gap, words]
        self._length += len(gap) + len(words)
        self._gap = " " if text[-1].isspace() else ""


def _repaired(text: str) -> str:
    """Text with `€` for `â‚¬`, where UTF-8 was once read as Latin-1 and saved that way."""
    for encoding in ("latin-1", "cp1252") if _ENCODED_TWICE.search(text) else ():
        with suppress(UnicodeError):
            return text.encode(encoding).decode()
    return text
