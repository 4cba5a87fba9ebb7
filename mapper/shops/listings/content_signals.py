"""Signals of whether a section's entries are things that this page sells."""

import math
import re
from functools import cached_property

from mapper.html import links
from mapper.shops.listings.buttons import has_buy_button
from mapper.shops.listings.landmarks import Landmarks
from mapper.shops.listings.lists import tile_link
from mapper.shops.listings.prices import TilePrice
from mapper.shops.listings.sections import ListSection
from mapper.shops.listings.titles import TileText
from mapper.shops.visible.page_text import BOUNDARY, TextBox
from mapper.shops.words import has_phrase, phrases
from mapper.values.price_labels import label_pattern
from mapper.values.text import fold

_PROSE = re.compile(r"[^\n]{160,}")
_MONTH = "jan|feb|mar|apr|ma[iy]|jun|jul|aug|sep|o[ck]t|nov|de[cz]"
_DATE = re.compile(
    rf"\b(?:{_MONTH})[a-z]*\.? \d\d?\b|\b\d\d?\.? (?:{_MONTH})[a-z]*\b"
    r"|\b\d\d?[./]\d\d?[./]20\d\d\b|\b20\d\d-\d\d-\d\d\b|\b\d+ \w+ ago\b"
)
_TIME = re.compile(r"\b\d\d?:[0-5][05](?![\d:])|\b\d\d? ?[ap]m\b")
_DURATION_OR_GAIN = re.compile(r"(?m)^\d+ ?min(?:s|utes)?\b|\+\d+[.,]\d+ ?%")
_PRODUCT_LINK = re.compile(
    r"(?i)produ[ck]t|produit|produto|prodott|goods|/(?:p|dp|itm|item|shop)/|tovar"
)
_CATEGORY_LINK = re.compile(r"(?i)/(?:c|collections|[\w-]*[ck]ategor\w+)/[^/]+/?$|[?&]cat\w*=\w+$")
_HOST = re.compile(r"(?i)(?:https?:)?//([^/?#:]+)")


class ContentSignals:
    """Judges the sections of one page."""

    def __init__(self, landmarks: Landmarks, sections: list[ListSection]) -> None:
        self._landmarks, self._sections, self._text = landmarks, sections, landmarks.text

    def of(self, section: ListSection) -> dict[str, float]:
        share, prices, count = section.share, section.prices, len(section.titles)
        targets = [tile_link(title) for title in section.titles[:50]]
        distinct = set(targets) - {None}
        linked = min(1.5 * len(distinct) / len(targets), 1) * (len(distinct) > 1 or count == 1)
        pictured = share(lambda title: title.tile.has("img"))
        buyable = share(has_buy_button)
        goods = max(share(_is_of_goods), 0.75 * self._is_headed_as_goods(section))
        detailed = share(
            lambda t: prices[t].former or any("stock" in b.roles for b in t.tile.boxes)
        )
        length = sum(len(title.tile.text) for title in section.titles)
        # Words that speak against a shop count less in tiles that are made as a shop's are.
        doubt = 1 - max(buyable * (0.3 + 0.7 * pictured), 0.5 * goods)
        no_shop = 1 - max(buyable, goods)
        return {
            "entries link to pages of their own": linked,
            "entries have pictures": pictured,
            "entries have buy buttons": buyable,
            "entries state their stock or a former price": min(2 * detailed, 1),
            "classes, links or headings speak of products": goods,
            "prices stand alone": share(lambda t: _line_rest(t, prices[t]) < 30),
            "prices are marked as prices": share(
                lambda t: prices[t].now.amount.box.has_role("price")
            ),
            "the list is long": min(math.log2(count) / 4, 1),
            "the list is most of the page": min(2 * length / len(self._text.text), 1),
            "it has one entry": count == 1,
            "entries are only text": no_shop * (not linked and not pictured),
            "prices are in sentences": share(lambda t: _is_in_sentence(t, prices[t])),
            "prices are by the month or night": share(lambda t: _is_rate(t, prices[t])),
            "links lead to other sites": share(self._leads_away),
            "links lead to articles, jobs or events": no_shop
            * share(lambda t: _has_folder(tile_link(t), "not_goods_folders")),
            "entries are long texts": doubt * share(_is_long_text),
            "the page is an article": self._article_share(section) * (1 - 0.5 * buyable),
            "entries are jobs, events, plans or loans": doubt * share(_is_no_product),
            "the heading is of jobs, events, fees or plans": doubt
            * has_phrase(self._landmarks.name, "not_goods", "listings"),
            "entries are dated": no_shop * share(lambda t: _DATE.search(_rest(t))),
            "entries have a time of day": no_shop * share(lambda t: _TIME.search(_rest(t))),
            "entries are categories": share(lambda t: _is_category(t, prices[t])) > 0.6,
            "it is a cart or an order": self._is_cart(section, buyable),
        }

    def _is_headed_as_goods(self, section: ListSection) -> bool:
        first = section.titles[0].tile.parts[0]
        table = next((box for box in first.lineage(3) if box.tag == "table"), first)
        above = self._text.text[max(table.start, section.start - 200) : section.start]
        return has_phrase(f"{above} {self._landmarks.name}", "goods", "listings")

    def _is_cart(self, section: ListSection, buyable: float) -> bool:
        landmarks, end = self._landmarks, section.end
        if landmarks.is_visitors_list or (buyable < 0.5 < section.share(_is_removable)):
            return True
        has_total = has_phrase(self._text.text[end : end + 150], "totals", "listings")
        is_summed = has_total and bool(landmarks.outline.amounts_in(end, end + 150))
        return is_summed and not buyable and not landmarks.controls

    def _leads_away(self, title: TileText) -> bool:
        """Whether a tile has an affiliate's link, or one to a site that only tiles link to."""
        anchors = (title.tile.outline.attributes(b) for b in title.tile.boxes if b.tag == "a")
        if any("sponsored" in (each.get("rel") or "") for each in anchors):
            return True
        target = tile_link(title)
        return _site(target) not in self._own_sites or _has_folder(target, "affiliate_folders")

    @cached_property
    def _own_sites(self) -> set[str]:
        page, attributes = self._landmarks.page, self._landmarks.outline.attributes
        own = {"", _site(links.preferred_url(page)), _site(page.base)}
        anchors = [box for box in self._text.boxes if box.tag == "a"]
        anchors = anchors[:40] + anchors[-15:]
        around: list[TextBox] = [box for box in anchors if not self._is_listed(box.start)]
        known = around if around or len(own) > 1 else anchors
        return own | {_site(attributes(box).get("href")) for box in known}

    def _article_share(self, section: ListSection) -> float:
        """How far running text before and between the entries outweighs them."""
        landmarks, tile = self._landmarks, section.titles[0].tile
        alike = (each for each in self._sections if each.titles[0].tile.is_like(tile))
        length = sum(len(title.tile.text) for each in alike for title in each.titles)
        prose = sum(size * (1 if at < section.end else 0.25) for at, size in self._unlisted_prose)
        excess = prose / (length + 200) * (2 if landmarks.has_byline else 1)
        share = min(max(excess - 0.7, 0) / 2 + 0.4 * landmarks.has_byline, 1)
        is_sortable = landmarks.has_control(section.start - 1500, section.end + 100)
        return share * (0.3 if is_sortable else 1)

    @cached_property
    def _unlisted_prose(self) -> list[tuple[int, int]]:
        return [(at, size) for at, size in self._landmarks.prose if not self._is_listed(at)]

    def _is_listed(self, position: int) -> bool:
        return any(each.covers(position) for each in self._sections)


