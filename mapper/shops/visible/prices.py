"""Classifies the amounts near a product's name by their labels, and ranks them as its price."""

import math
import re
from dataclasses import dataclass, field, replace
from decimal import Decimal

from mapper.html.elements import STRUCK_TAGS, attribute
from mapper.html.visibility import is_struck_out
from mapper.shops.ranking import NO_CANDIDATE, Features, load_ranker
from mapper.shops.visible.amounts import ShownAmount
from mapper.shops.visible.page_text import TextBox
from mapper.shops.visible.product_area import ProductArea
from mapper.shops.words import phrases
from mapper.values.money_words import possible_currencies, split_tax_note
from mapper.values.price_labels import (
    has_label,
    is_adjustment,
    is_price_label,
    label_pattern,
    measure_length,
    nearest_label,
)
from mapper.values.text import fold

_CERTAIN = 0.9
_LIKELY = 0.6
_STRONG_SCORE = 3.2
_NO_WORDS = re.compile(r"[\s*–-]*(?:\d\d?\s?%\s*)?")
_LARGE_TEXT = re.compile(r"\btext-(?:\d?xl|lg)\b|font-size: ?(?:1[89]|[2-6]\d)p|\bh[1-4]\b|bold\b")
_BADGE = re.compile(r"[^\W\d]+ \d\d? ?%")
_MAX_GAP = 70
_MIN_PROSE_LENGTH = 80
_MAX_PRICE_BOX_LENGTH = 120
_PRICE_ROLES = ("net", "sale", "regular")
_MAX_LABEL_LENGTH = 40
_MAX_CANDIDATES = 60


@dataclass(frozen=True)
class ShownPrice:
    """An amount near the product's name, classified and scored as its price."""

    amount: ShownAmount
    kind: str
    """`plain`, `sale`, `regular`, `struck`, `net`, `measure` (by weight, say) or `other`."""
    is_labelled: bool
    """Whether a word for price comes before the amount."""
    is_unqualified: bool
    """Whether no unknown words come before it, which might make it another thing's price."""
    includes_tax: bool | None
    features: Features = field(default_factory=dict, compare=False)
    """The signals in `data/rankers/price.toml`."""
    score: float = 0
    """The log-odds of this amount against there being no price."""
    probability: float = 0
    """That the price is this amount, or the reduced or taxed one that replaces it."""

    @property
    def value(self) -> Decimal:
        return self.amount.value

    @property
    def is_payable(self) -> bool:
        return self.kind not in ("struck", "measure", "other")

    @property
    def is_likely(self) -> bool:
        """Whether the price may be used where the markup has none."""
        # Among the prices of several variants, none has most of the probability.
        least = _LIKELY / 2 if self.score >= _STRONG_SCORE else _LIKELY
        return self.probability >= least and self.score > 0

    @property
    def is_certain(self) -> bool:
        """Whether the price may overrule the markup."""
        return self.probability >= _CERTAIN and self.score >= 2.5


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
    prices = [replace(p, kind="plain") if _is_gross(area, p, prices) else p for p in prices]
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
            prices.append(_classify(area, amount, low, high))
    return prices[:_MAX_CANDIDATES]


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


def current_price(area: ProductArea, prices: list[ShownPrice]) -> ShownPrice | None:
    """What a buyer pays: the best candidate, or the reduced or taxed price beside it."""
    payable = (price for price in prices if price.is_payable)
    best = max(payable, key=lambda price: (price.probability, price.score), default=None)
    if best is None:
        return None
    return replace(paid_price(area, best, prices), score=best.score, probability=best.probability)


def paid_price(area: ProductArea, price: ShownPrice, prices: list[ShownPrice]) -> ShownPrice:
    """The reduced or taxed price that stands beside a price, or else that price itself."""
    beside = (other for other in prices_beside(price, prices) if other.is_payable)
    return next((other for other in beside if _replaces(area, other, price)), price)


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


def _features(
    area: ProductArea,
    price: ShownPrice,
    prices: list[ShownPrice],
    buttons: list[int],
    is_first: bool,
) -> Features:
    amount, page = price.amount, area.page
    start, end = page.line_at(amount.start)
    around = _own_boxes(area, amount)
    small = [box for box in around if box.length <= _MAX_PRICE_BOX_LENGTH]
    has_price_class = any("price" in box.roles for box in small)
    distance = area.distance(amount.start)
    beside = prices_beside(price, prices)[:1]
    is_bold = any(box.tag in ("b", "strong", "big") or "heading" in box.roles for box in small)
    return {
        "log_distance": math.log2(1 + abs(distance)),
        "before_name": distance < 0,
        "levels_apart": min(area.levels_apart(amount.start), 10),
        "first_after_name": is_first,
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
        "in_margin": area.is_separate(amount.box.margin),
        "under_other_heading": area.is_under_other_heading(amount.start),
        "hidden": area.is_separate(amount.box.hidden),
        "no_sign": amount.sign is None,
    }


