"""Reads a page again with what its site's template says of it."""

from collections import defaultdict
from dataclasses import replace
from datetime import datetime
from typing import NamedTuple

from mapper.html.page import Page
from mapper.shops.currencies import resolve_currency
from mapper.shops.product import PageProduct, fill_gaps, without_price
from mapper.shops.site.outline import (
    PageOutline,
    PlacedAmount,
    PlacedPage,
    PlacedText,
    product_scripts,
    read_outline,
    text_digest,
)
from mapper.shops.site.templates import SiteTemplate
from mapper.shops.site.tile_facts import TileIndex, named_lines, tiles_of
from mapper.shops.site.tile_template import LoneTile, read_lone_tile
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
    tile: LoneTile | None = None
    """Its only tile, if it is a listing."""
    boilerplate: frozenset[PlacedText] = frozenset()


def correction(page: PageOutline, template: SiteTemplate, tiles: TileIndex) -> Correction | None:
    """None for a page that its site's other pages give no reason to read again."""
    how = _correction(page, template, tiles)
    return how and how._replace(boilerplate=template.boilerplate_of(page))


def _correction(page: PageOutline, template: SiteTemplate, tiles: TileIndex) -> Correction | None:
    product, misled, own_tiles = page.product, template.misled(page), tiles_of(page, tiles)
    if not own_tiles and (lone := _overlooked_tile(page, template, misled)):
        return Correction(None, None, misled, lone)
    price, title = template.price(page), template.title(page)
    named = named_lines(page, own_tiles)
    title = title or min(named, default=None)
    doubts = misled | page.guesses
    is_confirmed = price is not None and any(tile.price == price.value for tile in own_tiles)
    if not product or misled & {"title", "price", "markup"}:
        is_plain = not page.is_home and (not page.is_listing or "list" in misled)
        fits = price and (is_confirmed or (is_plain and template.fits(page, price)))
        if fits and title:
            return Correction(title, price, misled)
        if is_plain and (named or (product and misled == {"title"})):
            return Correction(title, None, misled)
        return Correction(None, None, misled) if misled else None
    if "title" not in doubts or title == text_digest(product.title):
        title = None
    is_open = "price" in doubts or not product.has_price
    if not (price and is_open and price.value not in product.excluded_prices):
        price = None
    is_new = title or (price and price.value != product.price)
    return Correction(title, price, misled) if is_new or misled else None


def _overlooked_tile(
    page: PageOutline, template: SiteTemplate, misled: set[str]
) -> LoneTile | None:
    """A page's only tile, unless the page has a list or a price of its own."""
    tile, product = template.tiles.lone_tile(page), page.product
    if not tile or (page.is_listing and "list" not in misled):
        return None
    if not product or not product.has_price or "price" in misled:
        return tile
    is_in_tile = product.price == tile.price.value and not product.readings
    return tile if is_in_tile and text_digest(product.title) != tile.title.text else None


def reread(page: Page, first: PageOutline, how: Correction, now: datetime) -> PageOutline:
    """The page without its boilerplate, read at the places of its title and price."""
    page = Page(page.name, page.tree.clone(), page.url, page.final_url)
    placed, known = PlacedPage(PageText(page)), PageProduct()
    if how.tile:
        return replace(first, products=read_lone_tile(page, placed, how.tile))
    if span := next((span for span, line in placed.lines.items() if line.text == how.title), None):
        known = replace(known, title=placed.text.excerpt(*span)[:MAX_NAME_LENGTH])
    if price := how.price:
        currency = price.sign and resolve_currency(price.sign, page, placed.text.text)
        known = replace(known, price=price.value, readings=(price.value,), currency=currency)
    is_known = known != PageProduct() and not phrases("not_products").fullmatch(
        fold(known.title or "")
    )
    _remove(page, placed, how.boilerplate, with_markup="markup" in how.misled)
    second = read_outline(page, now, known if is_known else None)
    before = first.product
    if not before and not how.price:
        # Only a tile says that this is a product's page, so it is the tile's price that holds.
        unpriced = [without_price(each) if each.main else each for each in second.products]
        return replace(second, products=unpriced)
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
