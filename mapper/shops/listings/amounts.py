"""Classifies the amounts in a tile by their labels, their elements and their table's headings."""

import re
from collections import Counter
from dataclasses import dataclass
from decimal import Decimal
from functools import lru_cache

from mapper.html.visibility import is_struck_out
from mapper.shops.listings.tiles import Outline
from mapper.shops.listings.titles import TileText
from mapper.shops.visible.amounts import ShownAmount
from mapper.shops.visible.page_text import BOUNDARY, TextBox
from mapper.shops.visible.stock_phrases import state_in
from mapper.shops.words import phrases
from mapper.values.money_words import split_tax_note
from mapper.values.price_labels import is_adjustment, label_pattern, measure_length, nearest_label
from mapper.values.text import fold

_MAX_LABEL_LENGTH = 40
_MAX_AMOUNTS = 12
_MAX_COLUMNS = 30
_CLASS_KINDS = {
    "struck": "struck",
    "other_amount": "other",
    "net": "net",
    "sale": "sale",
    "regular": "regular",
}
PAYABLE = ("plain", "sale", "regular", "net")
RANGE = re.compile(r"[-–—~〜～]|to|bis|a|à|tot|do|до")
_BULK = re.compile(r"(?:[2-9]|\d\d+) ?(?:\+|[-–] ?\d+)")
_TIMES = re.compile(r"[x×] ?\d")
_PER_UNIT = re.compile(r"\d ?[^\W\d]{1,6}\.? ?[=:]$")


@dataclass(eq=False, slots=True)
class TileAmount:
    """An amount in a tile, with what its words and elements say of it."""

    amount: ShownAmount
    kind: str
    """`plain`, `sale`, `regular`, `struck`, `net` or `other`."""
    is_by_class: bool
    """Whether only a class gave the kind."""
    line: int
    before: str
    after: str
    is_conditional: bool
    """Whether it may be only for members, for a way to pay or for a quantity."""
    unknown_letters: int
    """How much text comes before it that is no known label."""
    includes_tax: bool | None
    is_hidden: bool
    column: tuple[object, ...]
    score: float = 0

    @property
    def value(self) -> Decimal:
        return self.amount.value

    @property
    def has_remark(self) -> bool:
        """Whether words follow it that prices do not usually have, such as "in any six"."""
        return self.kind == "plain" and _is_remark(self.after)


def tile_amounts(title: TileText) -> list[TileAmount]:
    """The amounts of a tile that are not part of its name."""
    tile = title.tile
    amounts = [a for a in tile.amounts if not title.start <= a.start < title.end][:_MAX_AMOUNTS]
    edges = sorted([(title.start, title.end), *((a.start, a.end) for a in amounts)])
    row: list[TileAmount] = []
    seen: Counter[tuple[object, ...]] = Counter()
    for amount in amounts:
        low = max([tile.start, *(end for _, end in edges if end <= amount.start)])
        high = min([tile.end, *(start for start, _ in edges if start >= amount.end)])
        each = _classify(title, amount, low, high)
        if row and RANGE.fullmatch(each.before) and each.value > row[-1].value:
            each.kind, each.is_by_class = "other", False  # The upper end of a range.
        seen[each.column] += 1
        each.column = (*each.column, seen[each.column])
        each.score -= 0.2 * sum(earlier.kind in PAYABLE for earlier in row)
        row.append(each)
    return row


