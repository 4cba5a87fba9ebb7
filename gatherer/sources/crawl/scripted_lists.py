"""Detects listings whose further products come only by script: by a button, or by scrolling."""

import re

from selectolax.lexbor import LexborNode

from gatherer.fetch.browser import words
from gatherer.sources.crawl.links import page_links
from gatherer.sources.pagination import html_pagers
from mapper.html.elements import attribute, lineage
from mapper.html.links import link_label
from mapper.html.page import Page
from mapper.html.text import leading_text
from mapper.html.visibility import is_hidden_node

_MAX_TEXT_LENGTH = 100_000
_CONTROLS = (
    'button, [role=button], [onclick], input[type=button], a:not([href]), a[href=""], '
    'a[href^="#"], a[href^=javascript], div[class*=more i], span[class*=more i]'
)
_BESIDE_THE_LIST = re.compile(r"filter|facet|sidebar|carousel|slider|swiper|slick|menu|modal")
_SCROLL_MARKS = ", ".join(
    [
        f"[{name}*={word} i]"
        for name in ("id", "class")
        for word in ("infinite-scroll", "infinitescroll", "infinite_scroll", "endless", "sentinel")
    ]
    + ["[data-infinite-scroll]", "[data-next-page]", "[data-next-url]", "[hx-trigger*=revealed]"]
)
_WATCHES_SCROLLING = re.compile(r"""IntersectionObserver|onscroll|["']scroll["']""")
_FETCHES = re.compile(r"fetch\(|XMLHttpRequest|\$\.(?:get|post|ajax)|axios")
_MAX_LOADER_LENGTH = 5000
"""A longer script that both watches the scrolling and fetches need not do one for the other."""
_PART_OF_WHOLE = re.compile(r"(?<![\d.,])(\d{1,3}) ?(?:/|[^\W\d]{1,4}) ?(\d{1,6})(?![.,]?\d)")


def has_more_by_script(page: Page) -> bool:
    """Whether a page lists products, has no pager of links, and shows a sign of having more."""
    from mapper.shops.page_products import page_products

    text = leading_text(page.tree.body, _MAX_TEXT_LENGTH)
    counts = {int(part) for part, whole in _PART_OF_WHOLE.findall(text) if int(part) < int(whole)}
    has_sign = _has_scroll_loader(page) or any(map(_leads_to_more, page.tree.css(_CONTROLS)))
    address = page.url or page.name
    if not (has_sign or counts) or html_pagers.has_page_number(address):
        return False
    if html_pagers.next_page_link(list(page_links(page, address)), address):
        return False
    products = page_products(page)
    is_list = len(products) > 1 and not any(each.main for each in products)
    return is_list and (has_sign or len(products) in counts)


def _leads_to_more(control: LexborNode) -> bool:
    label = link_label(control, ("aria-label",))
    if not (
        words.says_load_more(label, _names(control)) or html_pagers.says_next(label, arrows=False)
    ):
        return False
    return not any(
        each.tag in ("aside", "header", "footer", "dialog")
        or not {"disabled", "aria-expanded"}.isdisjoint(each.attributes)
        or is_hidden_node(each)
        or _BESIDE_THE_LIST.search(_names(each).lower())
        for each in list(lineage(control))[:4]
        if each.tag not in ("body", "html", "main")
    )


def _has_scroll_loader(page: Page) -> bool:
    scripts = (script.text() for script in page.tree.css("script:not([src])"))
    return page.tree.css_first(_SCROLL_MARKS) is not None or any(
        len(text) <= _MAX_LOADER_LENGTH
        and _WATCHES_SCROLLING.search(text)
        and _FETCHES.search(text)
        for text in scripts
    )


def _names(node: LexborNode) -> str:
    return f"{attribute(node, 'id')} {attribute(node, 'class')}"
