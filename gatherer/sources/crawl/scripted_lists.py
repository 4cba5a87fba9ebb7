"""Detects listings whose further products come only by script: by a button, or by scrolling."""

import re
from datetime import datetime

from selectolax.lexbor import LexborNode

from gatherer.fetch.browser import words
from gatherer.sources.crawl.links import page_links
from gatherer.sources.pagination import html_pagers
from mapper.html.elements import attribute, lineage
from mapper.html.javascript_shells import states_an_offer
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
_LOADERS = ", ".join(
    f"[{name}*={word} i]"
    for name in ("id", "class")
    for word in ("load", "spinner", "scroll", "more", "observer")
)
_OTHER_LOADERS = re.compile(r"(?i)overlay|search|lazy|image|upload|download|preload|scrollbar|top")
_MAX_LOADERS = 200
_MAX_LOADER_TEXT_LENGTH = 40
_WATCHES_SCROLLING = re.compile(r"""IntersectionObserver|onscroll|["']scroll["']""")
_FETCHES = re.compile(r"fetch\(|XMLHttpRequest|\$\.(?:get|post|ajax)|axios")
_MAX_LOADER_LENGTH = 5000
"""A longer script that both watches the scrolling and fetches need not do one for the other."""
_PART_OF_WHOLE = re.compile(r"(?<![\d.,])(\d{1,3}) ?(?:/|[^\W\d]{1,4}) ?(\d{1,6})(?![.,]?\d)")


def has_more_by_script(page: Page, now: datetime | None = None) -> bool:
    """Whether a page lists products, has no pager of links, and shows a sign of having more."""
    text = leading_text(page.tree.body, _MAX_TEXT_LENGTH)
    counts = {int(part) for part, whole in _PART_OF_WHOLE.findall(text) if int(part) < int(whole)}
    has_sign = _has_scroll_loader(page) or any(map(_leads_to_more, page.tree.css(_CONTROLS)))
    length = _unpaged_length(page, now) if has_sign or counts else 0
    return bool(length) and (has_sign or length in counts)


def doubtful_loaders(page: Page, now: datetime | None = None) -> frozenset[str]:
    """The names of what may load more of a list that has no pager, and the list's length.

    Lists that go on have the same length, so that short ones are a kind of their own.
    """
    if states_an_offer(page):  # Most likely a product's page, which need not be read to tell.
        return frozenset()
    names = {
        _names(node)
        for node in page.tree.css(_LOADERS)[:_MAX_LOADERS]
        if _is_bare(node) and not (_OTHER_LOADERS.search(_names(node)) or _is_beside_the_list(node))
    }
    length = _unpaged_length(page, now) if names else 0
    return frozenset({*names, str(length)} if length else ())


def _unpaged_length(page: Page, now: datetime | None) -> int:
    """How many products a listing with no pager of links has. 0 for any other page."""
    from gatherer.sources.crawl.outlines import page_outline

    address = page.url or page.name
    if html_pagers.has_page_number(address):
        return 0
    if html_pagers.next_page_link(list(page_links(page, address)), address):
        return 0
    outline = page_outline(page, now)
    return len(outline.products) if len(outline.products) > 1 and not outline.product else 0


def _leads_to_more(control: LexborNode) -> bool:
    label = link_label(control, ("aria-label",))
    if not (
        words.says_load_more(label, _names(control)) or html_pagers.says_next(label, arrows=False)
    ):
        return False
    return not _is_beside_the_list(control)


def _is_bare(node: LexborNode) -> bool:
    """Whether an element is a block outside any link, with no link and next to no text."""
    if node.tag not in ("div", "p", "li") or any(each.tag == "a" for each in lineage(node)):
        return False
    return not node.css_first("a[href]") and len(node.text().strip()) <= _MAX_LOADER_TEXT_LENGTH


def _is_beside_the_list(control: LexborNode) -> bool:
    return any(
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