def _classify(title: TileText, amount: ShownAmount, low: int, high: int) -> TileAmount:
    """Classify an amount by the text from `low` to `high`, and by the elements within that."""
    tile, outline = title.tile, title.tile.outline
    around = list(tile.lineage(amount.box))[:5]
    own = [box for box in around if low <= box.start + 1 and box.end <= high]
    before, above = _words_before(outline, amount, low)
    after = _words_after(title, amount, own, high)
    heading = "" if before else _column_heading(outline, around)
    before = before or (heading if nearest_label(heading) or split_tax_note(heading)[1] else "")
    kind, taxed, unknown = _read_label(before, after)
    is_wrapped = bool(own) and own[-1].start < outline.page.line_at(amount.start)[0] - 2
    if not before and is_wrapped and nearest_label(above[-_MAX_LABEL_LENGTH:]) == "other_before":
        unknown = 6  # Under "Members", but also under "Free shipping".
    by_class = next((k for box in own for r, k in _CLASS_KINDS.items() if r in box.roles), None)
    is_struck = any(_is_struck(title, box) for box in around)
    is_by_class = not is_struck and kind in ("plain", "sale", "regular") and by_class is not None
    if is_struck:
        kind = "struck"
    elif by_class and (kind == "plain" or (is_by_class and by_class in ("struck", "other"))):
        kind = by_class
    score = 1.0 * any("price" in box.roles for box in around)
    score += 0.5 * (kind == "sale") + 0.5 * bool(amount.sign)
    score -= min(unknown / 4, 2.5) + 0.5 * before.endswith("(")
    label = before or heading or (above if len(above) < _MAX_LABEL_LENGTH // 2 else "")
    is_for_some = any("conditional" in outline.kinds(box) for box in own)
    return TileAmount(
        amount,
        kind,
        is_by_class,
        outline.page.line_number(amount.start),
        before,
        after,
        is_conditional=is_for_some or _is_condition(label, after),
        unknown_letters=unknown,
        includes_tax=taxed,
        is_hidden=tile.hides(amount.box),
        column=(*map(outline.label, around[:3]), kind == "struck"),
        score=score,
    )


def _words_before(outline: Outline, amount: ShownAmount, low: int) -> tuple[str, str]:
    """An amount's label and, if it starts its line, the line above, which may be that label."""
    page = outline.page
    start = page.line_at(amount.start)[0]
    before = _words(page.text[max(low, start, amount.start - _MAX_LABEL_LENGTH) : amount.start])
    if before or low >= start - 1:
        return before, ""
    above_start = page.line_at(start - 2)[0]
    above = _words(page.text[max(low, above_start) : start])
    if low > above_start and not above.endswith(":"):  # It ends the line of something else.
        return "", ""
    return (above if len(above) < _MAX_LABEL_LENGTH and _is_label(above) else ""), above


def _words_after(title: TileText, amount: ShownAmount, own: list[TextBox], high: int) -> str:
    """What follows an amount in its line, or a measure or a tax note just below it."""
    page = title.tile.outline.page
    end = page.line_at(amount.end - 1)[1]
    own_end = own[-1].end if own else amount.end
    after = _words(page.text[amount.end : min(high, end, amount.end + _MAX_LABEL_LENGTH)])
    is_followed = high <= end and high != title.start and high < title.tile.end
    if is_followed and own_end <= amount.end and (":" in after or _is_label(after)):
        return ""  # These words are the next amount's label.
    if is_followed and after.startswith("(") and ")" not in after:
        return ""
    if not after and end < high and own_end > end:
        below = _words(page.text[end : min(high, own_end, page.line_at(end + 1)[1])])
        return below if below.startswith("/") or label_pattern("net").fullmatch(below) else ""
    return after


def _column_heading(outline: Outline, around: list[TextBox]) -> str:
    """The words over an amount's cell, if the first row of its table has no amounts."""
    cell = next((box for box in around if box.tag == "td"), None)
    row = cell.parent if cell else None
    if not cell or not row or not row.parent:
        return ""
    groups = (g for g in outline.children[row.parent.parent][:4] if g.tag in ("thead", "tbody"))
    first = next((each for group in groups for each in outline.children[group][:1]), row)
    cells, headings = outline.children[row], outline.children[first]
    if first in outline.priced or len(cells) != len(headings) or len(cells) > _MAX_COLUMNS:
        return ""
    heading = headings[cells.index(cell)]
    is_heading = heading.length < _MAX_LABEL_LENGTH and "img" not in heading.contents
    return _words(outline.page.text[heading.start : heading.end]) if is_heading else ""


@lru_cache(maxsize=4096)
def _is_condition(label: str, after: str) -> bool:
    if phrases("no_conditions", "listings").search(f"{label} | {after}"):
        return False
    is_named = phrases("conditions", "listings").search(f"{label} | {after}") or _BULK.match(label)
    is_tax_note = split_tax_note(after)[1] is not None
    is_clause = phrases("condition_starts", "listings").match(after.lstrip("*( "))
    return bool(is_named or (is_clause and not is_tax_note))


@lru_cache(maxsize=4096)
def _is_remark(after: str) -> bool:
    if _TIMES.match(after):
        return True
    if not after or "%" in after or split_tax_note(after)[1] is not None or state_in(after):
        return False
    labels = map(label_pattern, ("sale", "price", "neutral"))
    for usual in (phrases("controls", "listings"), phrases("buy"), *labels):
        after = usual.sub("", after)
    return sum(map(str.isalpha, after)) > 3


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
    if phrases("buy").search(before):
        before = phrases("buy").sub("", before).strip(" -–")
    label = nearest_label(before)
    tax_before, tax_after = (split_tax_note(text)[1] for text in (before, after))
    taxed = tax_after if tax_before is None else tax_before
    is_former = not before and label_pattern("regular").fullmatch(after.strip(" ()."))
    if label == "struck" or before == "de" or is_former:
        kind = "struck"
    elif (
        measure_length(after)
        or _PER_UNIT.search(before)
        or label == "other_before"
        or is_adjustment(before if before != "-" else "", after)
    ):
        kind = "other"
    elif label == "net" or tax_before is False or label_pattern("net").match(after.lstrip(" (*,")):
        kind, taxed = "net", False
    else:
        kind = label if label in ("sale", "regular") else "plain"
    rest = phrases("controls", "listings").sub("", label_pattern("neutral").sub("", before))
    unknown = 0 if label or tax_before is not None else sum(map(str.isalpha, rest))
    return kind, taxed if kind == "net" else taxed or None, unknown if unknown > 3 else 0
