"""Detects a page whose frame is there, but whose products or price wait for a script."""

import re

from mapper.html.elements import attribute
from mapper.html.javascript_shells import MOUNT_POINTS, has_scripts, is_shell, states_an_offer
from mapper.html.page import Page
from mapper.shops.visible.amounts import ShownAmount, find_amounts
from mapper.shops.visible.page_text import PageText, TextBox
from mapper.shops.words import phrases
from mapper.values.text import fold

_PRODUCT_SLOTS = (
    '[id*="product" i], [class*="product" i], [id*="catalog" i], [id*="listing" i], '
    '[class*="skeleton" i], [class*="shimmer" i], .animate-pulse, [aria-busy="true"]'
)
_PRICE_SLOTS = '[class*="price" i], [id*="price" i]'
_OTHER_SLOTS = (
    f'{MOUNT_POINTS}, main, [role="main"], #main, #content, #view, #page, #grid, .grid, #list, '
    '#items, #results, #shop, [class*="spinner" i], [class*="loading" i], [class*="loader" i]'
)
_SLOT_TAGS = frozenset(("a", "button", "i", "img", "input", "option", "select", "form", "svg"))
_TEMPLATE = re.compile(r"\{\{.*?\}\}|\$\{.*?\}|\b0[.,]00\b|\W")
_MAX_PRICE_LINE_LENGTH = 30
"""An amount in a line with more other text than this is part of a sentence."""
_MAX_OWN_LENGTH = {_PRODUCT_SLOTS: 1500, _PRICE_SLOTS: 5000, _OTHER_SLOTS: 300}
"""How much text, outside the frame, a page may have beside each kind of empty slot."""


def is_unfinished(page: Page, shown: tuple[PageText, list[ShownAmount]] | None = None) -> bool:
    """Whether the page is a shell, or shows no price and has an empty slot for its content."""
    if is_shell(page):
        return True
    if not has_scripts(page) or states_an_offer(page):
        return False
    if shown is None:
        prices = (node.text()[:99] for node in page.tree.css(_PRICE_SLOTS)[:20])
        if sum(bool(re.search("[1-9]", text)) for text in prices) > 2:
            return False
    slots = {
        node.mem_id: limit
        for selector, limit in sorted(_MAX_OWN_LENGTH.items(), key=lambda pair: pair[1])
        for node in page.tree.css(selector)
        if node.tag not in _SLOT_TAGS and not attribute(node, "content")
    }
    if not slots:
        return False
    text = shown[0] if shown else PageText(page)
    own = sum(end - start for start, end in text.lines() if _is_own(text.box_at(start)))
    if not any(
        own <= slots.get(box.node.mem_id, -1) and _is_own(box) and _is_empty(box, text)
        for box in text.boxes
    ):
        return False
    amounts = shown[1] if shown else find_amounts(text, page.language)
    return not any(_is_price(amount, text) for amount in amounts)


def _is_own(box: TextBox) -> bool:
    return not (box.hidden or box.aside or box.margin)


def _is_empty(box: TextBox, text: PageText) -> bool:
    if box.length > 80 or box.contents & {"img", "link"}:
        return False
    words = fold(text.excerpt(box.start, box.end))
    return len(_TEMPLATE.sub("", words)) < 2 or bool(phrases("loading", "state").search(words))


def _is_price(amount: ShownAmount, text: PageText) -> bool:
    start, end = text.line_at(amount.start)
    rest = end - start - (amount.end - amount.start)
    is_in_frame = amount.box.aside or amount.box.is_within("header")
    return (
        bool(amount.value)
        and not is_in_frame
        and (rest <= _MAX_PRICE_LINE_LENGTH or amount.box.has_role("price"))
        and not phrases("promotion", "state").search(fold(text.excerpt(start, end)))
    )
