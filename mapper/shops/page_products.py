"""Reads a page's products: all its markup, merged and checked against the shown text."""

from dataclasses import replace
from datetime import datetime
from typing import NamedTuple

from mapper.html import links
from mapper.html.page import Page
from mapper.shops.brand import find_brand
from mapper.shops.cross_check import (
    correct_variant,
    cross_check,
    drop_unshown_price,
    merge_sources,
    other_products,
)
from mapper.shops.currencies import with_currency_guess
from mapper.shops.listings.products import Listing, with_style_groups
from mapper.shops.main_product import (
    ProductCandidate,
    best_title,
    find_candidates,
    main_candidates,
    page_titles,
)
from mapper.shops.product import PageProduct, fill_gaps, shared_by_variants
from mapper.shops.product_code import with_page_code
from mapper.shops.product_page import is_product_page
from mapper.shops.scripts import scripted_currency
from mapper.shops.state.merging import (
    state_product,
    state_title,
    with_own_product,
    with_state_details,
    with_state_list,
)
from mapper.shops.state.page_state import PageState
from mapper.shops.structured.items import MarkupItem
from mapper.shops.structured.jsonld import jsonld_items
from mapper.shops.structured.microdata import microdata_items, rdfa_items
from mapper.shops.structured.offers import read_offer
from mapper.shops.structured.opengraph import opengraph_item
from mapper.shops.structured.products import breadcrumb_category, read_product
from mapper.shops.visible.amounts import ShownAmount, find_amounts
from mapper.shops.visible.page_text import PageText
from mapper.shops.visible.shown_options import shown_options
from mapper.shops.visible.shown_product import ShownProduct, find_shown_product


class PageReading(NamedTuple):
    """A page's products, and the shown text that they were read from or checked against."""

    products: list[PageProduct]
    text: PageText
    amounts: list[ShownAmount]
    shown: ShownProduct | None


def page_products(page: Page, now: datetime | None = None) -> list[PageProduct]:
    """The product that the page is about, with its variants, and then those that it lists.

    Prices are those that hold at `now`. Without it, their dates are not judged.
    """
    return read_products(page, now).products


def read_products(
    page: Page, now: datetime | None = None, known: PageProduct | None = None
) -> PageReading:
    """Read a page. `known` is what the rest of its site says of its product, and acts as markup."""
    url = links.preferred_url(page)
    base = page.base or url
    opengraph = opengraph_item(page)
    syntaxes = [read(page) for read in (jsonld_items, microdata_items, rdfa_items)]
    candidates, loose_offers = find_candidates(syntaxes, base, now)

    site = opengraph.text("site")
    titles = [known.title] if known and known.title else page_titles(page, opengraph)
    page_text = PageText(page)
    amounts = find_amounts(page_text, page.language)
    visible = find_shown_product(page_text, amounts, titles + _jsonld_names(candidates), site)
    main = main_candidates(candidates, visible, titles, url)

    extras = [read_product(opengraph, [], base, now), *([known] if known else [])]
    if len(loose_offers) == 1:
        extras.insert(0, read_product(MarkupItem(), [read_offer(loose_offers[0], now)], base, now))
    stated, *variants = merge_sources([candidate.rows for candidate in main], extras, visible)
    state = PageState(page, {each.value for each in amounts}.union(stated.readings))
    embedded = [] if variants else state_product(state, stated, visible)
    if not variants:
        stated, *variants = with_own_product(page, stated, embedded, visible)
    named = state_title(embedded, visible)
    name = next((candidate.product.title for candidate in main if candidate.product.title), None)
    title = best_title(name or named, visible, titles, site) or best_title(
        stated.title, None, [], site
    )
    first = replace(cross_check(stated, visible, page, amounts), title=title)

    rows = []
    if known or named or is_product_page(page, first, main, opengraph, visible):
        items = [item for each in syntaxes for item in each]
        shared = PageProduct(
            currency=first.currency or _scripted_currency(page, first, visible),
            brand=first.brand or find_brand(page, visible, title or ""),
            category=breadcrumb_category(items, [title, name], url),
            usual_options=shown_options(visible),
            main=True,
        )
        shared = shared_by_variants(shared) if variants else shared
        own = [first, *(correct_variant(first, stated, each) for each in variants)]
        for row in with_page_code(own, page, visible):
            link = _product_url(row, page, is_variant=bool(variants))
            rows.append(fill_gaps(replace(row, url=link), shared))
        rows = with_state_details(rows, embedded)
    marked = [row for each in candidates for row in each.rows]
    is_settled = known is not None or (bool(rows) and _is_plainly_one_product(rows[0], visible))
    tiles = [] if is_settled else Listing(page, page_text, amounts, marked).products(rows, visible)
    taken = set(main)
    listed = (row for each in candidates if each not in taken for row in each.rows)
    rows += other_products((drop_unshown_price(row, amounts) for row in listed), rows)
    if tiles or not rows:
        rows = with_style_groups(with_state_list(tiles, state, page, page_text, amounts))
    rows = with_currency_guess(rows, page, page_text.text, amounts)
    return PageReading(rows, page_text, amounts, visible)


def _is_plainly_one_product(product: PageProduct, visible: ShownProduct | None) -> bool:
    """Whether code, name, price and button leave no doubt, so that no list need be looked for."""
    if not (visible and visible.price and visible.buttons and (product.sku or product.gtin)):
        return False
    heading = visible.heading
    is_named = heading.is_sure and bool(heading.features["h1"]) and heading.text == product.title
    return is_named and visible.price.is_certain and visible.price.value in product.readings


def _scripted_currency(
    page: Page, product: PageProduct, visible: ShownProduct | None
) -> str | None:
    """The currency of the scripts, for a price with no sign that could contradict them."""
    sign = visible.price.amount.sign if visible and visible.price else None
    is_unsigned = not sign or sign.endswith("-")
    return scripted_currency(page) if product.has_price and is_unsigned else None


def _jsonld_names(candidates: list[ProductCandidate]) -> list[str]:
    sole = (a for a in candidates if not (a.other_count or a.items.is_mention or a.items.item.node))
    return [candidate.product.title for candidate in sole if candidate.product.title][:1]


def _product_url(product: PageProduct, page: Page, *, is_variant: bool) -> str | None:
    own = product.url if product.url and not links.is_home_url(product.url) else None
    if is_variant and own:
        return own
    return links.canonical_url(page) or own or page.url
