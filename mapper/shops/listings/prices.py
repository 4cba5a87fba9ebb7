"""Aligns the amounts of similar tiles in columns, and picks what a buyer pays in each tile."""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass
from decimal import Decimal
from functools import lru_cache
from itertools import permutations

from mapper.html.visibility import is_struck_out
from mapper.shops.listings.titles import TileText
from mapper.shops.visible.amounts import ShownAmount
from mapper.shops.visible.page_text import BOUNDARY, TextBox
from mapper.shops.words import phrases
from mapper.values.money_words import possible_currencies, split_tax_note
from mapper.values.price_labels import is_adjustment, label_pattern, measure_length, nearest_label
from mapper.values.text import fold

_MAX_LABEL_LENGTH = 40
_MAX_AMOUNTS = 12
_CLASS_KINDS = {
    "struck": "struck",
    "other_amount": "other",
    "net": "net",
    "sale": "sale",
    "regular": "regular",
}
_PAYABLE = ("plain", "sale", "regular", "net")
_RANGE = re.compile(r"[-–—~〜～]|to|bis|a|à|tot|do|до")
_PER_UNIT = re.compile(r"\d ?[^\W\d]{1,6}\.? ?[=:]$")


@dataclass(eq=False, slots=True)
class TileAmount:
    """An amount in a tile, with what its words and elements say of it."""

    amount: ShownAmount
    kind: str
    """`plain`, `sale`, `regular`, `struck`, `net` or `other`."""
    is_by_class: bool
    """Whether only a class gave the kind."""
    before: str
    unknown_letters: int
    """How much text comes before it that is no known label."""
    includes_tax: bool | None
    is_hidden: bool
    column: tuple[object, ...]
    score: float = 0

    @property
    def value(self) -> Decimal:
        return self.amount.value


@dataclass(frozen=True)
class TilePrice:
    """What a buyer pays, and the higher price that the tile shows beside it."""

    now: TileAmount
    former: Decimal | None


def find_prices(titles: list[TileText]) -> dict[TileText, TilePrice]:
    """The price in each tile that has one."""
    rows = {title: _amounts(title) for title in titles}
    columns: defaultdict[tuple[object, ...], list[TileAmount]] = defaultdict(list)
    for row in rows.values():
        for each in row:
            columns[each.column].append(each)
    if 2 * sum(any(a.kind in _PAYABLE for a in row) for row in rows.values()) < len(rows):
        # A class that leaves most tiles with no price means something else in this shop.
        for each in (each for row in rows.values() for each in row if each.is_by_class):
            each.kind = "plain"
    varies = any(len({each.value for each in column}) > 1 for column in columns.values())
    for column in columns.values():
        is_fee = varies and len(column) > 2 and len({each.value for each in column}) == 1
        for each in column:
            each.score += len(column) / len(rows) - 1.5 * is_fee
    prices = {title: _choose(row) for title, row in rows.items()}
    return {title: price for title, price in prices.items() if price}


def _choose(row: list[TileAmount]) -> TilePrice | None:
    row = [each for each in row if not each.is_hidden] or row
    _mark_savings(row)
    if len(row) == 2 and {each.kind for each in row} == {"struck", "plain"}:
        low, high = sorted(row, key=lambda each: each.value)
        if low.is_by_class and low.value < high.value and not high.unknown_letters:
            low.kind, high.kind = "plain", "struck"  # A former price is never the lower one.
    payable = [each for each in row if each.kind in _PAYABLE]
    best = max(payable, key=lambda each: each.score, default=None)
    if best is None:
        return None
    for other in payable:
        if _replaces(other, best):
            best = other
    higher = [each for each in row if each.value > best.value and _is_same_currency(each, best)]
    former = (each for each in higher if _is_former(each, best, row) and not each.amount.unclear)
    return TilePrice(best, next((each.value for each in former), None))


def _mark_savings(row: list[TileAmount]) -> None:
    """Of three amounts, the one that is the difference of the others is no price."""
    for old, new, saved in permutations(row, 3) if len(row) <= 4 else ():
        is_sum = old.value == new.value + saved.value and new.value != saved.value
        is_likelier = (new.score, new.value) > (saved.score, saved.value)
        if (
            is_sum
            and new.kind in _PAYABLE
            and (is_likelier or abs(new.score - saved.score) < 0.7 and new.value > saved.value)
        ):
            saved.kind = "other"


def _replaces(other: TileAmount, best: TileAmount) -> bool:
    if other is best or not _is_same_currency(other, best) or other.kind == "net":
        return False
    if best.kind == "net":
        return 1 < other.value / best.value < Decimal("1.28")
    if other.unknown_letters or other.value >= best.value:
        return False
    if best.kind == "regular" or (other.kind == "sale" and best.kind != "sale"):
        return other.value > best.value / 20
    if best.includes_tax and not other.includes_tax:
        return False
    gap = max(other.amount.start - best.amount.end, best.amount.start - other.amount.end)
    is_alike = other.score > best.score - 1.4 and (other.kind == "sale" or best.kind != "sale")
    return (
        is_alike and gap <= 25 and other.value > best.value / 5 and not other.before.endswith("(")
    )


def _is_former(other: TileAmount, price: TileAmount, row: list[TileAmount]) -> bool:
    if other.kind in ("struck", "regular") and not _RANGE.fullmatch(other.before):
        return True
    is_pair = len(row) == 2 and other.kind == "plain" and not (other.before or price.before)
    return is_pair and other.includes_tax == price.includes_tax


