"""Merges the descriptions of a product in the markup, and checks them against the shown text."""

import re
from collections.abc import Iterable
from dataclasses import replace
from decimal import Decimal
from functools import reduce

from mapper.html.links import url_key
from mapper.html.page import Page
from mapper.shops.currencies import resolve_currency
from mapper.shops.product import (
    PageProduct,
    fill_gaps,
    shared_by_variants,
    with_price_of,
    without_price,
)
from mapper.shops.visible.amounts import ShownAmount
from mapper.shops.visible.price_kinds import ShownPrice
from mapper.shops.visible.price_pairs import (
    adds_tax,
    former_price,
    paid_price,
    prices_beside,
)
from mapper.shops.visible.shown_product import ShownProduct
from mapper.shops.visible.stock import judge_availability
from mapper.values.money_words import may_mean

_DIGITS_SEARCH_LENGTH = 400
_MARKUP_ODDS = 10
"""How much likelier a shown price must be than the markup's, if that is shown too."""
_CENT = Decimal("0.01")
_SCALE_ERRORS = (100, 1000, Decimal("0.01"), Decimal("0.001"))
"""Templates write cents for units, and take a thousands mark for a decimal one."""


def merge_sources(
    main: list[list[PageProduct]], extras: list[PageProduct], visible: ShownProduct | None
) -> list[PageProduct]:
    """The rows of the fullest description, with the first filled from every other source."""
    first, *variants = _shown_first(main[0], visible) if main else [PageProduct()]
    others = [*(rows[0] for rows in main[1:]), *extras]
    if variants:
        others = list(map(shared_by_variants, others))
    # A plainer source may repeat the members' price, say, without its terms.
    excluded = first.excluded_prices
    others = [without_price(other) if other.price in excluded else other for other in others]
    readings = tuple(a for each in (first, *others) for a in each.readings if a not in excluded)
    for other in others:
        if other.sale and not first.sale and other.sale.normal_price == first.price:
            first = with_price_of(first, other)
    return [replace(reduce(fill_gaps, others, first), readings=readings), *variants]


def _shown_first(variants: list[PageProduct], visible: ShownProduct | None) -> list[PageProduct]:
    """The variants, with the one that the page shows first. Failing that, the cheapest in stock."""
    shown = visible.price.value if visible and visible.price else None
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


def cross_check(
    product: PageProduct, visible: ShownProduct | None, page: Page, amounts: list[ShownAmount]
) -> PageProduct:
    """The product with gaps filled from the page, and markup overruled where the page is clear."""
    if visible is None:
        return drop_unshown_price(product, amounts)
    product = replace(
        product,
        availability=judge_availability(product, visible.stock_signs),
        gtin=product.gtin or (None if product.variant_group or product.options else visible.gtin),
    )
    price = _shown_price(product, visible)
    if price is None:
        is_per_measure = _is_shown_per_measure(product, visible)
        return without_price(product) if is_per_measure else drop_unshown_price(product, amounts)
    is_same = product.price is not None and _has_value(price, product.price)
    currency = _currency(product.currency, price.amount.sign, visible, page, is_same=is_same)
    if not is_same:
        product = without_price(product)
    elif product.needs_confirmation and price.kind in ("struck", "other"):
        return without_price(product)
    taxed = product.includes_tax if price.includes_tax is None else price.includes_tax
    product = replace(product, currency=currency, includes_tax=taxed)
    if price.amount.unclear:
        return product if is_same else replace(product, unclear_price=price.amount.unclear)
    regular = former_price(visible.area, price, visible.prices) or product.regular_price
    return replace(product, price=price.value, regular_price=regular)


def drop_unshown_price(product: PageProduct, amounts: list[ShownAmount]) -> PageProduct:
    """The product, without its price if that needs confirmation and the page does not show it."""
    if not product.needs_confirmation:
        return product
    shown = (each for each in amounts if not each.box.has_role("struck"))
    is_shown = any(each.value in product.readings for each in shown)
    return product if is_shown else without_price(product)


