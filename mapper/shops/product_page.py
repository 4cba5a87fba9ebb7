"""Decides whether a page sells one product, by its markup or else by what it shows."""

from collections.abc import Iterator
from itertools import islice
from urllib.parse import unquote

from mapper.html import links
from mapper.html.elements import attribute, name_words
from mapper.html.page import Page
from mapper.shops.main_product import ProductCandidate
from mapper.shops.product import PageProduct
from mapper.shops.ranking import Features, load_ranker
from mapper.shops.structured.items import MarkupItem
from mapper.shops.visible.order_form import has_cart_form, has_quantity_field
from mapper.shops.visible.page_text import TextBox
from mapper.shops.visible.price_kinds import ShownPrice
from mapper.shops.visible.shown_product import ShownProduct
from mapper.shops.visible.stock import judge_availability
from mapper.shops.words import phrases
from mapper.values.text import fold

_WORDS = "page_kinds"
_MAX_HEADING_LENGTH = 40
_MAX_ORDER_LENGTH = 20
_MANY_AMOUNTS = 8
_CLOSE_LINES = 6
_PANEL_LINES = 60


def is_product_page(
    page: Page,
    product: PageProduct,
    main: list[ProductCandidate],
    opengraph: MarkupItem,
    visible: ShownProduct | None,
) -> bool:
    """Whether the markup, or failing that the text, shows something for sale under this name."""
    if not product.title:
        return False
    if main and _has_product_details(product, main, visible):
        return True
    if opengraph.items("pricespecification") and (product.has_price or product.readings):
        return True
    if visible is None or phrases("not_products").fullmatch(fold(visible.heading.text)):
        return False
    if links.is_home_page(page) and not visible.heading.names_the_page:
        return False
    if not (product.has_price or visible.fact_count or visible.button_count):
        return False
    kind = (opengraph.text("type") or "").lower()
    features = {
        **page_features(page, visible, has_price=product.has_price),
        "typed_product": bool(main) or kind.endswith(("product", "product.item")),
        "typed_article": kind == "article",
    }
    return load_ranker("product_page").rank([features]).best is not None


def _has_product_details(
    product: PageProduct, main: list[ProductCandidate], visible: ShownProduct | None
) -> bool:
    """Whether the markup has a code or an offer.

    Shops also mark up a category, or themselves, as a product, to get stars in search engines.
    """
    stated = [candidate.product for candidate in main]
    if any(each.sku or each.gtin or each.mpn or each.variant_group for each in stated):
        return True
    offers = [offer for candidate in main for offer in candidate.items.offers]
    is_range = any("aggregateoffer" in offer.types for offer in offers)
    if is_range and visible and visible.lists_products and not visible.price and not product.brand:
        return False
    return bool(offers) or bool(product.readings)


def page_features(page: Page, visible: ShownProduct, *, has_price: bool) -> Features:
    """The signals in `data/rankers/product_page.toml` that do not come from markup."""
    area, heading = visible.area, visible.heading
    price = visible.price if has_price else None
    path = unquote(links.url_key(links.preferred_url(page)).partition("/")[2]).lower()
    body = " ".join(name_words(attribute(page.tree.body, "class"))) if page.tree.body else ""
    is_product_url = _has(path, "product_paths")
    headings = [box for box in area.page.boxes if "heading" in box.roles and not box.hidden]
    is_in_a_shop, has_button = visible.is_in_a_shop, visible.button_count > 0
    has_order_words = not has_button and price is not None and _has_order_words(visible, price)
    may_order = has_button or has_order_words
    is_followed = price is not None and any(
        _follows(visible, b, price) for b in area.boxes_in_reach
    )
    has_picture = any(_is_picture(visible, box) for box in area.boxes_in_reach)
    is_offer = may_order or is_followed or (has_picture and bool(price and price.is_labelled))
    is_sold_out = (
        price is None
        and heading.is_sure
        and not visible.lists_products
        and judge_availability(PageProduct(), visible.stock_signs) == "out_of_stock"
    )
    actions = " | ".join(_button_labels(visible))
    features = {
        "cart_button": has_button,
        "outbound_button": has_button and all(_leads_away(page, b) for b in visible.buttons),
        "order_words": has_order_words,
        "other_action": not (may_order or is_sold_out) and _has(actions, "other_actions"),
        "checkout": not may_order and _has(actions, "checkout"),
        "no_cart": not (is_offer or is_in_a_shop or visible.fact_count),
        "headline": _has(fold(heading.text), "headlines"),
        "service_page": _has(fold(heading.text), "service_pages"),
        "dated": any(_is_date_line(visible, box) for box in area.boxes_in_reach),
        "quantity_field": has_quantity_field(area),
        "cart_form": has_cart_form(area),
        "choice": any(_is_choice(visible, line) for line in area.near_lines),
        "facts": visible.fact_count,
        "named_by_title": heading.is_in_title,
        "names_an_image": heading.features["names_an_image"],
        "another_h1": not heading.names_the_page and any(box.tag == "h1" for box in headings),
        "details_heading": any(_is_details_heading(visible, box) for box in area.page.boxes),
        "product_url": is_product_url,
        "other_url": not is_product_url and _has(path, "other_paths"),
        "product_class": _has(body, "product_classes"),
        "home_page": links.is_home_page(page),
        "list_first": _starts_with_list(visible),
        "no_price": price is None,
        "sold_out": is_sold_out,
        "amounts_and_no_price": price is None
        and len({each.value for each in visible.prices}) >= _MANY_AMOUNTS,
        "list_and_no_price": price is None and visible.lists_products,
    }
    if price is None:
        return features
    return features | {
        "named_in_a_shop": heading.similarity > 0.6 and is_in_a_shop,
        "price_labelled": price.is_labelled,
        "price_certain": price.is_certain,
        "price_close": (heading.names_the_page or heading.features["above_offer"])
        and abs(area.distance(price.amount.start)) <= _CLOSE_LINES
        and price.is_unqualified,
        "button_follows": is_followed,
        "picture": has_picture,
        "price_class": price.features["price_class"],
        "former_price": price.features["beside_former"],
        "tax_note": price.includes_tax is not None or price.features["tax_note"],
        "price_in_prose": price.features["in_prose"] and not price.features["only_amount"],
        "price_in_margin": price.features["in_margin"],
        "price_under_other_heading": price.features["under_other_heading"],
        "competing_prices": visible.has_competing_prices,
        "many_offers": visible.has_competing_prices and visible.button_count >= 3,
    }


