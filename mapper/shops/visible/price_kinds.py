"""Classifies an amount by its label and its elements: a price, a former one, a fee and so on."""

import re
from dataclasses import dataclass, field
from decimal import Decimal
from itertools import islice

from mapper.html.elements import STRUCK_TAGS, attribute
from mapper.shops.ranking import Features
from mapper.shops.visible.amounts import ShownAmount
from mapper.shops.visible.page_text import TextBox
from mapper.shops.visible.product_area import ProductArea
from mapper.shops.words import phrases
from mapper.values.money_words import split_tax_note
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
_BADGE = re.compile(r"[^\W\d]+ \d\d? ?%")
_SENTENCE_END = re.compile(r"[^\W\d]{5}[.!]\s+$")
_PRICE_ROLES = ("net", "sale", "regular")
_MAX_COLUMNS = 12
MAX_PRICE_BOX_LENGTH = 120
MAX_LABEL_LENGTH = 40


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
    qualifier: str
    """The unknown letters beside a word for price, which may mean "usual", "our" or "trade"."""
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


def own_boxes(area: ProductArea, amount: ShownAmount) -> list[TextBox]:
    return [box for box in amount.box.lineage() if not box.covers(area.heading.start)]


def classify(area: ProductArea, amount: ShownAmount, low: int, high: int) -> ShownPrice:
    """Classify an amount by its own elements and the text between `low` and `high`."""
    around = own_boxes(area, amount)
    # A class on an element with several amounts does not say which one it means.
    small = (box for box in around if box.length <= MAX_PRICE_BOX_LENGTH)
    own = [box for box in small if low <= box.start and box.end <= high]
    start, end = area.page.line_at(amount.start)[0], area.page.line_at(amount.end - 1)[1]
    before = _label_text(area, amount, low, start)
    after = area.shown_text(amount.end, min(end, high, amount.end + MAX_LABEL_LENGTH))
    before, after = _without_notes(before, after, is_own_element=bool(own))
    label = nearest_label(before)
    # With a colon or an open bracket, the text up to the line's next amount is that one's label.
    is_next_label = high <= end and (":" in after or after.count("(") > after.count(")"))
    note = "" if is_next_label else after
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
    rest = label_pattern("price").sub("", split_tax_note(before)[0])
    qualifier = "".join(filter(str.isalpha, rest)) if label == "price" else ""
    return ShownPrice(amount, kind, is_labelled, is_unqualified, includes_tax, qualifier)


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
    if line_start == amount.start and (header := _column_header(area, amount)):
        return header
    low = max(low, area.heading.end) if amount.start >= area.heading.end else low
    if low == area.heading.end and page.text[low : amount.start] in (" - ", " – "):
        return ""
    if amount.start - line_start > 2 * MAX_LABEL_LENGTH and _SENTENCE_END.search(
        page.text, amount.start - 10, amount.start
    ):
        return ""
    if line_start < amount.start or line_start <= max(low, 1):
        return area.shown_text(max(low, line_start, amount.start - MAX_LABEL_LENGTH), amount.start)
    start, end = page.line_at(line_start - 2)
    text = area.shown_text(start, end) if start >= low and end - start <= MAX_LABEL_LENGTH else ""
    is_cell = any(box.tag in ("td", "dd") and box.start >= end for box in amount.box.lineage())
    is_label = is_price_label(text.rstrip(": "))
    return text if is_cell or is_label or text.endswith(":") else ""


def _column_header(area: ProductArea, amount: ShownAmount) -> str | None:
    """The label at the top of an amount's column, in a table that starts with a row of labels."""
    cell = next((box for box in amount.box.lineage() if box.tag == "td"), None)
    row = cell.parent if cell and cell.length <= MAX_LABEL_LENGTH else None
    table = next((box for box in row.lineage() if box.tag == "table"), None) if row else None
    top = table.node.css_first("tr") if table else None
    if cell is None or row is None or top is None or top.mem_id == row.node.mem_id:
        return None
    headers, cells = (list(islice(each.iter(), _MAX_COLUMNS)) for each in (top, row.node))
    texts = [fold(" ".join(each.text().split())) for each in headers]
    if not 1 < len(headers) == len(cells) or re.search(r"\d(?!\d? ?%)", " ".join(texts)):
        return None
    own = (text for text, each in zip(texts, cells, strict=True) if each.mem_id == cell.node.mem_id)
    # "Price" over many rows says nothing of which row is the product's.
    has_one_row = table is not None and table.length - row.length < len("  ".join(texts)) + 4
    vague = (None,) if has_one_row else (None, "price")
    return next((text for text in own if nearest_label(text) not in vague), None)
