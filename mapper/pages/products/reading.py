"""A page's products: the markup of every kind, merged, and checked against the shown text."""

from dataclasses import replace

from mapper.pages.page import Page
from mapper.pages.products import links
from mapper.pages.products.checking import checked
from mapper.pages.products.choosing import Account, accounts_in, main_accounts
from mapper.pages.products.embedded import microdata_items, rdfa_items
from mapper.pages.products.evidence import is_a_product
from mapper.pages.products.fields import product_of
from mapper.pages.products.found import Found, filled
from mapper.pages.products.items import Item
from mapper.pages.products.jsonld import jsonld_items
from mapper.pages.products.merging import corrected_like, merged, other_products
from mapper.pages.products.offers import read_offer
from mapper.pages.products.opengraph import opengraph_item
from mapper.pages.products.scripts import scripted_brand, scripted_currency
from mapper.pages.products.titles import best_title, page_titles
from mapper.pages.products.trails import category_of
from mapper.pages.products.visible.outline import Outline
from mapper.pages.products.visible.sight import sight_of


def products_of(page: Page) -> list[Found]:
    """The product that the page is about, with its variants, and then those that it lists."""
    address = links.own_address(page)
    base = page.base or address
    graph = opengraph_item(page)
    kinds = [read(page) for read in (jsonld_items, microdata_items, rdfa_items)]
    accounts, stray_offers = accounts_in(kinds, base)

    site = graph.text("site")
    titles = page_titles(page, graph)
    sight = sight_of(Outline(page), titles + _unseen_names(accounts), site)
    main = main_accounts(accounts, sight, titles, address)

    extras = [product_of(graph, [], base)]
    if len(stray_offers) == 1:
        extras.insert(0, product_of(Item(), [read_offer(stray_offers[0])], base))
    stated, *variants = merged(main, extras, sight)
    name = next((account.product.title for account in main if account.product.title), None)
    title = best_title(name, sight, titles, site) or best_title(stated.title, None, [], site)
    first = replace(checked(stated, sight, page) if sight else stated, title=title)

    rows = []
    if is_a_product(first, main, graph, sight, is_home=links.is_home_page(page)):
        shared = Found(
            sku=sight.sku if sight and not variants else None,
            currency=first.currency or (scripted_currency(page) if first.price else None),
            brand=first.brand or scripted_brand(page, title or ""),
            category=category_of([item for items in kinds for item in items], title, address),
            main=True,
        )
        for row in (first, *(corrected_like(first, stated, each) for each in variants)):
            link = _link(row, page, is_variant=bool(variants))
            rows.append(filled(replace(row, url=link), shared))
    taken = set(main)
    return rows + other_products([each for each in accounts if each not in taken], rows)


def _unseen_names(accounts: list[Account]) -> list[str]:
    """The name of the one product in JSON-LD, which helps to find its heading."""
    sole = (a for a in accounts if not (a.rivals or a.entry.is_mention or a.entry.item.node))
    return [account.product.title for account in sole if account.product.title][:1]


def _link(product: Found, page: Page, *, is_variant: bool) -> str | None:
    """The canonical address, unless a variant has its own."""
    own = product.url if product.url and not links.is_home(product.url) else None
    if is_variant and own:
        return own
    return links.canonical_address(page) or own or page.url
