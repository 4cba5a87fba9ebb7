"""Finds the parts of a page that belong to the heading which names its product."""

from bisect import bisect_left
from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

from mapper.html.elements import attribute
from mapper.shops.visible.amounts import ShownAmount
from mapper.shops.visible.headings import Heading
from mapper.shops.visible.page_text import PIECE, PageText, TextBox
from mapper.shops.words import has_phrase, phrases
from mapper.values.text import fold, fold_prose

_MAX_CARD_LENGTH = 700
_MAX_TEASER_LENGTH = 30
_CARD_DEPTH = 10
_LINES_BEFORE = 25
_LINES_AFTER = 150


def find_cards(page: PageText, amounts: list[ShownAmount]) -> dict[TextBox, int]:
    """The cards in lists of products, each with the number of cards like it."""
    similar: defaultdict[tuple[object, ...], set[TextBox]] = defaultdict(set)
    for amount in amounts:
        for box in amount.box.lineage(_CARD_DEPTH):
            if box.length > _MAX_CARD_LENGTH:
                break
            if box.contents:
                name = next(iter(attribute(box.node, "class").split()), "").rstrip("0123456789")
                container = box.parent.parent if box.parent and box.tag == "td" else box.parent
                similar[container, box.tag, name, frozenset(box.contents)].add(box)
    return {
        box: len(boxes)
        for boxes in similar.values()
        for box in boxes
        if len(boxes) >= _min_similar_cards(box.contents) and box.contents != {"img"}
    }


def _min_similar_cards(contents: set[str]) -> int:
    """How many similar elements make a list. The more one looks like a card, the fewer."""
    if {"img", "linked heading"} <= contents:
        return 1
    return 2 if "link" in contents and len(contents) > 1 else 3


@dataclass(frozen=True)
class ProductArea:
    """The part of a page that belongs to one heading."""

    page: PageText
    heading: Heading
    cards: dict[TextBox, int]
    reach: int = _LINES_AFTER
    """How many lines after the heading are near it."""

    def distance(self, position: int) -> int:
        """How many lines after the heading a position is. Before it, the number is negative."""
        return self.page.line_number(position) - self.page.line_number(self.heading.start)

    def is_own(self, box: TextBox, position: int, *, with_hidden: bool = False) -> bool:
        """Whether something is shown, and is not about another product or the shop."""
        if self.is_separate(box.hidden) and not with_hidden:
            return False
        if self.is_separate(box.aside) or position >= self._others_start:
            return False
        return not any(
            self.is_separate(each) for each in box.lineage(_CARD_DEPTH) if each in self.cards
        )

    def is_near(self, box: TextBox, position: int, *, with_hidden: bool = False) -> bool:
        is_in_range = -_LINES_BEFORE <= self.distance(position) <= self.reach
        return is_in_range and self.is_own(box, position, with_hidden=with_hidden)

    def is_separate(self, region: TextBox | None) -> bool:
        """Whether a region is given and does not contain the heading."""
        return region is not None and not region.covers(self.heading.start)

    def shown_text(self, start: int, end: int) -> str:
        """A short span of the text, folded, without its hidden pieces."""
        pieces = PIECE.finditer(self.page.text, start, end)
        shown = (p[0] for p in pieces if not self.is_separate(self.page.box_at(p.start()).hidden))
        return fold(" ".join("".join(shown).split()))

    def levels_apart(self, position: int) -> int:
        """How many levels above the heading the first element is that covers a position."""
        return bisect_left(self._ancestors, True, key=lambda box: box.covers(position))

    def is_under_other_heading(self, position: int) -> bool:
        """Whether a position is in a part of the page with a heading of its own, just above it."""
        at = bisect_left(self._later_headings, position, key=lambda box: box.end)
        other = self._later_headings[at - 1] if at else None
        if other is None or self.distance(position) - self.distance(other.start) > 4:
            return False
        part = next((box for box in other.lineage() if box.covers(position)), None)
        text = self.page.excerpt(other.start, other.end)
        return self.is_separate(part) and text not in self.heading.text

    @cached_property
    def _later_headings(self) -> list[TextBox]:
        later = (box for box in self.boxes_in_reach if box.start >= self.heading.end and box.length)
        headings = (box for box in later if "heading" in box.roles or self._heads_a_teaser(box))
        return [box for box in headings if not self.is_separate(box.hidden)]

    def _heads_a_teaser(self, box: TextBox) -> bool:
        if box.tag not in ("b", "strong", "th", "legend") or box.length > _MAX_TEASER_LENGTH:
            return False
        text = fold_prose(self.page.excerpt(box.start, box.end))
        return phrases("teasers", "page_kinds").fullmatch(text) is not None

    @cached_property
    def boxes_in_reach(self) -> list[TextBox]:
        """The elements that start in the lines around the heading, the product's own or not."""
        page, here = self.page, self.page.line_number(self.heading.start)
        end = page.line_start(here + self.reach + 1) + 1
        return page.boxes_from(page.line_start(here - _LINES_BEFORE), end)

    @cached_property
    def near_lines(self) -> list[tuple[int, int]]:
        here = self.page.line_number(self.heading.start)
        lines = islice(self.page.lines(), max(here - _LINES_BEFORE, 0), here + self.reach)
        return [line for line in lines if self.is_own(self.page.box_at(line[0]), line[0])]

    @cached_property
    def _ancestors(self) -> list[TextBox]:
        return list(self.heading.box.lineage(100))

    @cached_property
    def _others_start(self) -> int:
        """Where a heading such as "You may also like" ends the product's own part."""
        for box in self.page.boxes:
            if "heading" not in box.roles or box.start <= self.heading.end or box.length >= 80:
                continue
            is_shown = not (box.hidden or box.aside or box.margin)
            if is_shown and has_phrase(self.page.excerpt(box.start, box.end), "others"):
                return box.start
        return len(self.page.text)
