"""A page's products: the markup of every kind, merged, and checked against the shown text."""

from dataclasses import replace
from functools import reduce

from mapper.pages.page import Page
from mapper.pages.products.checking import best_title, checked, shown_first
from mapper.pages.products.choosing import Account, main_accounts
from mapper.pages.products.currencies import currency_of
from mapper.pages.products.embedded import microdata_items, rdfa_items
from mapper.pages.products.evidence import is_a_product
from mapper.pages.products.fields import product_of, rows_of
from mapper.pages.products.found import Found, filled
from mapper.pages.products.items import Item
from mapper.pages.products.jsonld import jsonld_items
from mapper.pages.products.links import (
    canonical_address,
    comparable,
    is_home,
    is_home_page,
    own_address,
)
from mapper.pages.products.markup import entries_in
from mapper.pages.products.offers import read_offer
from mapper.pages.products.opengraph import opengraph_item
from mapper.pages.products.scripts import scripted_brand
from mapper.pages.products.trails import category_of
from mapper.pages.products.visible.headings import title_parts
from mapper.pages.products.visible.outline import Outline
from mapper.pages.products.visible.sight import Sight, sight_of


def products_of(page: Page) -> list[Found]:
    """The product that the page is about, with its variants, and then those that it lists."""
    address = own_address(page)
    base = page.base or address
    graph = opengraph_item(page)
    kinds = [read(page) for read in (jsonld_items, microdata_items, rdfa_items)]
    accounts, stray = _accounts(kinds, base)

    site = graph.text("site")
    names = [*title_parts(page.title, site), *title_parts(graph.text("name") or "", site)]
    sole = [a.product.title for a in accounts if not a.rivals and not a.entry.is_mention]
    from_json = [a.product.title for a in accounts if a.entry.item.node is None]
    sight = sight_of(Outline(page), names + [n for n in sole if n and n in from_json], site)
    main = main_accounts(accounts, sight, names, address)

    extras = [product_of(graph, [], base)]
    if len(stray) == 1:
        extras.insert(0, product_of(Item(), [read_offer(stray[0])], base))
    rows = _merged(main, extras, sight, names, site)
    first = checked(rows[0], sight, page) if sight else rows[0]
    if not is_a_product(first, main, graph, sight, is_home=is_home_page(page)):
        rows = []
    else:
        if sight and len(rows) == 1:
            first = replace(first, sku=first.sku or sight.sku)
        if first.price and not first.currency:
            first = replace(first, currency=currency_of(None, page, ""))
        shared = Found(
            brand=first.brand or scripted_brand(page, first.title or ""),
            category=category_of([item for items in kinds for item in items], first.title, address),
            main=True,
        )
        rows = [first, *(_like(first, rows[0], row) for row in rows[1:])]
        rows = [filled(replace(row, url=_link(row, page, len(rows))), shared) for row in rows]
    others = (row for account in accounts if account not in main for row in account.rows)
    return rows + _distinct([row for row in others if _is_worth_listing(row, rows)])


def _accounts(kinds: list[list[Item]], base: str | None) -> tuple[list[Account], list[Item]]:
    accounts: list[Account] = []
    stray: list[Item] = []
    for items in kinds:
        entries, offers = entries_in(items)
        stray += offers
        read = [(entry, rows_of(entry, base)) for entry in entries]
        titles = {rows[0].title for entry, rows in read if not entry.is_mention} - {None}
        accounts += [Account(entry, rows, max(len(titles) - 1, 0)) for entry, rows in read]
    return accounts, stray


def _merged(
    main: list[Account],
    extras: list[Found],
    sight: Sight | None,
    titles: list[str],
    site: str | None,
) -> list[Found]:
    """The rows of the fullest account. The first is filled from every other source."""
    first, *variants = shown_first(main[0].rows, sight) if main else [Found()]
    others = [*(account.product for account in main[1:]), *extras]
    if variants:
        others = [replace(other, sku=None, gtin=None, mpn=None) for other in others]
    stated = next((account.product.title for account in main if account.product.title), None)
    title = best_title(stated, sight, titles, site) or best_title(extras[-1].title, None, [], site)
    readings = tuple(amount for each in (first, *others) for amount in each.readings)
    first = replace(reduce(filled, others, first), readings=readings)
    return [replace(row, title=title) for row in (first, *variants)]


def _like(first: Found, stated: Found, variant: Found) -> Found:
    """A variant, corrected as the first one was. If that one's price was wrong, so may its be."""
    if variant.price == stated.price:
        prices = {
            "price": first.price,
            "regular_price": variant.regular_price or first.regular_price,
        }
        return replace(variant, currency=first.currency, **prices)
    if (
        stated.price is not None
        and first.price is not None
        and abs(first.price - stated.price) * 100 >= 1
    ):
        return replace(variant, price=None, regular_price=None, currency=first.currency)
    return replace(variant, currency=variant.currency or first.currency)


def _link(product: Found, page: Page, variants: int) -> str | None:
    """The canonical address, unless a variant has its own."""
    own = product.url if product.url and not is_home(product.url) else None
    canonical = canonical_address(page)
    return (own or canonical if variants > 1 else canonical or own) or page.url


def _is_worth_listing(product: Found, main: list[Found]) -> bool:
    if not product.title or product.price is None:
        return False
    own = main[0] if main else Found()
    is_own = product.title == own.title and comparable(product.url or own.url) == comparable(
        own.url
    )
    return not is_own or product.sku not in (None, own.sku)


def _distinct(products: list[Found]) -> list[Found]:
    """Each once, as a list may be marked up in two ways."""
    found: dict[tuple[object, ...], Found] = {}
    for product in products:
        key = product.title, product.variant, product.price, comparable(product.url)
        if key in found and product.sku not in (None, found[key].sku or product.sku):
            key = (*key, product.sku)
        found[key] = filled(found[key], product) if key in found else product
    return list(found.values())
