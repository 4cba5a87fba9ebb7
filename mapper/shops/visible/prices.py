"""Ranks the amounts near a product's name as its price."""

import math
import re
from dataclasses import replace

from mapper.html.elements import attribute
from mapper.shops.ranking import NO_CANDIDATE, Features, load_ranker
from mapper.shops.visible.amounts import ShownAmount
from mapper.shops.visible.page_text import TextBox
from mapper.shops.visible.price_kinds import (
    MAX_LABEL_LENGTH,
    MAX_PRICE_BOX_LENGTH,
    ShownPrice,
    classify,
    own_boxes,
)
from mapper.shops.visible.price_pairs import paid_price, prices_beside, reclassified
from mapper.shops.visible.product_area import ProductArea
from mapper.values.money_words import split_tax_note
from mapper.values.text import fold

_LARGE_TEXT = re.compile(r"\btext-(?:\d?xl|lg)\b|font-size: ?(?:1[89]|[2-6]\d)p|\bh[1-4]\b|bold\b")
_MIN_PROSE_LENGTH = 80
_MAX_CANDIDATES = 60
_ADJOINING_LINES = 3


def prices_near(
    area: ProductArea, amounts: list[ShownAmount], buttons: list[int]
) -> list[ShownPrice]:
    """The product's own amounts, ranked, in the order of the page.

    `buttons` has the distance of each cart button from the heading. Hidden amounts count only if
    the page shows none to pay, since a script may be what reveals the price.
    """
    prices = _classify_near(area, amounts, with_hidden=False)
    if not any(each.is_payable for each in prices):
        prices = _classify_near(area, amounts, with_hidden=True)
    prices = [reclassified(area, each, prices) for each in prices]
    after = (p for p in prices if p.is_payable and p.amount.start > area.heading.start)
    first = next((each for each in after if each.is_unqualified), None)
    prices = [replace(p, features=_features(area, p, prices, buttons, p is first)) for p in prices]

    ranker, payable = load_ranker("price"), [each for each in prices if each.is_payable]
    paid = [paid_price(area, each, prices).value for each in payable]
    ranking = ranker.rank([each.features for each in payable], paid)
    chances = {p.amount.start: c for p, c in zip(payable, ranking.probabilities, strict=True)}
    none = ranker.score(NO_CANDIDATE)
    return [
        replace(
            p, score=ranker.score(p.features) - none, probability=chances.get(p.amount.start, 0)
        )
        for p in prices
    ]


def _classify_near(
    area: ProductArea, amounts: list[ShownAmount], *, with_hidden: bool
) -> list[ShownPrice]:
    prices = []
    for index, amount in enumerate(amounts):
        is_in_name = area.heading.start <= amount.start < area.heading.end
        hidden = amount.box.hidden
        may_be_revealed = with_hidden and not (hidden and "overlay" in hidden.roles)
        if not is_in_name and area.is_near(amount.box, amount.start, with_hidden=may_be_revealed):
            low = amounts[index - 1].end if index else 0
            high = amounts[index + 1].start if index + 1 < len(amounts) else len(area.page.text)
            prices.append(classify(area, amount, low, high))
    return prices[:_MAX_CANDIDATES]


def current_price(area: ProductArea, prices: list[ShownPrice]) -> ShownPrice | None:
    """What a buyer pays: the best candidate, or the reduced or taxed price beside it."""
    payable = (price for price in prices if price.is_payable)
    best = max(payable, key=lambda price: (price.probability, price.score), default=None)
    if best is None:
        return None
    return replace(paid_price(area, best, prices), score=best.score, probability=best.probability)


def _features(
    area: ProductArea,
    price: ShownPrice,
    prices: list[ShownPrice],
    buttons: list[int],
    is_first: bool,
) -> Features:
    amount, page = price.amount, area.page
    start, end = page.line_at(amount.start)
    around = own_boxes(area, amount)
    small = [box for box in around if box.length <= MAX_PRICE_BOX_LENGTH]
    has_price_class = any("price" in box.roles for box in small)
    distance = area.distance(amount.start)
    beside = prices_beside(price, prices)[:1]
    rivals = (p for p in prices_beside(price, prices) if p.is_labelled and p.is_payable)
    has_rival = bool(price.qualifier) and any(_is_rival(price, each) for each in rivals)
    is_bold = any(box.tag in ("b", "strong", "big") or "heading" in box.roles for box in small)
    return {
        "log_distance": math.log2(1 + abs(distance)),
        "before_name": distance < 0,
        "levels_apart": min(area.levels_apart(amount.start), 10),
        "first_after_name": is_first and not has_rival,
        "vague_label": has_rival,
        "before_button": any(-3 <= button - distance <= 15 for button in buttons),
        "after_button": bool(buttons) and distance > max(buttons) + 3,
        "price_class": any("price" in box.roles for box in around),
        "other_class": any("other_amount" in box.roles for box in small),
        "labelled": price.is_labelled,
        "sale": price.kind == "sale",
        "qualified": not price.is_unqualified,
        "tax_note": price.includes_tax is not None or _has_tax_note_below(area, end),
        "beside_former": any(
            p.kind in ("struck", "regular") and p.value > price.value for p in beside
        ),
        "alone_in_line": end - start <= amount.end - amount.start + 3,
        "emphasised": is_bold or any(_LARGE_TEXT.search(_styling(box)) for box in small[:2]),
        "in_prose": end - start > _MIN_PROSE_LENGTH and not has_price_class,
        "in_link": any(box.tag == "a" and "link" in box.contents for box in amount.box.lineage(6)),
        "in_margin": _is_in_margin(area, amount),
        "under_other_heading": area.is_under_other_heading(amount.start),
        "hidden": area.is_separate(amount.box.hidden),
        "only_amount": len({each.value for each in prices}) == 1 and len(buttons) == 1,
        "no_sign": amount.sign is None,
    }


def _is_rival(price: ShownPrice, other: ShownPrice) -> bool:
    """Whether another amount may be the same piece's price, and not one with tax or for many."""
    low, high = sorted((price.value, other.value))
    is_other_label = price.qualifier != other.qualifier
    return is_other_label and high / 3 < low < high and "net" not in (price.kind, other.kind)


def _is_in_margin(area: ProductArea, amount: ShownAmount) -> bool:
    """Whether an amount is in a side column, and not in a mere panel right below the name."""
    margin = amount.box.margin
    if margin is None or not area.is_separate(margin):
        return False
    return bool(margin.contents) or not 0 <= area.distance(amount.start) <= _ADJOINING_LINES


def _styling(box: TextBox) -> str:
    return f"{attribute(box.node, 'class')} {attribute(box.node, 'style')}"


def _has_tax_note_below(area: ProductArea, line_end: int) -> bool:
    start, end = area.page.line_at(line_end + 1)
    line = area.page.excerpt(start, min(end, start + MAX_LABEL_LENGTH))
    return split_tax_note(fold(line))[1] is True
