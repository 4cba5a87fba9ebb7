"""Finds a page's one offer, which points to a name that has no heading and is not in the title."""

from bisect import bisect_right
from collections.abc import Container

from mapper.shops.visible.amounts import ShownAmount
from mapper.shops.visible.page_text import PageText, TextBox
from mapper.shops.words import has_phrase
from mapper.values.price_labels import has_label

_LINES_TO_BUTTON = 10
_LINES_TO_NAME = 12
_LABEL_LENGTH = 20
_MAX_BUTTON_LENGTH = 40
_MAX_AMOUNTS = 60


def lines_above_offer(
    page: PageText, amounts: list[ShownAmount], cards: Container[TextBox]
) -> range:
    """The numbers of the lines from the last link down to the price, if the page has one offer.

    An offer is an amount outside any list, with a word for price or a cart button.
    """
    own = [each for each in amounts if _is_loose(each.box, cards)][:_MAX_AMOUNTS]
    buttons = [page.line_number(box.start) for box in page.boxes if own and _is_button(page, box)]
    offers = [page.line_number(each.start) for each in own if _is_offered(page, each, buttons)]
    if not offers or offers[-1] - offers[0] > _LINES_TO_BUTTON:
        return range(0)
    first = price = offers[0]
    while first > max(price - _LINES_TO_NAME, 1) and not _is_navigation(page, first - 1):
        first -= 1
    return range(first, price + 1)


def _is_loose(box: TextBox, cards: Container[TextBox]) -> bool:
    return not (box.hidden or box.aside or any(each in cards for each in box.lineage(10)))


def _is_button(page: PageText, box: TextBox) -> bool:
    if box.tag not in ("button", "input") or box.length > _MAX_BUTTON_LENGTH or box.hidden:
        return False
    is_image = box.node.attrs.get("type") == "image"
    return is_image or "buy" in box.roles or has_phrase(page.excerpt(box.start, box.end), "buy")


def _is_offered(page: PageText, amount: ShownAmount, buttons: list[int]) -> bool:
    line = page.line_number(amount.start)
    at = bisect_right(buttons, line - 1)
    label = page.text[max(amount.start - _LABEL_LENGTH, 0) : amount.start]
    has_button = any(each - line <= _LINES_TO_BUTTON for each in buttons[at : at + 1])
    return has_button or has_label(label, "price")


def _is_navigation(page: PageText, line: int) -> bool:
    start, end = page.line(line)
    box = page.box_at(start)
    return bool(box.aside) or any(a.tag == "a" and a.end >= end for a in box.lineage())
