"""Finds the pages that list only further categories. A tile that leads to one is no product."""

from collections.abc import Mapping, Set

from mapper.html.links import absolute_url
from mapper.html.page import Page
from mapper.shops.site.addresses import link_key
from mapper.shops.visible.page_text import PageText
from mapper.shops.visible.stock_phrases import state_in
from mapper.shops.words import phrases
from mapper.values.text import fold_prose, hash64

_MAX_LINKS = 100
_MAX_TEXT_LENGTH = 5000


def onward_links(page: Page, text: PageText) -> frozenset[int]:
    """Digests of the links after the heading, unless a cart button or stock shows a product."""
    own = [box for box in text.boxes if not (box.hidden or box.aside or box.margin)]
    start = next((box.end for box in own if box.tag == "h1"), None)
    if start is None:
        return frozenset()
    anchors = [box for box in own if box.tag == "a" and box.start >= start]
    if not 1 < len(anchors) <= _MAX_LINKS:
        return frozenset()
    words = fold_prose(text.text[start : min(anchors[-1].end, start + _MAX_TEXT_LENGTH)])
    if state_in(words) or phrases("buy").search(words):
        return frozenset()
    links = (absolute_url(box.node.attrs.get("href"), page.base) for box in anchors)
    return frozenset(hash64(link_key(link, page.name)) for link in links if link)


def category_pages(links: Mapping[int, Set[int]], listings: Set[int]) -> set[int]:
    """The pages whose onward links are several, and mostly lead to listings or to such pages."""
    found: set[int] = set()
    for _ in range(2):  # A department, whose categories have categories.
        targets = found | listings
        found |= {
            page
            for page, onward in links.items()
            if len(onward & targets) >= max(2, len(onward) * 2 / 3)
        }
    return found
