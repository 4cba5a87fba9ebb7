"""Several descriptions of a product, made into one."""

from dataclasses import replace
from functools import reduce

from mapper.pages.products.checking import are_equal
from mapper.pages.products.choosing import Account
from mapper.pages.products.found import Found, filled
from mapper.pages.products.links import comparable
from mapper.pages.products.visible.sight import Sight


def merged(main: list[Account], extras: list[Found], sight: Sight | None) -> list[Found]:
    """The rows of the fullest account. The first is filled from every other source."""
    first, *variants = _shown_first(main[0].rows, sight) if main else [Found()]
    others = [*(account.product for account in main[1:]), *extras]
    if variants:
        others = [replace(other, sku=None, gtin=None, mpn=None) for other in others]
    readings = tuple(amount for each in (first, *others) for amount in each.readings)
    return [replace(reduce(filled, others, first), readings=readings), *variants]


def corrected_like(first: Found, stated: Found, variant: Found) -> Found:
    """A variant, corrected as the first one was. If that one's price was wrong, so may its be."""
    variant = replace(variant, title=first.title)
    if variant.price == stated.price:
        regular = variant.regular_price or first.regular_price
        return replace(variant, price=first.price, regular_price=regular, currency=first.currency)
    if stated.price and first.price and not are_equal(first.price, stated.price):
        return replace(variant, price=None, regular_price=None, currency=first.currency)
    is_same = variant.currency in (None, stated.currency)
    return replace(variant, currency=first.currency) if is_same else variant


def other_products(accounts: list[Account], main: list[Found]) -> list[Found]:
    """The priced products beside the main one, each once: a list may be marked up in two ways."""
    found: dict[tuple[object, ...], Found] = {}
    for product in (row for account in accounts for row in account.rows):
        if not product.title or not product.price or (main and _repeats(product, main[0])):
            continue
        key: tuple[object, ...] = (
            product.title,
            product.variant,
            product.price,
            comparable(product.url),
        )
        if key in found and product.sku not in (None, found[key].sku or product.sku):
            key = (*key, product.sku)
        found[key] = filled(found[key], product) if key in found else product
    return list(found.values())


def _repeats(product: Found, main: Found) -> bool:
    is_here = not product.url or comparable(product.url) == comparable(main.url)
    return is_here and product.title == main.title and product.sku in (None, main.sku)


def _shown_first(variants: list[Found], sight: Sight | None) -> list[Found]:
    """The variants, with the one that the page shows first. Failing that, the cheapest in stock."""
    shown = sight.price.value if sight and sight.price else None
    first = min(
        variants,
        key=lambda each: (
            each.price is None or each.price != shown,
            each.availability == "out_of_stock",
            each.price is None,
            each.price or 0,
        ),
    )
    return [first, *(each for each in variants if each is not first)]
