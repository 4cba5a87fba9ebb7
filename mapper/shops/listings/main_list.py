"""Scores each section of a page's lists by named signals, and picks those of the main list."""

import math
import re
from bisect import bisect_left
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property

from mapper.html import links
from mapper.html.page import Page
from mapper.shops.listings.lists import TileList, find_lists, tile_link
from mapper.shops.listings.prices import TilePrice, find_prices
from mapper.shops.listings.tiles import Outline
from mapper.shops.listings.titles import TileText
from mapper.shops.visible.page_text import BOUNDARY, TextBox
from mapper.shops.words import has_phrase, phrases
from mapper.values.data_files import load_data
from mapper.values.price_labels import label_pattern
from mapper.values.text import fold

_SAMPLE_SIZE = 6
_MAX_SECTIONS = 60
_MAX_GAP = 300
_PROSE = re.compile(r"[^\n]{160,}")
_DATE = re.compile(
    r"\b(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.? \d\d?\b|\b\d\d?:\d\d\b"
    r"|\b\d\d?\.? (?:jan|feb|mar|apr|ma[iy]|jun|jul|aug|sep|o[ck]t|nov|de[cz])[a-z]*\b"
    r"|\b\d\d?[./]\d\d?[./]20\d\d\b|\b20\d\d-\d\d-\d\d\b|\b\d+ \w+ ago\b"
)
_PRODUCT_LINK = re.compile(
    r"(?i)produ[ck]t|produit|produto|prodott|goods|/(?:p|dp|itm|item|shop)/|tovar"
)
_CATEGORY_LINK = re.compile(r"(?i)/(?:c|collections|[\w-]*[ck]ategor\w+)/[^/]+/?$|[?&]cat\w*=\w+$")
_SIDE_SIGNALS = (
    "it is shown because of another product",
    "it is in a menu, header or footer",
    "it is hidden",
    "it is beside the content",
    "it is the shop's pick",
    "it is a carousel",
)