def _is_same_currency(one: TileAmount, other: TileAmount) -> bool:
    signs = one.amount.sign, other.amount.sign
    if signs[0] == signs[1]:
        return True
    own, theirs = (set(possible_currencies(sign or "")) for sign in signs)
    return not own or not theirs or not own.isdisjoint(theirs)


def _amounts(title: TileText) -> list[TileAmount]:
    tile = title.tile
    amounts = [a for a in tile.amounts if not title.start <= a.start < title.end][:_MAX_AMOUNTS]
    edges = sorted([(title.start, title.end), *((a.start, a.end) for a in amounts)])
    row: list[TileAmount] = []
    seen: Counter[tuple[object, ...]] = Counter()
    for amount in amounts:
        low = max([tile.start, *(end for _, end in edges if end <= amount.start)])
        high = min([tile.end, *(start for start, _ in edges if start >= amount.end)])
        each = _classify(title, amount, low, high)
        if row and _RANGE.fullmatch(each.before) and each.value > row[-1].value:
            each.kind, each.is_by_class = "other", False  # The upper end of a range.
        seen[each.column] += 1
        each.column = (*each.column, seen[each.column])
        each.score -= 0.2 * sum(earlier.kind in _PAYABLE for earlier in row)
        row.append(each)
    return row


def _classify(title: TileText, amount: ShownAmount, low: int, high: int) -> TileAmount:
    """Classify an amount by the text from `low` to `high`, and by the elements within that."""
    tile, outline = title.tile, title.tile.outline
    page = outline.page
    around = list(tile.lineage(amount.box))[:5]
    own = [box for box in around if low <= box.start + 1 and box.end <= high]
    start, end = page.line_at(amount.start)[0], page.line_at(amount.end - 1)[1]
    before = _words(page.text[max(low, start, amount.start - _MAX_LABEL_LENGTH) : amount.start])
    after = _words(page.text[amount.end : min(high, end, amount.end + _MAX_LABEL_LENGTH)])
    above = ""
    if not before and low < start - 1:
        above = _words(page.text[max(low, page.line_at(start - 2)[0]) : start])
        before = above if len(above) < _MAX_LABEL_LENGTH and _is_label(above) else ""
    is_followed = high <= end and high != title.start and high < tile.end
    if (
        is_followed
        and not (own and own[-1].end > amount.end)
        and (":" in after or _is_label(after))
    ):
        after = ""  # These words are the next amount's label.
    elif not after and end < high and own and own[-1].end > end:
        below = _words(page.text[end : min(high, own[-1].end, page.line_at(end + 1)[1])])
        after = below if below.startswith("/") or label_pattern("net").fullmatch(below) else ""
    kind, taxed, unknown = _read_label(before, after)
    if (
        not before
        and own
        and own[-1].start < start - 2
        and nearest_label(above[-_MAX_LABEL_LENGTH:]) == "other_before"
    ):
        unknown = 6  # Under "Members", but also under "Free shipping".
    by_class = next((k for box in own for r, k in _CLASS_KINDS.items() if r in box.roles), None)
    is_struck = any(_is_struck(title, box) for box in around)
    is_by_class = not is_struck and kind in ("plain", "sale", "regular") and by_class is not None
    if is_struck:
        kind = "struck"
    elif by_class and (kind == "plain" or (is_by_class and by_class in ("struck", "other"))):
        kind = by_class
    is_marked = any("price" in box.roles for box in around)
    score = 1.0 * is_marked + 0.5 * (kind == "sale") + 0.5 * bool(amount.sign)
    score -= min(unknown / 4, 2.5) + 0.5 * before.endswith("(")
    column = (*map(outline.label, around[:3]), kind == "struck")
    is_hidden = tile.hides(amount.box)
    return TileAmount(amount, kind, is_by_class, before, unknown, taxed, is_hidden, column, score)


def _is_struck(title: TileText, box: TextBox) -> bool:
    return "struck" in box.roles and is_struck_out(box.tag, title.tile.outline.attributes(box))


def _words(text: str) -> str:
    return fold(" ".join(text.replace(BOUNDARY, " ").split()))


@lru_cache(maxsize=2048)
def _is_label(text: str) -> bool:
    kinds = ("struck", "regular", "sale", "neutral")
    is_known = any(label_pattern(kind).fullmatch(text.strip(":. ")) for kind in kinds)
    return is_known or text.endswith(":")


@lru_cache(maxsize=4096)
def _read_label(before: str, after: str) -> tuple[str, bool | None, int]:
    """The kind that the words around an amount give it, its tax, and the unknown letters before."""
    before = (
        phrases("buy").sub("", before).strip(" -–") if phrases("buy").search(before) else before
    )
    label = nearest_label(before)
    tax_before, tax_after = (split_tax_note(text)[1] for text in (before, after))
    taxed = tax_after if tax_before is None else tax_before
    if label == "struck" or before == "de":
        kind = "struck"
    elif measure_length(after) or _PER_UNIT.search(before):
        kind = "other"
    elif label == "other_before" or is_adjustment(before if before != "-" else "", after):
        kind = "other"
    elif label == "net" or tax_before is False or label_pattern("net").match(after.lstrip(" (*,")):
        kind, taxed = "net", False
    else:
        kind = label if label in ("sale", "regular") else "plain"
    rest = phrases("controls", "listings").sub("", label_pattern("neutral").sub("", before))
    unknown = 0 if label or tax_before is not None else sum(map(str.isalpha, rest))
    return kind, taxed if kind == "net" else taxed or None, unknown if unknown > 3 else 0
