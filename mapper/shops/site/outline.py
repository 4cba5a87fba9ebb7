"""What one page gives by itself: its products, and digests of what it shows at which place.

A place is a digest of the tags and classes on the way to an element. An outline depends on
nothing but its page, so it can be cached.
"""

import json
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal
from itertools import islice
from pathlib import PurePath
from typing import NamedTuple
from zlib import crc32

from selectolax.lexbor import LexborNode

from mapper.html.elements import HEADING_TAGS
from mapper.html.links import absolute_url, is_home_page, is_home_url, url_key
from mapper.html.page import Page
from mapper.shops.page_products import PageReading, read_products
from mapper.shops.product import PageProduct
from mapper.shops.site.category_pages import onward_links
from mapper.shops.state.page_state import PageState
from mapper.shops.state.placeholders import lacks_content
from mapper.shops.visible.amounts import ShownAmount
from mapper.shops.visible.page_text import PageText, TextBox
from mapper.shops.visible.shown_product import ShownProduct
from mapper.shops.visible.stock_phrases import state_in
from mapper.shops.words import MAX_NAME_LENGTH, phrases
from mapper.values.text import fold_prose

SCRIPT_PLACE = 0

_CLASS = re.compile(r"\s*([^\s\d]*)")
_DIGITS = re.compile(r"\d[\d.,'\s]*")
_CODE = re.compile(r"(?<![^\s:#])[\w./-]*\d[\w./-]*(?=\W*$)")
_MAX_SHORT_LINE = 80
_MAX_LINES = 5000
_MAX_AMOUNTS = 200
_TITLE_START = 20
_MAX_HEADINGS = 10
_EMPHASIS = {"b", "strong", "big", "font", "th", "caption", *HEADING_TAGS}
_NEIGHBOUR_GAP = 30
_NOT_PAYABLE = ("struck", "measure", "other")


class PlacedText(NamedTuple):
    """Digests of a place, and of a line or an amount that stands there."""

    place: int
    text: int


class PlacedAmount(NamedTuple):
    value: Decimal
    sign: str | None
    shown: PlacedText
    layout: int
    """Its place with those of the amounts beside it, as a reduced price is laid out otherwise."""
    wording: int
    """Its layout with its label."""
    distance: int | None
    """How many lines it is from the heading, if the reader holds that it may be the price."""


@dataclass(frozen=True)
class PageOutline:
    name: str
    url: str | None
    products: list[PageProduct]
    is_home: bool
    language: str | None
    """Without its region."""
    translations: frozenset[str]
    """The keys of the addresses that `hreflang` gives for the page, with its own."""
    places: frozenset[int]
    lines: Counter[PlacedText]
    headings: dict[PlacedText, str]
    """The first lines that stand out, and are no links."""
    amounts: list[PlacedAmount]
    codes: list[tuple[int, str]]
    """The words with digits that end short lines, each after a digest of its place and label."""
    sources: dict[str, frozenset[PlacedText]]
    """What the `title`, `price`, `sku`, `stock`, `markup` and `list` may have been read from."""
    guesses: frozenset[str]
    """Which of `title` and `price` the reader is not sure of."""
    bare_numbers: frozenset[Decimal] = frozenset()
    """If it shows no price, its state's whole numbers that may be units or cents."""
    onward_links: frozenset[int] = frozenset()
    """If it offers nothing, digests of the links that follow its heading."""

    @property
    def product(self) -> PageProduct | None:
        """The product that the page is about."""
        return next((each for each in self.products if each.main), None)

    @property
    def is_listing(self) -> bool:
        return not self.product and any(each.listed for each in self.products)

    @property
    def texts(self) -> Counter[PlacedText]:
        return self.lines + Counter(amount.shown for amount in self.amounts)

    @property
    def candidates(self) -> frozenset[Decimal]:
        """The amounts that may be the price of the page's own product."""
        return frozenset(each.value for each in self.amounts if each.distance is not None)


def text_digest(text: str | None) -> int:
    return crc32("".join((text or "").split()).casefold().encode(errors="replace"))