@dataclass(eq=False)
class ListSection:
    """Tiles of one list that follow each other under one heading."""

    titles: list[TileText]
    prices: dict[TileText, TilePrice]
    signals: dict[str, float] = field(default_factory=dict)
    """The keys of `[weights]` in `listings.toml`, each with how far it holds, from 0 to 1."""

    @property
    def start(self) -> int:
        return self.titles[0].tile.start

    @property
    def end(self) -> int:
        return max(title.tile.end for title in self.titles[-8:])

    @cached_property
    def score(self) -> float:
        weights = load_data("mapper.shops", "listings")["weights"]
        return float(weights["bias"] + sum(weights[k] * v for k, v in self.signals.items()))

    @property
    def side_signals(self) -> set[str]:
        return {name for name in _SIDE_SIGNALS if self.signals[name]}

    def share(self, test: Callable[[TileText], object]) -> float:
        sample = self.titles[:: max(len(self.titles) // _SAMPLE_SIZE, 1)][:_SAMPLE_SIZE]
        return sum(bool(test(title)) for title in sample) / len(sample)


class PageLists:
    """The sections of all lists on a page, scored."""

    def __init__(
        self, page: Page, outline: Outline, is_known: Callable[[TileText], object]
    ) -> None:
        self._page, self._outline, self._text = page, outline, outline.page
        self._headings = [b for b in self._text.boxes if "heading" in b.roles and b.length > 1]
        self._heading_starts = [box.start for box in self._headings]
        shown = [
            b for b in self._headings if b.tag == "h1" and not (b.aside and b.aside.tag == "nav")
        ]
        self.heading = min(shown, key=lambda b: bool(b.hidden or b.aside), default=None)
        found = [section for each in find_lists(outline) for section in self._sections(each)]
        self.sections = sorted(found, key=lambda each: -len(each.titles))[:_MAX_SECTIONS]
        self.sections.sort(key=lambda each: each.start)
        for section in self.sections:
            section.signals = self._content_signals(section) | self._place_signals(section)
            known = section.share(is_known)
            section.signals["the markup or scripts name the same products"] = known

    def main_list(self) -> list[ListSection]:
        """The best section and those that continue it, in the page's order."""
        passing = [section for section in self.sections if section.score >= 0]
        if not passing:
            return []
        best = max(passing, key=lambda each: each.score + math.log2(len(each.titles)))
        return [each for each in self.sections if each is best or self._continues(each, best)]

    def has_own_button(self, start: int, end: int) -> bool:
        """Whether a span has a buy button that is in no tile and no side part of the page."""
        boxes = (
            b for b in self._text.boxes if start <= b.start < end and not (b.hidden or b.aside)
        )
        buttons = (
            box
            for box in boxes
            if box.tag in ("a", "button", "input") and _is_buy_button(self._outline, box)
        )
        listed = [each for each in self.sections if len(each.titles) > 1]
        return any(not any(s.start <= box.start < s.end for s in listed) for box in buttons)

    def _continues(self, section: ListSection, best: ListSection) -> bool:
        sides = section.side_signals - best.side_signals
        if links.is_home_page(self._page) or best.signals["it is the shop's pick"]:
            sides -= {"it is the shop's pick", "it is a carousel"}
        if sides or section.score < -2.5:
            return False
        one, other = section.titles[0].tile, best.titles[0].tile
        if not one.is_like(other):
            return section.score >= best.score - 1 and len(section.titles) > 2
        if one.parts[0].parent is other.parts[0].parent:
            return True
        # A pager or a sort control closes the list.
        low, high = min(section.end, best.end), max(section.start, best.start)
        is_parted = any(low <= start < high for start in self._controls)
        return not is_parted or 2 * len(section.titles) > len(best.titles)

    def _sections(self, tiles: TileList) -> Iterator[ListSection]:
        prices = find_prices(tiles.titles)
        run: list[TileText] = []
        for title in tiles.titles:
            if title not in prices:
                continue
            if run and self._are_parted(run[-1], title):
                yield ListSection(run, prices)
                run = []
            run.append(title)
        if run:
            yield ListSection(run, prices)

    def _are_parted(self, one: TileText, other: TileText) -> bool:
        first, second = one.tile.parts[0], other.tile.parts[0]
        start, end = one.tile.end, other.tile.start
        if first.parent is second.parent:
            heading = self._heading_before(end, start)
            return heading is not None and heading.parent is first.parent
        pairs = zip(first.lineage(12), second.lineage(12), strict=False)
        wrappers = [(a, b) for a, b in list(pairs)[1:] if a is not b]
        kinds = self._outline.kinds
        differ = any(kinds(a) != kinds(b) or bool(a.hidden) != bool(b.hidden) for a, b in wrappers)
        return differ or end - start > _MAX_GAP or self._heading_before(end, start) is not None

    def _heading_before(self, position: int, low: int) -> TextBox | None:
        index = bisect_left(self._heading_starts, position) - 1
        heading = self._headings[index] if index >= 0 else None
        return heading if heading and heading.start >= low and heading.end <= position else None

    def _content_signals(self, section: ListSection) -> dict[str, float]:
        """Whether the entries are things for sale."""
        outline, share, count = self._outline, section.share, len(section.titles)
        targets = {title: tile_link(title) for title in section.titles[:50]}
        distinct = {target for target in targets.values() if target}
        buyable = share(_has_buy_button)
        prices = section.prices

        def rest(title: TileText) -> str:
            return fold(title.tile.text[:1500].replace(BOUNDARY, "").replace(title.text, " "))

        def is_of_goods(title: TileText) -> bool:
            boxes = (*title.tile.parts[0].lineage(3), *title.tile.lineage(title.box))
            is_marked = any("goods" in outline.kinds(box) for box in boxes)
            return is_marked or bool(_PRODUCT_LINK.search(targets.get(title) or ""))

        def is_no_product(title: TileText) -> bool:
            is_marked = any(
                "not_goods" in outline.kinds(box) for box in title.tile.parts[0].lineage(2)
            )
            return is_marked or bool(phrases("not_goods", "listings").search(rest(title)))

        def line_rest(title: TileText) -> int:
            amount = prices[title].now.amount
            start, end = self._text.line_at(amount.start)
            start, end = max(start, title.tile.start), min(end, title.tile.end)
            if amount.box.length < amount.end - amount.start + 12 and end - start < 200:
                return 0
            return (
                end
                - start
                - (start <= title.start < end) * len(title.text)
                - (amount.end - amount.start)
            )

        def is_teaser(title: TileText) -> bool:
            is_from = (
                label_pattern("neutral").search(prices[title].now.before)
                or prices[title].now.before == "ab"
            )
            target = tile_link(title) or ""
            kinds = (
                outline.attributes(box).get("class") or "" for box in title.tile.parts[0].lineage(2)
            )
            is_category = _CATEGORY_LINK.search(target) or any(
                "categor" in k and "product" not in k for k in kinds
            )
            return bool(is_from and is_category)

        first = section.titles[0].tile.parts[0]
        table = next((box for box in first.lineage(3) if box.tag == "table"), first)
        above = self._text.text[max(table.start, section.start - 200) : section.start]
        goods = max(
            share(is_of_goods), 0.75 * has_phrase(f"{above} {self._name}", "goods", "listings")
        )
        length = sum(len(title.tile.text) for title in section.titles)
        after = self._text.text[section.end : section.end + 150]
        has_total = has_phrase(after, "totals", "listings") and outline.amounts_in(
            section.end, section.end + 150
        )
        removable = share(lambda t: _is_removable(t, rest(t)))
        is_cart = (
            self._is_own_list
            or (removable > 0.5 and buyable < 0.5)
            or (has_total and not buyable and not self._controls)
        )
        pictured = share(lambda title: title.tile.has("img"))
        doubt = 1 - max(buyable * (0.3 + 0.7 * pictured), 0.5 * goods)
        return {
            "entries link to pages of their own": min(1.5 * len(distinct) / len(targets), 1)
            * (len(distinct) > 1 or count == 1),
            "entries have pictures": pictured,
            "entries have buy buttons": buyable,
            "entries state their stock or a former price": min(
                2
                * share(
                    lambda t: prices[t].former or any("stock" in b.roles for b in t.tile.boxes)
                ),
                1,
            ),
            "classes, links or headings speak of products": goods,
            "prices stand alone": share(lambda title: line_rest(title) < 30),
            "prices are marked as prices": share(
                lambda t: prices[t].now.amount.box.has_role("price")
            ),
            "the list is long": min(math.log2(count) / 4, 1),
            "the list is most of the page": min(2 * length / len(self._text.text), 1),
            "the page can be sorted or paged": self._has_controls(section),
            "the page links to a cart": self._has_cart,
            "it has one entry": count == 1,
            "prices are in sentences": share(
                lambda t: (
                    line_rest(t) > 70
                    or t.start <= prices[t].now.amount.start < t.end
                    or prices[t].now.unknown_letters > 12
                )
            ),
            "links lead to other sites": share(self._leads_away),
            "entries are long texts": share(
                lambda t: sum(map(len, _PROSE.findall(t.tile.text))) > 400
            )
            * doubt,
            "the page is an article": self._article_share(section) * (1 - 0.5 * buyable),
            "entries are jobs, events, plans or loans": share(is_no_product) * doubt,
            "the heading is of jobs, events, fees or plans": has_phrase(
                self._name, "not_goods", "listings"
            )
            * doubt,
            "entries are dated": share(lambda title: _DATE.search(rest(title)))
            * (1 - max(buyable, goods)),
            "entries are categories": share(is_teaser) > 0.6,
            "it is a cart or an order": bool(is_cart),
        }

    def _place_signals(self, section: ListSection) -> dict[str, float]:
        """Whether the section is the page's content, or something around it."""
        first, h1 = section.titles[0].tile.parts[0], self.heading
        size = section.end - section.start
        # What also holds the page's heading, or most of the page, is the page and no part of it.
        regions = [
            box
            for box in list(first.lineage(40))[len(section.titles) > 1 :]
            if box.parent and not (h1 and box.covers(h1.start + 1)) and box.tag != "main"
        ]
        small = [
            box
            for box in regions
            if 2 * box.length < len(self._text.text) or box.length < 1.2 * size + 100
        ]
        is_large = len(section.titles) >= 8 or (
            len(section.titles) > 2 and 3 * size > len(self._text.text)
        )
        tags = {box.tag for box in small}
        kinds = {kind for box in small for kind in self._outline.kinds(box)}
        has_controls = any(box.start <= at < box.end for box in small[:3] for at in self._controls)
        caption = self._caption(section)
        is_related = "related" in kinds or any(
            has_phrase(caption, *name) for name in (("others",), ("related", "listings"))
        )
        is_long = len(section.titles) >= 12 and "carousel" not in kinds and has_controls
        return {
            "it is shown because of another product": is_related and not is_long,
            "it is in a menu, header or footer": 1
            if tags & {"nav", "footer", "header"}
            else 0.6 * ("frame" in kinds and not is_long),
            "it is hidden": first.hidden in small
            and section.share(lambda t: t.tile.parts[0].hidden) == 1,
            "it is beside the content": ("aside" in tags or "side" in kinds)
            * (0 if is_long else 0.25 if is_large else 1),
            "it is the shop's pick": "picks" in kinds or has_phrase(caption, "picks", "listings"),
            "it is a carousel": "carousel" in kinds,
            "it comes before the heading": h1 is not None and section.end <= h1.start,
        }

    def _caption(self, section: ListSection) -> str:
        """The heading of a section, or the short line before it. The page's own heading is none."""
        low = max([0, *(each.end for each in self.sections if each.end <= section.start)])
        heading = self._heading_before(section.start, max(low, section.start - 150))
        if any(
            (heading.end if heading else section.start - 60) <= at < section.start
            for at in self._controls
        ):
            return ""
        if heading:
            is_own = (
                heading is self.heading
                or heading.length > 80
                or (heading.margin or heading.aside)
                not in (None, *section.titles[0].box.lineage(40))
                and heading.length + 40 < (heading.margin or heading.aside or heading).length
            )
            text = self._text.excerpt(heading.start, heading.end)
            return "" if is_own or fold(text) in fold(self._page.title) else text
        start, end = self._text.line_at(section.start - 1)
        box = self._text.box_at(start)
        is_caption = low <= start and end <= section.start and end - start < 50
        return (
            self._text.excerpt(start, end)
            if is_caption and not box.is_within("a", "label", "button", "li", "option")
            else ""
        )

    @cached_property
    def _name(self) -> str:
        h1 = self.heading
        return self._text.excerpt(h1.start, h1.end)[:200] if h1 else self._page.title

    @cached_property
    def _is_own_list(self) -> bool:
        names = (self._name, re.split(r" [-–|:] ", self._page.title)[0])
        words = (re.sub(r"[\d()]|\bitems?\b", "", fold(name)).strip() for name in names)
        found = ((phrases("own_list", "listings").search(each), each) for each in words)
        return any(
            match
            and len(each) - len(match[0]) < (6 if len(match[0]) > 4 else 1)
            or each in ("your cart", "my cart", "basket", "panier")
            for match, each in found
        )

    @cached_property
    def _controls(self) -> list[int]:
        """Where the page has pagers, sort controls and counts of results."""
        selector = ",".join(
            f'[class*="{w}" i],[id*="{w}" i]'
            for w in ("pagin", "pager", "sort", "toolbar", "result-count", "page-numbers")
        )
        marked = {node.mem_id for node in self._page.tree.css(selector)}
        boxes = (
            (box for box in self._text.boxes if box.length < 600 and box.node.mem_id in marked)
            if marked
            else ()
        )
        return [
            box.start
            for box in boxes
            if "results" in self._outline.kinds(box)
            and "carousel" not in self._outline.kinds(box)
            and box.length > 1
        ][:200]

    def _has_controls(self, section: ListSection) -> bool:
        text = self._text.text
        near = f"{text[max(section.start - 250, 0) : section.start]} {text[section.end : section.end + 120]}"
        is_near = any(section.start - 3000 <= at <= section.end + 300 for at in self._controls)
        return is_near or has_phrase(f"{near} {self._name}", "results", "listings")

    @cached_property
    def _has_cart(self) -> bool:
        selector = ",".join(
            f'a[href*="{w}" i]' for w in ("cart", "basket", "checkout", "warenkorb", "panier")
        )
        return self._page.tree.css_first(selector) is not None

    def _leads_away(self, title: TileText) -> bool:
        """Whether a tile has an affiliate's link, or leads to a site that the page's links do not."""
        attributes = (title.tile.outline.attributes(b) for b in title.tile.boxes if b.tag == "a")
        if any("sponsored" in (each.get("rel") or "") for each in attributes):
            return True
        return _site(tile_link(title)) not in self._own_sites

    @cached_property
    def _own_sites(self) -> set[str]:
        own = {"", _site(links.preferred_url(self._page)), _site(self._page.base)}
        anchors = [box for box in self._text.boxes if box.tag == "a"]
        sites = [
            _site(self._outline.attributes(box).get("href")) for box in anchors[:40] + anchors[-15:]
        ]
        others = [
            box
            for box in anchors[:40] + anchors[-15:]
            if not any(s.start <= box.start < s.end for s in self.sections)
        ]
        around = {_site(self._outline.attributes(box).get("href")) for box in others}
        return own | (around if len(own) > 1 or others else set(sites))

    def _article_share(self, section: ListSection) -> float:
        """How far running text before and between the entries outweighs them."""
        spans = [(each.start, each.end) for each in self.sections]
        length = sum(
            len(t.tile.text)
            for each in self.sections
            for t in each.titles
            if each.titles[0].tile.is_like(section.titles[0].tile)
        )
        outside = [(at, size) for at, size in self._prose if not any(a <= at < b for a, b in spans)]
        prose = sum(size * (1 if at < section.end else 0.25) for at, size in outside)
        excess = prose / (length + 200) * (2 if self._is_dated_article else 1)
        share = min(max(excess - 0.7, 0) / 2 + 0.4 * self._is_dated_article, 1)
        return share * (
            0.3
            if any(section.start - 1500 <= at <= section.end + 100 for at in self._controls)
            else 1
        )

    @cached_property
    def _prose(self) -> list[tuple[int, int]]:
        lines = ((start, end - start) for start, end in self._text.lines() if end - start >= 160)
        shown = ((at, size, self._text.box_at(at)) for at, size in lines)
        return [(at, size) for at, size, box in shown if not box.hidden and not box.aside]

    @cached_property
    def _is_dated_article(self) -> bool:
        selector = 'meta[property="article:published_time"], [rel="author"], [class*="byline"]'
        return self._page.tree.css_first(selector) is not None


def _site(url: str | None) -> str:
    """The name in a link's host, such as `example` for `www.example.co.uk`. None if relative."""
    found = re.match(r"(?i)(?:https?:)?//([^/?#:]+)", url or "")
    labels = found[1].lower().split(".")[:-1] if found else []
    return next((label for label in reversed(labels) if len(label) > 3), "".join(labels[-1:]))


def _has_buy_button(title: TileText) -> bool:
    return any(
        _is_buy_button(title.tile.outline, b) for b in title.tile.boxes if b is not title.link
    )


def _is_buy_button(outline: Outline, box: TextBox) -> bool:
    if "buy" in box.roles:
        return True
    is_button = box.tag in ("a", "button", "input") and 1 < box.length < 40
    return is_button and bool(
        phrases("buy").fullmatch(fold(outline.page.excerpt(box.start, box.end)))
    )


def _is_removable(title: TileText, text: str) -> bool:
    has_field = any(box.tag == "input" for box in title.tile.boxes)
    lines = (line.strip(" ×x") for line in text.split("\n"))
    pattern = phrases("remove", "listings")
    return any(
        pattern.fullmatch(line) or (has_field and pattern.match(line) and len(line) < 14)
        for line in lines
    )
