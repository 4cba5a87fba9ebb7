"""Reads a page again with what its site's template says of it."""

from collections import defaultdict
from dataclasses import replace
from datetime import datetime
from typing import NamedTuple

from mapper.html.page import Page
from mapper.shops.currencies import resolve_currency
from mapper.shops.product import PageProduct, fill_gaps
from mapper.shops.site.outline import (
    PageOutline,
    PlacedAmount,
    PlacedPage,
    PlacedText,
    product_scripts,
    read_outline,
    text_digest,
)
from mapper.shops.site.templates import SiteTemplate, TileIndex, tiles_of
from mapper.shops.visible.amounts import find_amounts
from mapper.shops.visible.page_text import PIECE, PageText, TextBox
from mapper.shops.words import MAX_NAME_LENGTH, phrases
from mapper.values.text import fold


class Correction(NamedTuple):
    """How to read a page again."""

    title: int | None
    """The digest of the line that names its product."""
    price: PlacedAmount | None
    misled: set[str]


def correction(page: PageOutline, template: SiteTemplate, tiles: TileIndex) -> Correction | None:
    """None for a page that its site's other pages give no reason to read again."""
    product, misled, own_tiles = page.product, template.misled(page), tiles_of(page, tiles)
    price, title = template.price(page), template.title(page)
    named = {tile.title for tile in own_tiles} & {line.text for line in page.lines}
    title = title or min(named, default=None)
    doubts = misled | page.guesses
    is_confirmed = price is not None and any(tile.price == price.value for tile in own_tiles)
    if not product or misled & {"title", "price", "markup"}:
        is_plain = not page.is_home and (not page.is_listing or "list" in misled)
        fits = price and (is_confirmed or (is_plain and template.fits(page, price)))
        if fits and title:
            return Correction(title, price, misled)
        is_named = product and is_plain and (named or misled == {"title"})
        return Correction(title if is_named else None, None, misled) if misled else None
    if "title" not in doubts or title == text_digest(product.title):
        title = None
    is_open = "price" in doubts or not product.has_price
    if not (price and is_open and price.value not in product.excluded_prices):
        price = None
    is_new = title or (price and price.value != product.price)
    return Correction(title, price, misled) if is_new or misled else None


def reread(
    page: Page, first: PageOutline, how: Correction, template: SiteTemplate, now: datetime
) -> PageOutline:
    """The page without its boilerplate, read at the places of its title and price."""
    page = Page(page.name, page.tree.clone(), page.url)
    placed, known = PlacedPage(PageText(page)), PageProduct()
    if span := next((span for span, line in placed.lines.items() if line.text == how.title), None):
        known = replace(known, title=placed.text.excerpt(*span)[:MAX_NAME_LENGTH])
    if price := how.price:
        currency = price.sign and resolve_currency(price.sign, page, placed.text.text)
        known = replace(known, price=price.value, readings=(price.value,), currency=currency)
    is_known = known != PageProduct() and not phrases("not_products").fullmatch(
        fold(known.title or "")
    )
    _remove(page, placed, template.boilerplate, with_markup="markup" in how.misled)
    second = read_outline(page, now, known if is_known else None)
    before = first.product
    if not before or "markup" in how.misled:
        return second
    if not second.product and how.misled == {"title"}:
        return first  # Products may share a name.
    # The boilerplate may have held the breadcrumb's start, and what settles the currency.
    context = PageProduct(category=before.category, currency=before.currency)
    products = [fill_gaps(each, context) if each.main else each for each in second.products]
    return replace(second, products=products)


def _remove(
    page: Page, placed: PlacedPage, boilerplate: frozenset[PlacedText], *, with_markup: bool
) -> None:
    """Remove the text of repeated lines, and of lines with a repeated amount. Elements stay."""
    text = placed.text
    spans = {span for span, line in placed.lines.items() if line in boilerplate}
    amounts = find_amounts(text, page.language)
    spans |= {text.line_at(each.start) for each in amounts if placed.amount(each) in boilerplate}
    nodes = {
        node.mem_id: node for at, node in product_scripts(page) if with_markup and at in boilerplate
    }
    pieces: dict[TextBox, set[int]] = defaultdict(set)
    for start, end in spans:
        for piece in PIECE.finditer(text.text, start, end):
            pieces[text.box_at(piece.start())].add(text_digest(piece[0]))
    for box, digests in pieces.items():
        for node in box.node.iter(include_text=True):
            if node.is_text_node and text_digest(node.text_content) in digests:
                nodes[node.mem_id] = node
    for node in nodes.values():
        node.decompose()
