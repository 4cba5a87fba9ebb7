"""Relates the prices that stand together: former and reduced, or without and with tax."""

import re
from collections.abc import Iterator
from dataclasses import replace
from decimal import Decimal

from mapper.html.visibility import is_struck_out
from mapper.shops.visible.price_kinds import (
    ShownPrice,
)
from mapper.shops.visible.product_area import ProductArea
from mapper.values.money_words import possible_currencies, sign_pattern, split_tax_note

_NO_WORDS = re.compile(r"[\s*–-]*(?:\d\d?\s?%\s*)?")
_PERCENTAGE = re.compile(r"(?<![\d.,])(\d\d?)\s{0,2}%|%\s?(\d\d?)(?![\d.,])")
_MAX_GAP = 70
_MAX_BADGE_LETTERS = 12
_BADGE_REACH = 40


def reclassified(area: ProductArea, price: ShownPrice, prices: list[ShownPrice]) -> ShownPrice:
    """A price with the kind that the amounts beside it give it."""
    if _is_gross(area, price, prices):
        return replace(price, kind="plain")
    is_former = price.kind == "plain" and _is_reduced(area, price, prices)
    return replace(price, kind="regular") if is_former else price


def _is_reduced(area: ProductArea, price: ShownPrice, prices: list[ShownPrice]) -> bool:
    """Whether a shown discount or saving leads from this price to a lower one beside it."""
    beside = prices_beside(price, prices)
    savings = {each.value for each in beside if each.kind == "other"}
    for lower in beside:
        if lower.kind != "plain" or not lower.is_unqualified or lower.value >= price.value:
            continue
        first, last = sorted((price.amount, lower.amount), key=lambda amount: amount.start)
        rates = _discounts(area, max(first.start - _BADGE_REACH, 0), last.end + _BADGE_REACH)
        discount = 100 - 100 * lower.value / price.value
        if price.value - lower.value in savings or any(abs(r - discount) < 1 for r in rates):
            return True
    return False


def _discounts(area: ProductArea, start: int, end: int) -> Iterator[int]:
    """The percentages in a span that are no rate of tax, and have too few words to set terms."""
    page = area.page
    for found in _PERCENTAGE.finditer(page.text, start, end):
        line = page.excerpt(*page.line_at(found.start()))
        rest = sign_pattern().sub("", split_tax_note(line)[0])
        if "%" in rest and sum(map(str.isalpha, rest)) <= _MAX_BADGE_LETTERS:
            yield int(found[1] or found[2])


def _is_gross(area: ProductArea, price: ShownPrice, prices: list[ShownPrice]) -> bool:
    """Whether a price that only a class calls old is the gross of the net amount below it."""
    if price.kind != "struck" or not price.is_unqualified:
        return False
    if any(is_struck_out(box.tag, box.node.attributes) for box in price.amount.box.lineage()):
        return False
    others = [
        each for each in prices_beside(price, prices) if each.kind not in ("measure", "other")
    ]
    if [each.kind for each in others] != ["net"]:
        return False
    page, net = area.page, others[0]
    line_start = page.line_at(net.amount.start)[0]
    is_labelled_below = price.amount.end < line_start < net.amount.start
    return is_labelled_below and adds_tax(net.value, price.value)


def adds_tax(net: Decimal, gross: Decimal) -> bool:
    """Whether one amount is the other plus a rate that a sales tax may have, such as 5.5 or 19%."""
    rate = (gross / net - 1) * 100 if net else 0
    return 2 < rate < 28 and abs(rate - round(rate * 2) / Decimal(2)) < 0.1


def paid_price(area: ProductArea, price: ShownPrice, prices: list[ShownPrice]) -> ShownPrice:
    """The reduced or taxed price that stands beside a price, or else that price itself."""
    beside = [other for other in prices_beside(price, prices) if other.is_payable]
    if price.kind == "plain" and sum(_is_in_same_row(price, each) for each in beside) > 1:
        return price
    return next((other for other in beside if _replaces(area, other, price)), price)


def _is_in_same_row(price: ShownPrice, other: ShownPrice) -> bool:
    """Whether two plain prices fill cells of one row, as those for several quantities do."""
    own, theirs = (
        next((b for b in p.amount.box.lineage() if b.tag == "td"), None) for p in (price, other)
    )
    is_row = own and theirs and own is not theirs and own.parent is theirs.parent
    return bool(is_row) and other.kind == "plain"


def former_price(area: ProductArea, price: ShownPrice, prices: list[ShownPrice]) -> Decimal | None:
    former = (
        each
        for each in prices_beside(price, prices)
        if each.kind in ("struck", "regular")
        or (each.kind == "plain" and _are_a_pair(area, price, each, in_range=False))
    )
    higher = (each for each in former if each.value > price.value and not each.amount.unclear)
    return next((each.value for each in higher), None)


def prices_beside(price: ShownPrice, prices: list[ShownPrice]) -> list[ShownPrice]:
    """The other prices in the same currency that stand close to one, the closest first."""

    def gap(other: ShownPrice) -> int:
        return max(other.amount.start - price.amount.end, price.amount.start - other.amount.end)

    def is_same_currency(other: ShownPrice) -> bool:
        own, theirs = (set(possible_currencies(each.amount.sign or "")) for each in (price, other))
        return not own or not theirs or not own.isdisjoint(theirs)

    near = (each for each in prices if each is not price and gap(each) <= _MAX_GAP)
    return sorted(filter(is_same_currency, near), key=gap)


def _replaces(area: ProductArea, other: ShownPrice, best: ShownPrice) -> bool:
    if best.kind == "net":
        return other.kind != "net" and 1 < other.value / best.value < Decimal("1.28")
    if other.includes_tax and best.includes_tax is None and adds_tax(best.value, other.value):
        return other.is_unqualified and other.kind == "plain"
    is_lower = best.value / 10 < other.value < best.value
    if other.kind == "net" or not other.is_unqualified or not is_lower:
        return False
    if best.kind == "regular" or (other.kind == "sale" and best.kind == "plain"):
        return True
    return best.kind == "plain" and other.value > best.value / 4 and _are_a_pair(area, best, other)


def _are_a_pair(
    area: ProductArea, one: ShownPrice, other: ShownPrice, *, in_range: bool = True
) -> bool:
    """Whether two prices have no words between them. A style sheet strikes out the higher."""
    first, second = sorted((one.amount, other.amount), key=lambda amount: amount.start)
    between = _NO_WORDS.fullmatch(area.page.text, first.end, second.start)
    return between is not None and (in_range or between[0].strip() not in ("-", "–"))