class PlacedPage:
    """A page's text, with the place of each element."""

    def __init__(self, text: PageText) -> None:
        self.text = text
        self.places: dict[TextBox | None, int] = {}
        columns: Counter[TextBox | None] = Counter()
        for box in text.boxes:
            # Later classes tend to be states, and digits ids. Both vary between pages.
            name = _CLASS.match(box.node.attrs.get("class") or "")
            step = f"/{box.tag}.{name and name[1]}"
            if box.tag == "td":
                columns[box.parent] += 1
                step += str(columns[box.parent])
            self.places[box] = crc32(step.encode(errors="replace"), self.places.get(box.parent, 0))

        spans = (span for span in islice(text.lines(), _MAX_LINES) if span[0] < span[1])
        self.lines = {span: self.line(*span) for span in spans}
        """Each line, by its start and end."""

    def line(self, start: int, end: int) -> PlacedText:
        place = self.places.get(self.text.box_at(start), 0)
        return PlacedText(place, text_digest(self.text.text[start:end]))

    def amount(self, amount: ShownAmount) -> PlacedText:
        return PlacedText(self.places.get(amount.box, 0), text_digest(f"={amount.value}"))


def product_scripts(page: Page) -> list[tuple[PlacedText, LexborNode]]:
    """The JSON-LD that describes a product."""
    scripts = ((node.text(), node) for node in page.tree.css('script[type*="ld+json" i]'))
    return [
        (PlacedText(SCRIPT_PLACE, text_digest(text)), node)
        for text, node in scripts
        if "Product" in text
    ]


def read_outline(page: Page, now: datetime | None, known: PageProduct | None = None) -> PageOutline:
    reading = read_products(page, now, known)
    placed = PlacedPage(reading.text)
    lines = {line: reading.text.excerpt(*span) for span, line in placed.lines.items()}
    scripts = frozenset(text for text, _ in product_scripts(page))
    main = next((each for each in reading.products if each.main), None)
    if main:
        sources = _sources(main, reading, placed, lines)
        if scripts and main.readings and not _names_heading(page, reading.shown):
            repeats = (placed.amount(each) for each in reading.amounts if each.value == main.price)
            sources["markup"] = scripts.union(repeats)
    else:
        titles = [each.title for each in reading.products if each.listed and each.title]
        sources = {"list": _lines_of_titles(titles, lines)}
    is_priced = any(each.has_price for each in reading.products)
    return PageOutline(
        page.name,
        page.url,
        reading.products,
        is_home=is_home_page(page) or (not page.url and is_home_url(PurePath(page.name).name)),
        language=page.language and page.language.partition("-")[0],
        translations=_translations(page),
        places=frozenset(placed.places.values()),
        lines=Counter([*placed.lines.values(), *scripts]),
        headings={line: lines[line] for line in islice(_emphasised(placed), _MAX_HEADINGS)},
        amounts=_placed_amounts(reading, placed),
        codes=[
            (crc32(text[: code.start()].encode(errors="replace"), line.place), code[0].rstrip("."))
            for line, text in lines.items()
            if len(text) <= _MAX_SHORT_LINE and (code := _CODE.search(text, text.rfind(" ") + 1))
        ],
        sources={name: found for name, found in sources.items() if found},
        guesses=frozenset(_guesses(main, reading.shown) if main else ()),
        bare_numbers=_bare_numbers(page, reading),
        onward_links=frozenset() if is_priced else onward_links(page, reading.text),
    )


def _bare_numbers(page: Page, reading: PageReading) -> frozenset[Decimal]:
    shown = {each.value for each in reading.amounts}
    if any(each.price in shown for each in reading.products):
        return frozenset()
    is_unfinished = lacks_content(page, (reading.text, reading.amounts))
    return PageState(page, shown).bare_numbers() if is_unfinished else frozenset()


def _translations(page: Page) -> frozenset[str]:
    links = (node.attrs["href"] for node in page.tree.css("link[hreflang][href]"))
    keys = frozenset(url_key(absolute_url(link, page.base or page.url)) for link in links)
    # Some shops point every page to their home pages.
    return frozenset(key for key in keys if not is_home_url(f"https://{key}"))


