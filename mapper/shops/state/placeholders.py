"""Detects a page whose frame is there, but whose products or price wait for a script."""

import re

from mapper.html.elements import attribute
from mapper.html.javascript_shells import MOUNT_POINTS, has_scripts, is_shell, states_an_offer
from mapper.html.page import Page, once_per_page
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
_CONTAINERS = frozenset(
    ("div", "section", "article", "ul", "ol", "table", "tbody", "td", "p", "span", "b", "strong")
)
_SLOT_ATTRIBUTE = re.compile(
    r"data-(?:p?id|sku|src|url|api|endpoint|component|bind|.*(?:product|price|categor|item).*)"
    r"|hx-get|v-(?:for|text|html)|x-(?:text|html)|ng-(?:repeat|bind)"
)
_DECORATION = re.compile(
    r"(?i)icon|clear|spacer|divider|separator|cookie|consent|chat|cart|toast|\b(?:ads?|map|year)\b"
)
_QUOTED_NAME = re.compile(r"""["'`][#.]?([\w-]{1,60})(?=["'` ])""")
_INLINE_SCRIPTS = "script:not([src]):not([type*=json i])"
_CARTS = ", ".join(
    f"a[href*={word} i], [class*={word} i], [id*={word} i]"
    for word in ("cart", "basket", "checkout", "warenkorb", "panier", "carrito", "koszyk", "kosik")
)
_SHOP_WORDS = re.compile(r"(?i)product(?!ion)|price|sku|catalog|data-p?id")
_MAX_GLUE_LENGTH = 3000
"""A longer script is a library, whose words say nothing about the page."""
_MAX_BARE_LINKS = 3
_MAX_BOXES = 5000
_MAX_SCRIPT_LENGTH = 100_000


@once_per_page
def is_unfinished(page: Page) -> bool:
    """Whether the page is a shell, or shows no price and has an empty slot for its content."""
    return lacks_content(page, None)


def lacks_content(page: Page, shown: tuple[PageText, list[ShownAmount]] | None) -> bool:
    """Like `is_unfinished`, with the page's text and amounts if they have been read."""
    if is_shell(page):
        return True
    if not has_scripts(page) or states_an_offer(page):
        return False
    if shown is None and _has_filled_prices(page):
        return False
    slots = {
        node.mem_id: limit
        for selector, limit in sorted(_MAX_OWN_LENGTH.items(), key=lambda pair: pair[1])
        for node in page.tree.css(selector)
        if node.tag not in _SLOT_TAGS and not attribute(node, "content")
    }
    if not slots:
        return False
    text = shown[0] if shown else _text(page)
    own = _own_length(text)
    if not any(
        own <= slots.get(box.node.mem_id, -1) and _is_own(box) and _is_empty(box, text)
        for box in text.boxes
    ):
        return False
    amounts = shown[1] if shown else find_amounts(text, page.language)
    return not any(_is_price(amount, text) for amount in amounts)


def doubtful_slots(page: Page) -> frozenset[str]:
    """The names of the empty elements that a script may fill, on a shop's page with no price.

    This is weaker evidence than `is_unfinished` takes: only rendering the page can tell.
    """
    if not has_scripts(page) or states_an_offer(page) or _has_filled_prices(page):
        return frozenset()
    text = _text(page)
    own = [box for box in text.boxes[:_MAX_BOXES] if _is_own(box)]
    is_bare = _own_length(text) <= _MAX_OWN_LENGTH[_OTHER_SLOTS]
    is_bare &= sum(box.tag == "a" for box in own) <= _MAX_BARE_LINKS
    scripts = [script.text()[:_MAX_SCRIPT_LENGTH] for script in page.tree.css(_INLINE_SCRIPTS)]
    quoted = {name for script in scripts for name in _QUOTED_NAME.findall(script)}
    slots = frozenset(
        name
        for box in own
        if (box.tag in _CONTAINERS or "-" in box.tag)
        and (name := _slot_name(box, quoted, is_bare))
        and _is_empty(box, text)
    )
    about = " ".join([*slots, *(each for each in scripts if len(each) <= _MAX_GLUE_LENGTH)])
    if not (slots and (is_bare or page.tree.css_first(_CARTS) or _SHOP_WORDS.search(about))):
        return frozenset()
    if any(_is_price(each, text) for each in find_amounts(text, page.language)):
        return frozenset()
    return slots


def _slot_name(box: TextBox, quoted: set[str], is_bare: bool) -> str | None:
    """What a script would find the element by. On a bare page, any id or class will do."""
    names = f"{attribute(box.node, 'id')} {attribute(box.node, 'class')}".split()
    found = [
        *([box.tag] if "-" in box.tag else []),
        *filter(_SLOT_ATTRIBUTE.fullmatch, box.node.attributes),
        *(name for name in names if is_bare or name in quoted),
    ]
    if not found or _DECORATION.search(" ".join([box.tag, *names])):
        return None
    return re.sub(r"\d+", "", found[0]) or box.tag


@once_per_page
def _has_filled_prices(page: Page) -> bool:
    prices = (node.text()[:99] for node in page.tree.css(_PRICE_SLOTS)[:20])
    return sum(bool(re.search("[1-9]", text)) for text in prices) > 2


@once_per_page
def _text(page: Page) -> PageText:
    return PageText(page)


def _own_length(text: PageText) -> int:
    lines = ((start, end) for start, end in text.lines() if end > start)
    return sum(end - start for start, end in lines if _is_own(text.box_at(start)))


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
