"""Joins the products of embedded state with what the page marks up and shows, which wins."""

from dataclasses import replace
from decimal import Decimal

from mapper.html.links import url_key
from mapper.html.page import Page
from mapper.shops.cross_check import merge_sources
from mapper.shops.product import PageProduct, fill_gaps, shared_by_variants, without_price
from mapper.shops.state.form_variants import choice_variants, form_variants
from mapper.shops.state.page_state import PageState
from mapper.shops.state.paging import is_paged
from mapper.shops.state.placeholders import lacks_content
from mapper.shops.visible.amounts import ShownAmount
from mapper.shops.visible.page_text import PageText
from mapper.shops.visible.shown_product import ShownProduct
from mapper.shops.words import bigrams, name_similarity


def state_product(
    state: PageState, stated: PageProduct, visible: ShownProduct | None
) -> list[PageProduct]:
    """The state's product or its variants, with no price if the page gives another."""
    rows = state.own_rows(stated.title if stated.has_price else None)
    prices = _page_prices(stated, visible)
    if not rows or not prices:
        return rows
    currencies = {stated.currency, rows[0].currency} - {None}
    if len(currencies) < 2 and any(row.price in prices for row in rows):
        return rows
    sole = (
        rows[0]
        if len(rows) == 1
        else shared_by_variants(replace(rows[0], options=(), variant_group=None))
    )
    return [replace(without_price(sole), readings=(), currency=None)]


def _page_prices(stated: PageProduct, visible: ShownProduct | None) -> set[Decimal]:
    if visible and visible.price:
        return {visible.price.value}
    return {stated.price} if stated.price else set()


def state_title(own: list[PageProduct], visible: ShownProduct | None) -> str | None:
    """The product's title, as the heading has it if it does, if the state offers it for sale."""
    if not own or not own[0].has_price or own[0].needs_confirmation:
        return None
    heading = visible.heading.text if visible else None
    return heading if name_similarity(heading, own[0].title) > 0.5 else own[0].title


def with_state_details(rows: list[PageProduct], own: list[PageProduct]) -> list[PageProduct]:
    """A sole product, with what neither its markup nor its text has."""
    if len(rows) == len(own) == 1 and not own[0].needs_confirmation:
        return [fill_gaps(rows[0], without_price(own[0]))]
    return rows


def with_own_product(
    page: Page, stated: PageProduct, own: list[PageProduct], visible: ShownProduct | None
) -> list[PageProduct]:
    """The markup's product as the variants in its form or state, or else with its gaps filled."""
    rows = form_variants(page, stated, visible)
    if len(rows) < 2:
        rows = own if len(own) > 1 else choice_variants(page, stated, visible)
    if len(rows) > 1:
        return merge_sources([_as_variants(rows, stated)], [], visible)
    if own and visible:  # These three come last, after what the page shows.
        own = [replace(own[0], sku=None, availability=None, brand=None)]
    return merge_sources([[stated]], own, visible)


def _as_variants(rows: list[PageProduct], parent: PageProduct) -> list[PageProduct]:
    """Variants with the fields of their product, and its codes on the one that they belong to."""
    own = next((row for row in rows if row.sku and row.sku == parent.sku), None)
    group = (None if own else parent.sku) or rows[0].variant_group
    shared = replace(shared_by_variants(without_price(parent)), readings=())
    with_codes = replace(shared, gtin=parent.gtin, mpn=parent.mpn)
    return [
        fill_gaps(replace(row, variant_group=group), with_codes if row is own else shared)
        for row in sorted(rows, key=lambda row: row is not own)
    ]


def with_state_list(
    tiles: list[PageProduct],
    state: PageState,
    page: Page,
    text: PageText,
    amounts: list[ShownAmount],
) -> list[PageProduct]:
    """The shown list with its gaps filled from the state, or the state's if none is shown."""
    if tiles and all(tile.sku and tile.url for tile in tiles):
        return tiles
    rows = state.list_rows()
    if tiles:
        by_url = {url_key(row.url): row for row in rows if row.url}
        return [_filled(tile, by_url.get(url_key(tile.url))) for tile in tiles]
    rows = [row for row in rows if row.has_price]
    if not rows or lacks_content(page, (text, amounts)):
        return rows
    lines = {
        bigrams(text.excerpt(*line)) for line in text.lines() if not text.box_at(line[0]).aside
    }
    named = [row for row in rows if bigrams(row.title or "") in lines]
    prices = {amount.value for amount in amounts if not amount.box.has_role("struck")}
    if len(named) < max(len(rows) / 2, 2):
        return rows if is_paged(state.main_list[0][0]) and len(prices) < 3 else []
    return named if len(prices) < 2 else [row for row in named if row.price in prices]


def _filled(tile: PageProduct, row: PageProduct | None) -> PageProduct:
    if row is None:
        return tile
    currency = row.currency if row.price == tile.price else None
    return fill_gaps(tile, replace(without_price(row), currency=currency))