def amounts_match(one: Decimal, other: Decimal) -> bool:
    return abs(one - other) < _CENT


def _has_value(price: ShownPrice, amount: Decimal) -> bool:
    is_other_reading = bool(price.amount.unclear) and price.value == amount * 1000
    return is_other_reading or amounts_match(price.value, amount)


def _currency(
    stated: str | None, sign: str | None, visible: ShownProduct, page: Page, *, is_same: bool
) -> str | None:
    if not stated and (not sign or sign.endswith("-")):  # `229,-` is in the currency beside it.
        signs = {each.amount.sign for each in visible.prices} - {None, sign}
        sign = signs.pop() if len(signs) == 1 else sign
    # Many more currencies are written with `$` or a dash than are listed for them.
    if not sign or (stated and (may_mean(sign, stated) or (is_same and sign[-1] in "$-"))):
        return stated
    resolved = resolve_currency(sign, page, visible.area.page.text)
    return resolved or (stated if is_same else None)


def _is_shown_per_measure(product: PageProduct, visible: ShownProduct) -> bool:
    """Whether the page shows the markup's price only as one by weight, length or time."""
    same = (price for price in visible.prices if product.price and _has_value(price, product.price))
    return {price.kind for price in same} == {"measure"}


def _shown_price(product: PageProduct, visible: ShownProduct) -> ShownPrice | None:
    best, stated = visible.price, product.price
    if best is None or best.value in product.excluded_prices:
        return None
    is_in_markup = any(amounts_match(best.value, amount) for amount in product.readings)
    if stated is None:
        return best if is_in_markup or best.is_likely else None
    same = [p for p in visible.prices if _has_value(p, stated) and p.kind != "measure"]
    if best.amount.unclear and best not in same:
        return None
    if best in same or (is_in_markup and (best.is_certain if same else best.is_likely)):
        return best
    if same:
        likeliest = max(same, key=lambda each: (each.probability, each.score))
        is_replaced = _supersedes(best, same, visible) or _outranks(best, likeliest, visible)
        return best if is_replaced else likeliest
    # Iranian shops also give tomans as rials.
    factors = (*_SCALE_ERRORS, 10) if product.currency == "IRR" else _SCALE_ERRORS
    if any(best.value == stated * factor for factor in factors) or int(best.value) == stated:
        return best
    is_doubtful = product.needs_confirmation or _is_shown_per_measure(product, visible)
    if is_doubtful and best.is_likely:
        return best
    if not _may_overrule(best, visible) or _digits_appear(stated, best, visible):
        return None
    is_taxed = best.is_likely and not product.includes_tax and adds_tax(stated, best.value)
    # A script may fill in the price, and leave an extra's as the only one that the page shows.
    is_marked = best.is_labelled or best.features["beside_former"]
    is_like_price = best.features["price_class"] or best.features["tax_note"]
    is_extra = best.value < stated / 3 and may_mean(best.amount.sign or "", product.currency or "")
    is_clear = best.is_certain and (is_marked or (is_like_price and not is_extra))
    return best if is_clear or is_taxed else None


def _may_overrule(best: ShownPrice, visible: ShownProduct) -> bool:
    is_apart = best.features["hidden"] or best.features["under_other_heading"]
    is_usable = bool(best.amount.sign) and best.kind != "net" and not is_apart
    return is_usable and best.is_unqualified and visible.heading.is_sure


def _outranks(best: ShownPrice, stated: ShownPrice, visible: ShownProduct) -> bool:
    """Whether the markup's price is a minor amount, such as another variant's or a first bid."""
    is_far_likelier = best.probability > _MARKUP_ODDS * stated.probability
    is_in_doubt = (
        not stated.is_payable or not stated.is_unqualified or stated.score < best.score - 3
    )
    return best.is_likely and is_far_likelier and is_in_doubt and _may_overrule(best, visible)