def _own_boxes(area: ProductArea, amount: ShownAmount) -> list[TextBox]:
    return [box for box in amount.box.lineage() if not box.covers(area.heading.start)]


def _styling(box: TextBox) -> str:
    return f"{attribute(box.node, 'class')} {attribute(box.node, 'style')}"


def _has_tax_note_below(area: ProductArea, line_end: int) -> bool:
    start, end = area.page.line_at(line_end + 1)
    line = area.page.excerpt(start, min(end, start + _MAX_LABEL_LENGTH))
    return split_tax_note(fold(line))[1] is True


def _classify(area: ProductArea, amount: ShownAmount, low: int, high: int) -> ShownPrice:
    """Classify an amount by its own elements and the text between `low` and `high`."""
    around = _own_boxes(area, amount)
    # A class on an element with several amounts does not say which one it means.
    small = (box for box in around if box.length <= _MAX_PRICE_BOX_LENGTH)
    own = [box for box in small if low <= box.start and box.end <= high]
    start, end = area.page.line_at(amount.start)[0], area.page.line_at(amount.end - 1)[1]
    before = _label_text(area, amount, low, start)
    after = area.shown_text(amount.end, min(end, high, amount.end + _MAX_LABEL_LENGTH))
    before, after = _without_notes(before, after, is_own_element=bool(own))
    label = nearest_label(before)
    # With a colon, the text up to another amount on the line is that amount's label.
    note = after if high > end or ":" not in after else ""
    tax_before, tax_after = (split_tax_note(text)[1] for text in (before, note))
    taxed = tax_after if tax_before is None else tax_before
    if label in (None, "price") and tax_before is False:
        label = "net"
    by_class = next((role for box in own for role in _PRICE_ROLES if role in box.roles), None)
    is_struck = any("struck" in box.roles for box in own) or amount.box.tag in STRUCK_TAGS
    if is_struck or label == "struck":
        kind = "struck"
    elif measure_length(after):
        kind = "measure"
    elif label == "other_before" or _is_other_by_class(own) or is_adjustment(before, after):
        kind = "other"
    elif "net" in (label, by_class) or label_pattern("net").match(note.lstrip(" (*,")):
        kind = "net"
    else:
        kind = next((each for each in (label, by_class) if each in ("sale", "regular")), "plain")
    is_labelled = label in ("price", "sale", "regular") and not has_label(before, "opening")
    is_neutral = sum(map(str.isalpha, label_pattern("neutral").sub("", before))) <= 5
    includes_tax = False if kind == "net" else taxed or None
    is_unqualified = (is_labelled or is_neutral) and not any(box.tag == "label" for box in around)
    return ShownPrice(amount, kind, is_labelled, is_unqualified, includes_tax)


def _without_notes(before: str, after: str, *, is_own_element: bool) -> tuple[str, str]:
    """The words around an amount, less a button's label or a badge such as "Free shipping"."""
    notes = label_pattern("notes")
    is_badge = is_own_element and (notes.fullmatch(before.strip(" !")) or _BADGE.fullmatch(before))
    if is_badge or phrases("buy").fullmatch(before.strip(" -–—|•·")):
        before = ""
    return before, "" if notes.match(after.lstrip("* ")) else after


def _is_other_by_class(own: list[TextBox]) -> bool:
    """Whether the nearest telling class is that of a fee or a saving, with no plain `price` too."""
    box = next((box for box in own if box.roles & {"other_amount", *_PRICE_ROLES}), None)
    if box is None or "other_amount" not in box.roles:
        return False
    return "price" not in attribute(box.node, "class").split()


def _label_text(area: ProductArea, amount: ShownAmount, low: int, line_start: int) -> str:
    """The words before an amount. For one that starts a line, a short line or cell before it."""
    page = area.page
    low = max(low, area.heading.end) if amount.start >= area.heading.end else low
    if line_start < amount.start or line_start <= max(low, 1):
        return area.shown_text(max(low, line_start, amount.start - _MAX_LABEL_LENGTH), amount.start)
    start, end = page.line_at(line_start - 2)
    text = area.shown_text(start, end) if start >= low and end - start <= _MAX_LABEL_LENGTH else ""
    is_cell = any(box.tag in ("td", "dd") and box.start >= end for box in amount.box.lineage())
    is_label = is_price_label(text.rstrip(": "))
    return text if is_cell or is_label or text.endswith(":") else ""