def _has(text: str, name: str) -> bool:
    return phrases(name, _WORDS).search(text) is not None


def _button_labels(visible: ShownProduct) -> Iterator[str]:
    """The labels of the buttons and links in the part of the page below the name."""
    area = visible.area
    for box in area.boxes_in_reach:
        if box.tag in ("a", "button", "input") and 3 < box.length <= _MAX_HEADING_LENGTH:
            is_close = 0 < area.distance(box.start) <= _PANEL_LINES / 2
            if is_close and area.is_own(box, box.start):
                yield fold(area.page.excerpt(box.start, box.end))


def _leads_away(page: Page, button: TextBox) -> bool:
    """Whether a button is a link to another site, as a review's is."""
    target, own = attribute(button.node, "href"), links.preferred_url(page)
    if not target.startswith("http") or phrases("cart_links").search(target.lower()):
        return False
    if own is None:
        return "_blank" in attribute(button.node, "target") or "spons" in attribute(
            button.node, "rel"
        )
    return links.url_key(own).partition("/")[0] not in target.lower()


def _is_date_line(visible: ShownProduct, box: TextBox) -> bool:
    return box.tag == "time" and abs(visible.area.distance(box.start)) <= _CLOSE_LINES / 2


def _is_choice(visible: ShownProduct, line: tuple[int, int]) -> bool:
    """Whether a line soon after the name asks for a size or a colour."""
    start, end = line
    if end - start > _MAX_HEADING_LENGTH or not 0 < visible.area.distance(start) < _PANEL_LINES / 2:
        return False
    label = fold(visible.area.page.excerpt(start, end)).partition(":")[0].strip(" *")
    return phrases("choices", _WORDS).fullmatch(label) is not None


def _follows(visible: ShownProduct, box: TextBox, price: ShownPrice) -> bool:
    """Whether an element is a button with a picture or a telling label, soon after the price."""
    area = visible.area
    if box.tag not in ("button", "input") or area.is_separate(box.hidden):
        return False
    if not 0 <= area.distance(box.start) - area.distance(price.amount.start) <= 2 * _CLOSE_LINES:
        return False
    label = fold(area.page.excerpt(box.start, box.end))
    is_picture = attribute(box.node, "type").lower() == "image"
    return (is_picture or (len(label) >= 2 and label[0].isalpha())) and not _has(
        label, "idle_actions"
    )


def _has_order_words(visible: ShownProduct, price: ShownPrice) -> bool:
    """Whether a short line soon after the price asks for an order, be it a button or not."""
    area = visible.area
    lines = (span for span in area.near_lines if span[0] >= price.amount.end)
    labels = (fold(area.page.excerpt(*span)) for span in islice(lines, 2 * _CLOSE_LINES))
    return any(
        phrases("buy").fullmatch(label) or phrases("order_actions", _WORDS).match(label)
        for label in labels
        if len(label) <= _MAX_ORDER_LENGTH and not _has(label, "idle_actions")
    )


def _is_picture(visible: ShownProduct, box: TextBox) -> bool:
    """Whether an element is an image by the name that does not lead to another page."""
    if box.tag != "img" or abs(visible.area.distance(box.start)) > _CLOSE_LINES:
        return False
    return not any(each.tag == "a" and "link" in each.contents for each in box.lineage())


def _is_details_heading(visible: ShownProduct, box: TextBox) -> bool:
    """Whether an element below the name heads a description or specifications, or is their tab."""
    if box.start < visible.heading.end or not 3 <= box.length <= _MAX_HEADING_LENGTH:
        return False
    if "heading" not in box.roles and box.tag not in ("a", "button", "summary"):
        return False
    text = fold(visible.area.page.excerpt(box.start, box.end)).strip(" :+")
    return phrases("details", _WORDS).fullmatch(text) is not None


def _starts_with_list(visible: ShownProduct) -> bool:
    """Whether cards of products come between the name and any price."""
    area, start = visible.area, visible.heading.end
    end = visible.price.amount.start if visible.price else len(area.page.text)
    return any(
        start <= card.start < end and not (card.aside or card.hidden) and count >= 3
        for card, count in area.cards.items()
        if area.distance(card.start) <= _PANEL_LINES
    )