def _rest(title: TileText) -> str:
    """A tile's folded text, without its name."""
    return fold(title.tile.text[:1500].replace(BOUNDARY, "").replace(title.text, " "))


def _is_of_goods(title: TileText) -> bool:
    tile = title.tile
    boxes = (*tile.parts[0].lineage(3), *tile.lineage(title.box))
    is_marked = any("goods" in tile.outline.kinds(box) for box in boxes)
    return is_marked or bool(_PRODUCT_LINK.search(tile_link(title) or ""))


def _is_no_product(title: TileText) -> bool:
    tile, rest = title.tile, _rest(title)
    is_marked = any("not_goods" in tile.outline.kinds(box) for box in tile.parts[0].lineage(2))
    is_worded = phrases("not_goods", "listings").search(rest) or _DURATION_OR_GAIN.search(rest)
    return is_marked or bool(is_worded)


def _is_long_text(title: TileText) -> bool:
    return sum(map(len, _PROSE.findall(title.tile.text))) > 400


def _line_rest(title: TileText, price: TilePrice) -> int:
    """How much text shares the price's line, beside the name."""
    tile, amount = title.tile, price.now.amount
    size = amount.end - amount.start
    start, end = tile.outline.page.line_at(amount.start)
    start, end = max(start, tile.start), min(end, tile.end)
    if amount.box.length < size + 12 and end - start < 200:
        return 0
    return end - start - size - len(title.text) * (start <= title.start < end)


def _is_in_sentence(title: TileText, price: TilePrice) -> bool:
    unknown = price.now.unknown_letters
    is_clause = unknown > 6 and len(price.now.after) > 3 and price.now.after.endswith((".", "!"))
    return unknown > 12 or is_clause or _line_rest(title, price) > 70


def _is_rate(title: TileText, price: TilePrice) -> bool:
    """Whether a period follows the price, in its line or the next."""
    end = price.now.amount.end
    after = fold(title.tile.outline.page.text[end : min(end + 30, title.tile.end)])
    return bool(phrases("periods", "listings").match(re.sub(r"^[\s*]*(/?)\s*", r"\1", after)))


def _is_category(title: TileText, price: TilePrice) -> bool:
    """Whether a tile leads to a category, and shows the lowest price in it."""
    tile, before = title.tile, price.now.before
    classes = (tile.outline.attributes(b).get("class") or "" for b in tile.parts[0].lineage(2))
    is_marked = any("categor" in each and "product" not in each for each in classes)
    is_from = label_pattern("neutral").search(before) or before == "ab"
    return bool(is_from and (is_marked or _CATEGORY_LINK.search(tile_link(title) or "")))


def _is_removable(title: TileText) -> bool:
    has_field = any(box.tag == "input" for box in title.tile.boxes)
    pattern = phrases("remove", "listings")
    return any(
        pattern.fullmatch(line) or (has_field and pattern.match(line) and len(line) < 14)
        for line in (line.strip(" ×x") for line in _rest(title).split("\n"))
    )


def _has_folder(url: str | None, name: str) -> bool:
    """Whether a link's path starts with one of a list of folders, perhaps after a language."""
    folders = _HOST.sub("", url or "").partition("?")[0].lower().strip("/").split("/")[:-1]
    return any(map(phrases(name, "listings").fullmatch, folders[:2]))


def _site(url: str | None) -> str:
    """The name in a link's host, such as `example` for `www.example.co.uk`. Empty if relative."""
    found = _HOST.match(url or "")
    labels = found[1].lower().split(".")[:-1] if found else []
    return next((label for label in reversed(labels) if len(label) > 3), "".join(labels[-1:]))
