"""Reads labelled values such as `Brand: Acme`, and tells what kind of value a label announces."""

import re
from collections import defaultdict
from functools import cache, lru_cache
from itertools import islice
from typing import NamedTuple

from mapper.products.options import USUAL_OPTIONS, usual_name
from mapper.shops.visible.page_text import BOUNDARY
from mapper.shops.visible.product_area import ProductArea
from mapper.shops.words import bare
from mapper.values.data_files import load_data
from mapper.values.text import fold, phrase_pattern, split_phrases

_LABELLED = re.compile(
    rf"(?<=[\n{BOUNDARY}|•])(?P<label>[^\n{BOUNDARY}|•:：]{{2,28}}?)\s{{0,2}}(?P<mark>[:：]|(?=[\n{BOUNDARY}]))"
)
_VALUE = re.compile(rf"[\s:：]{{0,6}}(?P<value>[^\n{BOUNDARY}|•]{{1,80}})(?=[\n{BOUNDARY}|•])")
_MAX_COLUMNS = 20
_MAX_LABEL_LENGTH = 40


class LabelledValue(NamedTuple):
    text: str
    start: int


@lru_cache(maxsize=4096)
def label_kind(label: str) -> str | None:
    """The key of `[labels]` in `labels.toml` that lists a label."""
    return _listed_kinds().get(bare(label))


@lru_cache(maxsize=4096)
def likely_label_kind(label: str) -> str | None:
    """The kind of a listed label. For any other, the key of `[words]` that has one of its words."""
    folded = fold(label)
    by_words = (kind for kind, words in _word_patterns().items() if words.search(folded))
    return label_kind(label) or next(by_words, None)


def labelled_values(area: ProductArea) -> dict[str, list[LabelledValue]]:
    """The product's values after listed labels, by their kind."""
    found: dict[str, list[LabelledValue]] = defaultdict(list)
    page = area.page
    for label in _LABELLED.finditer(page.text):
        kind = label_kind(label["label"]) or _option_kind(label["label"])
        value = _VALUE.match(page.text, label.end()) if kind else None
        if kind and value:
            at = value.start("value")
            is_pair = (
                label["mark"] or "\n" not in value[0] or are_neighbours(area, label.start(), at)
            )
            is_label = label_kind(value["value"]) and kind != "stock"
            # A closed tab of details is hidden, and is still the product's.
            is_own = area.is_own(page.box_at(at), at, with_hidden=kind != "stock")
            if is_pair and is_own and not is_label:
                found[kind].append(LabelledValue(value["value"].strip(" ,;】〉"), at))
    return found


def _option_kind(label: str) -> str | None:
    name = usual_name(label)
    return name if name in USUAL_OPTIONS else None


def are_neighbours(area: ProductArea, label: int, value: int) -> bool:
    """Whether two lines are the two cells of a row, and not a heading over a list."""
    for box in area.page.box_at(label).lineage():
        if box.tag in ("dt", "th", "td") or box.covers(value):
            is_row = box.covers(value) and box.end <= area.page.line_at(value)[1]
            is_cell = area.page.box_at(value).is_within("dd", "td")
            return is_row or (box.tag in ("dt", "th", "td") and is_cell)
    return False


def column_label(area: ProductArea, at: int) -> str | None:
    """The heading over the table cell that starts at a position, if its row holds only labels."""
    page = area.page
    if page.text[at - 1] != "\n":
        return None
    cell = next((box for box in page.box_at(at).lineage() if box.tag == "td"), None)
    row = cell.parent if cell and at - cell.start <= 2 else None
    table = next((box for box in row.lineage(3) if box.tag == "table"), None) if row else None
    top = table.node.css_first("tr") if table else None
    if not (cell and row and top) or top.mem_id == row.node.mem_id:
        return None
    headings, cells = (list(islice(each.iter(), _MAX_COLUMNS)) for each in (top, row.node))
    if len(headings) != len(cells):
        return None
    boxes = [page.box_around(each) for each in headings]
    texts = [page.excerpt(b.start, min(b.end, b.start + _MAX_LABEL_LENGTH)) for b in boxes if b]
    # Otherwise the first row is a label and its value, like the rest.
    is_heading_row = all(each.tag == "th" for each in headings) or (
        sum(bool(likely_label_kind(text)) for text in texts) >= 2
        and not re.search(r"\d", "".join(texts))
        and not label_kind(page.excerpt(*page.line_at(row.start + 1))[:_MAX_LABEL_LENGTH])
    )
    own = (
        text for text, each in zip(texts, cells, strict=False) if each.mem_id == cell.node.mem_id
    )
    label = next(own, "")
    return label if is_heading_row and likely_label_kind(label) else None


@cache
def _listed_kinds() -> dict[str, str]:
    labels = load_data("mapper.shops", "labels")["labels"]
    # A label that two kinds list is of the first.
    pairs = [(bare(label), kind) for kind, text in labels.items() for label in split_phrases(text)]
    return dict(reversed(pairs))


@cache
def _word_patterns() -> dict[str, re.Pattern[str]]:
    words = load_data("mapper.shops", "labels")["words"]
    return {kind: phrase_pattern(text) for kind, text in words.items()}