def _supersedes(best: ShownPrice, stated: list[ShownPrice], visible: ShownProduct) -> bool:
    """Whether the markup's price is shown beside the best one, struck out or without tax."""
    if not any(price in stated for price in prices_beside(best, visible.prices)):
        return False
    if best.value > stated[0].value:
        is_taxed = bool(best.includes_tax) and adds_tax(stated[0].value, best.value)
        return is_taxed or any(price.kind == "net" for price in stated)
    # Of a bare pair in one line, a style sheet strikes out the higher.
    area = visible.area
    is_pair = any(
        paid_price(area, each, visible.prices).value == best.value
        and area.distance(each.amount.start) == area.distance(best.amount.start)
        for each in stated
    )
    is_former = all(price.kind in ("struck", "regular") for price in stated)
    return best.is_unqualified and (is_former or is_pair)


def _digits_appear(amount: Decimal, best: ShownPrice, visible: ShownProduct) -> bool:
    """Whether the amount's digits stand near the name in some form that was not read as money."""
    whole, _, cents = f"{amount:.2f}".partition(".")
    digits = r"[\s.,']?".join(whole) + (rf"\D{{0,4}}{cents}" if int(cents) else r"(?:[.,]00)?")
    pattern = re.compile(rf"(?<![\d.,]){digits}(?![.,]?\d)")
    page_text = visible.area.page
    end = best.amount.end + _DIGITS_SEARCH_LENGTH
    found = pattern.finditer(page_text.text, visible.heading.end, end)
    is_distinctive = int(cents) or amount >= 20  # A small whole number may be a rating or a count.
    return any(is_distinctive or "price" in page_text.box_at(each.start()).roles for each in found)


def correct_variant(first: PageProduct, stated: PageProduct, variant: PageProduct) -> PageProduct:
    """Apply to a variant the corrections that turned `stated` into `first`.

    If the first variant's price was wrong and this one's differs from it, this one gets no price.
    """
    variant = replace(variant, title=first.title)
    is_same = variant.currency in (None, stated.currency)
    if variant.needs_confirmation and not (stated.needs_confirmation and first.has_price):
        return without_price(variant)
    if variant.includes_tax == stated.includes_tax:
        variant = replace(variant, includes_tax=first.includes_tax)
    if (variant.price, variant.unclear_price) == (stated.price, stated.unclear_price):
        regular = variant.regular_price or first.regular_price
        if first.price != stated.price:
            variant = with_price_of(variant, first)
        return replace(variant, regular_price=regular, currency=first.currency)
    if stated.price and not (first.price and amounts_match(first.price, stated.price)):
        return replace(without_price(variant), currency=first.currency)
    if variant.unclear_price and stated.unclear_price and first.price in stated.readings[:2]:
        price = variant.readings[first.price != stated.readings[0]]
        variant = replace(variant, price=price, unclear_price=None)
    return replace(variant, currency=first.currency) if is_same else variant


def other_products(products: Iterable[PageProduct], main: list[PageProduct]) -> list[PageProduct]:
    """The priced products beside the main one, each once: a list may be marked up in two ways."""
    found: dict[tuple[object, ...], PageProduct] = {}
    for product in products:
        is_main = main and _duplicates_main(product, main[0])
        if is_main or not product.title or not product.has_price:
            continue
        price = product.price or product.unclear_price
        key: tuple[object, ...] = product.title, product.variant, price, url_key(product.url)
        if key in found and product.sku not in (None, found[key].sku or product.sku):
            key = (*key, product.sku)
        found[key] = fill_gaps(found[key], product) if key in found else product
    return list(found.values())


def _duplicates_main(product: PageProduct, main: PageProduct) -> bool:
    is_here = not product.url or url_key(product.url) == url_key(main.url)
    return is_here and product.title == main.title and product.sku in (None, main.sku)
