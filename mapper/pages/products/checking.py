"""The markup of a page's main product, checked against what the page shows."""

import re
from dataclasses import replace
from decimal import Decimal

from mapper.pages.page import Page
from mapper.pages.products.currencies import currency_of, meanings
from mapper.pages.products.found import Found
from mapper.pages.products.visible.headings import likeness, pairs_of
from mapper.pages.products.visible.prices import CERTAIN, LIKELY, Price, beside, former_price
from mapper.pages.products.visible.sight import Sight
from mapper.pages.products.words import says
from mapper.products.values.text import fold

_SURE_HEADING = 4.5
_WRITTEN_REACH = 400
_CENT = Decimal("0.01")
_SLIPS = (100, 1000, Decimal("0.01"), Decimal("0.001"))
"""Templates write cents for units, and take a thousands mark for a decimal one."""


def checked(product: Found, sight: Sight, page: Page) -> Found:
    """The product with its gaps filled, and its markup overruled where the page is clear."""
    product = replace(
        product,
        availability=_availability(product.availability, sight),
        brand=product.brand or sight.brand,
        gtin=product.gtin or (None if product.variant_group or product.options else sight.gtin),
    )
    price = _shown_price(product, sight)
    if price is None:
        return product
    is_same = product.price is not None and _equal(price.value, product.price)
    currency, sign = product.currency, price.amount.sign
    if sign and currency not in meanings(sign) and not (is_same and sign[-1] in "$-" and currency):
        currency = currency_of(sign, page, sight.scene.outline.text) or (
            currency if is_same else None
        )
    regular = former_price(sight.scene, price, sight.prices) or (
        product.regular_price if is_same else None
    )
    return replace(product, price=price.value, regular_price=regular, currency=currency)


def shown_first(variants: list[Found], sight: Sight | None) -> list[Found]:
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


def best_title(
    name: str | None, sight: Sight | None, titles: list[str], site: str | None
) -> str | None:
    """The markup's name, unless it is padded or cut, or heading and title agree on another."""
    if name and site:
        name = re.sub(rf"(?i)\s[-–—|:]\s{re.escape(site)}$", "", name)
    if not sight or not name:
        return name or (sight.heading.text if sight else None)
    heading = sight.heading
    own, shown = pairs_of(name), pairs_of(heading.text)
    if own == shown or heading.score < _SURE_HEADING:
        return name
    rest = fold(name).replace(fold(heading.text), " ")
    is_padded = "|" in rest or says("sales_talk", rest) or name.endswith(("...", "…"))
    if is_padded and likeness(own, shown) > 0.5:
        return heading.text
    if name.endswith(heading.text) and heading.has_unseen_start:
        return heading.text
    if shown <= own or _is_a_line(name, sight):
        return name
    return heading.text if any(likeness(shown, pairs_of(t)) > 0.7 for t in titles) else name


def _is_a_line(name: str, sight: Sight) -> bool:
    """Whether the name stands by itself beside the heading, or is the heading less its extras."""
    outline, heading = sight.scene.outline, sight.heading
    nearby = outline.text[max(heading.start - 1, 0) : heading.end + 2 * len(name)]
    return pairs_of(name) in map(pairs_of, re.split("[\n\x1f]", nearby))


def _shown_price(product: Found, sight: Sight) -> Price | None:
    """The shown price that confirms or replaces the markup's."""
    best, stated = sight.price, product.price
    if best is None:
        return None
    if any(_equal(best.value, amount) for amount in product.readings):
        is_cheapest_too = stated is None or _equal(best.value, stated)
        if is_cheapest_too or best.score >= CERTAIN:
            return best
    if stated is None:
        return best if best.score >= LIKELY else None
    same = [price for price in sight.prices if _equal(price.value, stated)]
    if same:
        neighbours = beside(best, sight.prices)
        is_former = (
            best.is_unqualified
            and best.value < stated
            and all(p.kind in ("struck", "regular") for p in same)
        )
        is_net = best.value > stated and any(price.kind == "net" for price in same)
        if (is_former or is_net) and any(price in neighbours for price in same):
            return best
        return max(same, key=lambda price: price.score)
    if any(best.value == stated * factor for factor in _SLIPS):
        return best
    is_sure = best.score >= CERTAIN and sight.heading.score >= _SURE_HEADING and best.amount.sign
    return (
        best
        if is_sure and best.is_unqualified and best.kind != "net" and not _is_written(stated, sight)
        else None
    )


def _is_written(amount: Decimal, sight: Sight) -> bool:
    """Whether the amount's digits stand near the name in some form that was not read as money."""
    whole, _, cents = f"{amount:.2f}".partition(".")
    digits = r"[\s.,']?".join(whole) + (rf"\D{{0,4}}{cents}" if int(cents) else r"(?:[.,]00)?")
    pattern = re.compile(rf"(?<![\d.,]){digits}(?![.,]?\d)")
    outline = sight.scene.outline
    last = sight.price.amount.end if sight.price else sight.heading.end
    found = pattern.finditer(outline.text, sight.heading.end, last + _WRITTEN_REACH)
    return any(
        int(cents) or amount >= 20 or "price" in outline.box_at(at.start()).roles for at in found
    )


def _equal(one: Decimal, other: Decimal) -> bool:
    return abs(one - other) < _CENT


def _availability(stated: str | None, sight: Sight) -> str | None:
    states = sight.states
    if stated == "in_stock" and set(states) == {"out_of_stock"} and not sight.can_buy:
        return "out_of_stock"
    if stated == "out_of_stock" and set(states) == {"in_stock"} and sight.can_buy:
        return "in_stock"
    if stated:
        return stated
    if sight.can_buy and states[:1] == ["out_of_stock"] and not sight.is_stock_labelled:
        return "in_stock"  # Themes carry a "sold out" badge that a style sheet hides.
    return states[0] if states else "in_stock" if sight.can_buy else None