def _names_heading(page: Page, shown: ShownProduct | None) -> bool:
    """Whether the page's JSON-LD has the name that its heading shows."""
    names = (shown.heading.text, json.dumps(shown.heading.text)) if shown else ()
    return any(name in node.text() for _, node in product_scripts(page) for name in names)


def _emphasised(placed: PlacedPage) -> Iterator[PlacedText]:
    for (start, end), line in placed.lines.items():
        box = placed.text.box_at(start)
        if box.aside or box.hidden or not 2 < end - start <= MAX_NAME_LENGTH:
            continue
        tags = {each.tag for each in box.lineage()}
        if "a" not in tags and tags & _EMPHASIS and placed.text.text[start].isalpha():
            yield line


def _lines_of_titles(titles: list[str], lines: dict[PlacedText, str]) -> frozenset[PlacedText]:
    """The lines that show a list's titles."""
    starts = {title[:_TITLE_START] for title in titles}
    return frozenset(line for line, text in lines.items() if text[:_TITLE_START] in starts)


def _sources(
    main: PageProduct, reading: PageReading, placed: PlacedPage, lines: dict[PlacedText, str]
) -> dict[str, frozenset[PlacedText]]:
    found: dict[str, list[PlacedText]] = {"title": []}
    if main.sku:
        found["sku"] = [line for line, text in lines.items() if main.sku in text]
    if shown := reading.shown:
        if shown.heading.text == main.title:
            found["title"] = [placed.line(*reading.text.line_at(shown.heading.start))]
        if shown.price and _has_shown_price(main, shown):
            found["price"] = [placed.amount(shown.price.amount)]
        near = (placed.lines.get(span) for span in shown.area.near_lines if main.availability)
        found["stock"] = [line for line in near if line and _states(lines[line], main.availability)]
    return {name: frozenset(each) for name, each in found.items()}


def _states(text: str, state: str | None) -> bool:
    """Whether a line, which may be a button, gives an availability."""
    if len(text) > _MAX_SHORT_LINE:
        return False
    folded = fold_prose(text)
    return (state_in(folded) or ("in_stock" if phrases("buy").search(folded) else "")) == state


def _has_shown_price(main: PageProduct, shown: ShownProduct) -> bool:
    """Whether nothing but the shown text gives the price."""
    return bool(shown.price and shown.price.value == main.price and main.price not in main.readings)


def _guesses(main: PageProduct, shown: ShownProduct | None) -> Iterator[str]:
    if shown and not (shown.heading.is_sure or main.readings) and shown.heading.text == main.title:
        yield "title"
    if shown and shown.price and _has_shown_price(main, shown) and not shown.price.is_certain:
        yield "price"


def _placed_amounts(reading: PageReading, placed: PlacedPage) -> list[PlacedAmount]:
    text, shown, amounts = reading.text, reading.shown, reading.amounts[:_MAX_AMOUNTS]
    kinds = {each.amount.start: each.kind for each in shown.prices} if shown else {}
    found = []
    for at, amount in enumerate(amounts):
        kind = kinds.get(amount.start)
        if amount.unclear:
            continue
        own = placed.amount(amount)
        beside = [
            (other.start < amount.start, placed.places.get(other.box, 0))
            for other in amounts[max(at - 1, 0) : at + 2]
            if max(other.start - amount.end, amount.start - other.end) <= _NEIGHBOUR_GAP
        ]
        layout = crc32(repr(beside).encode(), own.place)
        start, end = text.line_at(amount.start)
        if amount.box.is_within("td", "dd"):
            start = text.line_at(start - 2)[0]
        words = text.text[max(start, amount.start - 40) : min(end, amount.end + 40)]
        wording = crc32(_DIGITS.sub("", words).encode(errors="replace"), layout)
        is_candidate = kind and kind not in _NOT_PAYABLE
        distance = abs(shown.area.distance(amount.start)) if shown and is_candidate else None
        if kind in _NOT_PAYABLE or amount.box.has_role("struck"):
            layout = wording = 0
        found.append(PlacedAmount(amount.value, amount.sign, own, layout, wording, distance))
    return found
