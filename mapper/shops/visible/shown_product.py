"""What a page shows of its product: price, stock, and labelled values such as `Brand: Acme`."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property

from mapper.html.elements import attribute, image_alt
from mapper.shops.ranking import load_ranker
from mapper.shops.visible.amounts import ShownAmount
from mapper.shops.visible.headings import Heading, find_headings
from mapper.shops.visible.labels import LabelledValue, labelled_values
from mapper.shops.visible.order_form import has_cart_form, has_quantity_field
from mapper.shops.visible.page_text import PageText, TextBox
from mapper.shops.visible.prices import current_price, prices_near
from mapper.shops.visible.product_area import ProductArea, find_cards
from mapper.shops.visible.shown_codes import ShownCode, shown_codes
from mapper.shops.visible.stock import StockSign, buy_buttons, stock_signs
from mapper.shops.words import phrases
from mapper.values import codes

_MIN_LISTING_SIZE = 3
_FAR_LINES = 800
_PANEL_LINES = 15
_MAX_ELEMENTS = 200
_GTIN = re.compile(
    r"(?:EAN|GTIN|UPC|ISBN|JAN|Ean|[Bb]arcode|Штрих-?код)(?:[ -]?1[234]|[ -][Cc]ode)?"
    r"[\s:：#]{1,5}(\d[\d-]{10,16})\b"
)
_GTIN_ATTRIBUTES = ("data-ean", "data-gtin", "data-upc", "data-barcode", "data-flix-ean")


class ShownProduct:
    """The product under one heading, as a visitor sees it."""

    def __init__(self, area: ProductArea, amounts: list[ShownAmount]) -> None:
        self.area, self.heading = area, area.heading
        buttons = buy_buttons(area)
        self.prices = prices_near(area, amounts, [area.distance(each.start) for each in buttons])
        self.price = current_price(area, self.prices)
        if self.price:  # A button in a margin without the price is for some other product.
            margin, line = self.price.amount.box.margin, area.distance(self.price.amount.start)
            buttons = [
                each
                for each in buttons
                if not area.is_separate(each.margin)
                or each.margin is margin
                or 0 <= area.distance(each.start) - line <= 2
            ]
        self.buttons = buttons
        self.button_count = len({area.page.line_number(button.start) for button in buttons})
        self.score = self.heading.score + (0.3 * max(self.price.score, 0) if self.price else 0)

    @cached_property
    def labelled(self) -> dict[str, list[LabelledValue]]:
        return labelled_values(self.area)

    @cached_property
    def shown_codes(self) -> list[ShownCode]:
        return shown_codes(self.area, self.labelled["sku"])

    @cached_property
    def stock_signs(self) -> list[StockSign]:
        positions = [self.heading.end, *(button.start for button in self.buttons[:1])]
        positions += [self.price.amount.start] if self.price else []
        if len(positions) == 1 and self.heading.is_sure:  # A notice may stand in place of both.
            page = self.area.page
            positions.append(page.line_start(page.line_number(self.heading.end) + _PANEL_LINES))
        signs = stock_signs(self.area, self.labelled["stock"], self.buttons, max(positions))
        if self.price and not self.buttons and self.is_in_a_shop:
            signs.append(StockSign("in_stock", {"priced_in_a_shop": 1}))
        elif not self.buttons and (has_quantity_field(self.area) or has_cart_form(self.area)):
            signs.append(StockSign("in_stock", {"order_form": 1}))
        return signs

    @cached_property
    def brand_elements(self) -> list[str]:
        """The texts of the elements near the name whose class says that they hold a brand."""
        area, texts = self.area, []
        for box in area.boxes_in_reach:
            if "brand" not in box.roles or abs(area.distance(box.start)) > 10 or box.length >= 60:
                continue
            classes = attribute(box.node, "class").lower()
            is_logo = "navbar" in classes or "site" in classes or area.is_separate(box.margin)
            text = area.page.excerpt(box.start, box.end)
            if not is_logo and area.is_own(box, box.start) and text != area.heading.text:
                texts.append(re.split("[:：]", text or image_alt(box.node))[-1].strip())
        return list(filter(None, texts))

    @cached_property
    def gtin(self) -> str | None:
        """The product's one GTIN: after a label or, failing that, in a data attribute."""
        area, page = self.area, self.area.page
        texts = [each.text for each in self.labelled["gtin"]] + [
            found[1]
            for found in _GTIN.finditer(page.text)
            if area.is_own(page.box_at(found.start()), found.start(), with_hidden=True)
        ]
        texts = texts or [text for name in _GTIN_ATTRIBUTES for text in self.data_values(name)]
        valid = {code.zfill(14): code for code in map(codes.gtin, filter(None, texts)) if code}
        return valid.popitem()[1] if len(valid) == 1 else None

    @cached_property
    def fact_count(self) -> int:
        """How many of stock, code, GTIN and brand the page states outright."""
        scores = (
            load_ranker("stock").score(s.features)
            for s in self.stock_signs
            if "phrase" in s.features
        )
        has_code = any(re.search(r"\d", each.text) for each in self.labelled["sku"])
        brands = self.labelled["brand"] or self.labelled["maker"] or self.brand_elements
        return sum(map(bool, (max(scores, default=0) > 0, has_code, self.gtin, brands)))

    def data_values(self, name: str) -> Iterator[str]:
        """The values of an attribute, in elements that are the product's."""
        page = self.area.page
        body = page.boxes[0].node.parent if page.boxes else None
        for node in body.css(f"[{name}]")[:_MAX_ELEMENTS] if body else ():
            box = page.box_around(node)
            if box is None or self.area.is_own(box, box.start, with_hidden=True):
                yield attribute(node, name)

    def is_in_cart_form(self, box: TextBox) -> bool:
        """Whether an element is the first buy button, or shares a form with it."""
        form = next((each for each in box.lineage(8) if each.tag == "form"), box)
        return any(form in button.lineage(12) for button in self.buttons[:1])

    @property
    def has_competing_prices(self) -> bool:
        min_score = self.price.score - 2.7 if self.price else 0
        competing = [each for each in self.prices if each.kind in ("plain", "sale", "regular")]
        # Prices for larger quantities are the product's too.
        if self.price and self.button_count == 1:
            tables = (box for box in self.price.amount.box.lineage(6) if box.tag == "table")
            if (table := next(tables, None)) and self.area.is_separate(table):
                competing = [each for each in competing if not table.covers(each.amount.start)]
        values = {each.value for each in competing if each.score >= min_score}
        return len(values) >= _MIN_LISTING_SIZE

    @cached_property
    def is_in_a_shop(self) -> bool:
        links = (box.node.attrs.get("href") for box in self.area.page.boxes if box.tag == "a")
        return any(phrases("cart_links").search(link.lower()) for link in links if link)

    @property
    def lists_products(self) -> bool:
        return any(count >= _MIN_LISTING_SIZE for count in self.area.cards.values())


def find_shown_product(
    page: PageText, amounts: list[ShownAmount], names: list[str], site: str | None
) -> ShownProduct | None:
    cards = find_cards(page, amounts)
    headings = find_headings(page, amounts, names, site, cards)
    products = (
        ShownProduct(ProductArea(page, heading, cards), amounts)
        for heading in headings
        if heading.score > headings[0].score - 2 and not _is_in_card(heading, cards)
    )
    best = max(products, key=lambda product: product.score, default=None)
    if (
        best is None
        or best.buttons
        or not best.heading.is_sure
        or (best.price and best.price.is_likely)
    ):
        return best
    # A long description may come before the price and its button.
    far = ShownProduct(replace(best.area, reach=_FAR_LINES), amounts)
    is_offer = far.button_count == 1 and far.price and far.price.features["before_button"]
    return far if is_offer else best


def _is_in_card(heading: Heading, cards: dict[TextBox, int]) -> bool:
    is_listed = any(cards.get(box, 0) > 1 for box in heading.box.lineage(10))
    return is_listed and heading.similarity < 0.8
