"""Decides which product in a page's markup is the page's own, and its title."""

import re
from dataclasses import dataclass
from datetime import datetime

from mapper.html.links import is_home_url, preferred_url, url_key
from mapper.html.page import Page
from mapper.shops.product import PageProduct
from mapper.shops.structured.items import MarkupItem
from mapper.shops.structured.products import ProductItems, find_products, product_rows
from mapper.shops.visible.page_text import BOUNDARY, TextBox
from mapper.shops.visible.shown_product import ShownProduct
from mapper.shops.words import MAX_NAME_LENGTH, bigrams, has_phrase, name_similarity
from mapper.values.text import fold

_SEPARATOR = re.compile(r"\s[-–—:»>/•·]+\s|\s?[|｜]\s?|:\s| by ")
_MIN_DESCRIPTION_LENGTH = 90
"""So much more than the heading is a description that was joined to the name."""


@dataclass(frozen=True, eq=False)
class ProductCandidate:
    """One description of a product in the markup. A page may hold several of the same product."""

    items: ProductItems
    rows: list[PageProduct]
    """The product, or its variants."""
    other_count: int
    """How many other products the same syntax describes, not counting mentions."""

    @property
    def product(self) -> PageProduct:
        return self.rows[0]


def find_candidates(
    syntaxes: list[list[MarkupItem]], base: str | None, now: datetime | None
) -> tuple[list[ProductCandidate], list[MarkupItem]]:
    """The products among the items of each syntax, and the offers that belong to none."""
    candidates: list[ProductCandidate] = []
    loose_offers: list[MarkupItem] = []
    for items in syntaxes:
        products, offers = find_products(items)
        loose_offers += offers
        read = [(each, product_rows(each, base, now)) for each in products]
        titles = {rows[0].title for each, rows in read if not each.is_mention} - {None}
        candidates += [ProductCandidate(each, rows, max(len(titles) - 1, 0)) for each, rows in read]
    return candidates, loose_offers


def main_candidates(
    candidates: list[ProductCandidate],
    visible: ShownProduct | None,
    names: list[str],
    page_url: str | None,
) -> list[ProductCandidate]:
    """The descriptions of the page's own product, the fullest first. A listing has none."""
    boxes = {box.node.mem_id: box for box in visible.area.page.boxes} if visible else {}
    if visible and not visible.heading.names_the_page:
        visible = None
    known = [*names, visible.heading.text] if visible else names

    def score(candidate: ProductCandidate) -> float:
        node = candidate.items.item.node
        box = boxes.get(node.mem_id) if node else None
        similar = name_similarity(candidate.product.title, *known)
        points = 4 * similar * (similar >= 0.5) + _url_score(candidate, page_url)
        points += -3 if candidate.items.is_mention else 2.5 if not candidate.other_count else 0
        return points + (_position_score(box, visible) if box and visible else 0)

    scores = {candidate: score(candidate) for candidate in candidates}
    best = max(candidates, key=scores.__getitem__, default=None)
    if best is None or scores[best] < 2.5:
        return []
    same = [a for a in candidates if a is best or (scores[a] >= 2.5 and _are_same_product(a, best))]
    return sorted(same, key=lambda a: (a.product.price is None, -len(a.rows), -round(scores[a])))


def _url_score(candidate: ProductCandidate, page_url: str | None) -> float:
    url = candidate.product.url
    if not url or not page_url or is_home_url(url):
        return 0
    own, page = (url_key(each).partition("/")[2] for each in (url, page_url))
    if page in (own, own.partition("?")[0]):
        return 3
    # A page's one JSON-LD product often has another form of the page's address.
    return -1.5 if candidate.other_count or candidate.items.item.node else 0


def _position_score(box: TextBox, visible: ShownProduct) -> float:
    area = visible.area
    if box.covers(visible.heading.start):
        return 3
    is_card = {"link", "img"} <= box.contents and visible.heading.score >= 4
    is_separate = area.is_separate(box.aside) or any(each in area.cards for each in box.lineage())
    return -3 if is_separate else -1 if is_card else 0


def _are_same_product(one: ProductCandidate, other: ProductCandidate) -> bool:
    mine, theirs = one.product, other.product
    if not one.other_count and not other.other_count:
        is_alike = name_similarity(mine.title, theirs.title) > 0.5
        return is_alike or not mine.title or not theirs.title or mine.price == theirs.price
    if mine.sku and theirs.sku and len(one.rows) == len(other.rows) == 1:
        return mine.sku == theirs.sku
    if len({url_key(url).partition("?")[0] for url in (mine.url, theirs.url) if url}) > 1:
        return False
    return not mine.title or not theirs.title or bigrams(mine.title) == bigrams(theirs.title)


def page_titles(page: Page, opengraph: MarkupItem) -> list[str]:
    """The page's titles without the shop's name, and their parts that may name the product."""
    host = url_key(preferred_url(page)).partition("/")[0]
    shop = {bigrams(name) for name in (opengraph.text("site") or "", host, host.partition(".")[0])}
    found = []
    for title in (page.title, opengraph.text("name") or ""):
        parts = _SEPARATOR.split(title[:MAX_NAME_LENGTH])
        parts = [part for part in parts if part and bigrams(part) not in shop]
        found += [" ".join(parts), *parts[:1], max(parts, key=len, default="")]
    return list(dict.fromkeys(filter(None, found)))


def best_title(
    name: str | None, visible: ShownProduct | None, titles: list[str], site: str | None
) -> str | None:
    """The markup's name, or the heading if the name is padded or cut or the page title agrees."""
    if name and site:
        name = re.sub(rf"(?i)\s[-–—|:]\s{re.escape(site)}$", "", name)
    if not visible or not name:
        return name or (visible.heading.text if visible else None)
    heading = visible.heading
    own, shown = bigrams(name), bigrams(heading.text)
    if own == shown or not heading.is_sure:
        return name
    if _is_padded(name, visible, titles) and name_similarity(name, heading.text) > 0.5:
        return heading.text
    if shown <= own and len(name) > len(heading.text) + _MIN_DESCRIPTION_LENGTH:
        return heading.text if heading.features["same_as_title"] else name
    if shown <= own or _stands_alone(name, visible):
        return name
    is_for_search_engines = bool(heading.features["h1"]) and own in map(bigrams, titles[:1])
    is_titled = name_similarity(heading.text, *titles) > 0.7
    return heading.text if is_titled or is_for_search_engines else name


def _is_padded(name: str, visible: ShownProduct, titles: list[str]) -> bool:
    heading = visible.heading
    rest = fold(name).replace(fold(heading.text), "")
    is_the_pages_title = _SEPARATOR.match(rest) and bigrams(name) in map(bigrams, titles[:1])
    return bool(
        "|" in rest
        or is_the_pages_title
        or has_phrase(rest, "sales_talk")
        or name.endswith(("...", "…"))
        or (heading.has_screen_reader_prefix and name.endswith(heading.text))
    )


def _stands_alone(name: str, visible: ShownProduct) -> bool:
    """Whether the name is an element of its own, in the heading or just after it."""
    page_text, heading = visible.area.page, visible.heading
    nearby = page_text.text[heading.start : heading.end + 2 * len(name)]
    return bigrams(name) in map(bigrams, re.split(f"[\n{BOUNDARY}]", nearby))
