"""What a page has around its lists: headings, pagers, notices and running text."""

import re
from bisect import bisect_left
from functools import cached_property
from itertools import islice

from mapper.html.page import Page
from mapper.shops.listings.tiles import Outline
from mapper.shops.visible.page_text import TextBox
from mapper.shops.words import has_phrase, phrases
from mapper.values.text import fold

_CONTROL_NAMES = ("pagin", "pager", "sort", "toolbar", "result-count", "page-numbers")
_CART_NAMES = ("cart", "basket", "checkout", "warenkorb", "panier")
_BYLINE = 'meta[property="article:published_time"], [rel="author"], [class*="byline"]'
_COUNT = re.compile(r"[\d()]|\bitems?\b")
_ZERO = re.compile(r"(?:^|[ (])0 [^\W\d]{4}")
_MAX_CONTROLS = 200
_MAX_NOTICE_LINES = 6
_MIN_PROSE_LENGTH = 160


class Landmarks:
    """Facts about a whole page, each worked out when a list first needs it."""

    def __init__(self, page: Page, outline: Outline) -> None:
        self.page, self.outline, self.text = page, outline, outline.page
        self._headings = [b for b in self.text.boxes if "heading" in b.roles and b.length > 1]
        self._heading_starts = [box.start for box in self._headings]
        h1s = (
            b for b in self._headings if b.tag == "h1" and not (b.aside and b.aside.tag == "nav")
        )
        self.heading = min(h1s, key=lambda b: bool(b.hidden or b.aside), default=None)

    def last_heading(self, start: int, end: int) -> TextBox | None:
        """The last heading that is wholly within a span."""
        index = bisect_left(self._heading_starts, end) - 1
        heading = self._headings[index] if index >= 0 else None
        return heading if heading and heading.start >= start and heading.end <= end else None

    @cached_property
    def name(self) -> str:
        h1 = self.heading
        return self.text.excerpt(h1.start, h1.end)[:200] if h1 else self.page.title

    @cached_property
    def is_visitors_list(self) -> bool:
        """Whether the page is named as a cart, an order or a wish list."""
        for name in (self.name, re.split(r" [-–|:] ", self.page.title)[0]):
            words = _COUNT.sub("", fold(name)).strip()
            found = phrases("own_list", "listings").search(words)
            # "Your checkout" is one, and "Bar cart" a category.
            if found and len(words) - len(found[0]) < (6 if len(found[0]) > 4 else 1):
                return True
        return False

    def found_nothing_before(self, position: int) -> bool:
        """Whether the page says that it has no results, and then starts a list of something else.

        Many themes hold such a notice for a script to show. No heading comes after theirs.
        """
        h1 = self.heading
        if h1 and h1.end <= position and _says_no_results(self.name):
            return True
        caption = self.last_heading(position - 150, position)
        if not h1 or not caption or caption.start <= h1.start:
            return False
        lines = re.compile("[^\n]+").finditer(self.text.text, h1.end, caption.end)
        return any(
            _says_no_results(line[0][:200]) and not self.text.box_at(line.start()).hidden
            for line in islice(lines, _MAX_NOTICE_LINES)
        )

    def has_control(self, start: int, end: int) -> bool:
        """Whether a pager, a sort control or a count of results starts in a span."""
        return bisect_left(self.controls, start) < bisect_left(self.controls, end)

    @cached_property
    def controls(self) -> list[int]:
        selector = ",".join(f'[class*="{w}" i],[id*="{w}" i]' for w in _CONTROL_NAMES)
        marked = {node.mem_id for node in self.page.tree.css(selector)}
        boxes = (b for b in self.text.boxes if 1 < b.length < 600 and b.node.mem_id in marked)
        kinds = ((box, self.outline.kinds(box)) for box in boxes)
        starts = (box.start for box, each in kinds if "results" in each and "carousel" not in each)
        return list(islice(starts, _MAX_CONTROLS)) if marked else []

    @cached_property
    def has_cart_link(self) -> bool:
        selector = ",".join(f'a[href*="{name}" i]' for name in _CART_NAMES)
        return self.page.tree.css_first(selector) is not None

    @cached_property
    def has_byline(self) -> bool:
        return self.page.tree.css_first(_BYLINE) is not None

    @cached_property
    def prose(self) -> list[tuple[int, int]]:
        """The start and length of each shown paragraph."""
        lines = ((a, b - a) for a, b in self.text.lines() if b - a >= _MIN_PROSE_LENGTH)
        shown = ((at, size, self.text.box_at(at)) for at, size in lines)
        return [(at, size) for at, size, box in shown if not box.hidden and not box.aside]


def _says_no_results(text: str) -> bool:
    if has_phrase(text, "no_match", "notices") or has_phrase(text, "nothing", "listings"):
        return True
    is_zero = _ZERO.search(text) and has_phrase(text, "results", "listings")
    is_missing = has_phrase(text, "missing", "notices") and has_phrase(text, "subjects", "notices")
    return bool(is_zero) or is_missing
