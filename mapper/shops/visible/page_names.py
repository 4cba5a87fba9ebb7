"""Tells what a page's title names: the shop, or a product whose name the text leaves out."""

import re

from mapper.html.elements import attribute
from mapper.shops.visible.page_text import PageText
from mapper.shops.words import bigrams, has_phrase, phrases
from mapper.values.text import fold

_COPYRIGHT = re.compile(r"(?:©|[Cc]opyright)(?:[\s\d©,.–-]|by\b){1,20}+([^\n]{1,60})")
_TELLING_WORD = re.compile(r"[^\W_]{4,}")


def shop_names(page: PageText, titles: list[str], offer: range) -> list[str]:
    """Folded texts that start with the shop's name. `offer` has the lines above the one price."""
    owners = _COPYRIGHT.findall(page.text)[:5]
    return [fold(name) for name in (*owners, _masthead(page, titles, offer)) if name]


def _masthead(page: PageText, titles: list[str], offer: range) -> str | None:
    """An h1 that is the whole title, where a link to the cart and the offer's heading follow it."""
    h1 = next((box for box in page.boxes if box.tag == "h1"), None) if offer and titles else None
    if h1 is None or bigrams(name := page.excerpt(h1.start, h1.end)) != bigrams(titles[0]):
        return None
    has_cart_link = False
    for box in page.boxes_from(h1.end, page.line(offer[-1])[0]):
        if box.tag == "a" and phrases("cart_links").search(attribute(box.node, "href").lower()):
            has_cart_link |= not has_phrase(page.excerpt(box.start, box.end), "buy")
        elif has_cart_link and box.tag in ("h2", "h3") and page.line_number(box.end - 1) in offer:
            return name
    return None


def name_in_title(page: PageText, titles: list[str], offer: range) -> str | None:
    """The title, or the part of it, whose words the offer's text and pictures repeat most."""
    start, end = page.line_start(offer[0]), page.line(offer[-1])[1]
    images = (box.node for box in page.boxes_from(start, end) if box.tag == "img")
    files = (f"{attribute(n, 'src').rpartition('/')[2]} {attribute(n, 'alt')}" for n in images)
    shown = set(_TELLING_WORD.findall(fold(" ".join((page.text[start:end], *files)))))

    def share(title: str) -> float:
        words = _TELLING_WORD.findall(fold(title))
        return sum(word in shown for word in words) / max(len(words), 1)

    return max(filter(share, titles), key=share, default=None)
