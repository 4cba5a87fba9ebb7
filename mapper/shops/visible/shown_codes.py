"""Finds the words of a page that may be its product's code, each with its features."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

from mapper.html.elements import attribute
from mapper.shops.visible.labels import (
    LabelledValue,
    are_neighbours,
    column_label,
    label_kind,
    likely_label_kind,
)
from mapper.shops.visible.page_text import BOUNDARY, TextBox
from mapper.shops.visible.product_area import ProductArea
from mapper.shops.words import bare, has_phrase
from mapper.values.text import PLACEHOLDERS

_CHARACTER = r"[\dA-Za-zÀ-ɏΑ-ωЁ-џ]"
_WORD = re.compile(
    rf"(?<!{_CHARACTER})(?:(?:{_CHARACTER}{{1,20}}+[-_/]){{0,6}}(?={_CHARACTER}{{0,20}}\d)"
    rf"{_CHARACTER}++(?:(?:[-_./+]|,(?=\d)){_CHARACTER}++)*+"
    rf"|(?:(?<=[:\n{BOUNDARY}])|(?<=: ))(?:[A-Z]{{2,}}+|[a-z]++(?=_))(?:[-_][A-Za-z]++)*+"
    rf"(?=[\n{BOUNDARY}]))"
)
_SPACED_CODE = re.compile(
    rf"(?:[A-Z\d][A-Z\d./-]{{0,15}} ){{1,3}}[A-Z\d][A-Z\d./-]{{0,15}}(?= ?[\n{BOUNDARY}|)])"
)
_BEFORE = re.compile(
    r"(?P<mark>(?:[(\[](?=\s{0,3}[:：]))?[\s:：#№°.\-–]{0,8}+)"
    rf"(?P<label>[^\n{BOUNDARY}|•·,;:：(\[（【〈\d]{{0,32}}+)(?P<edge>.?)",
    re.DOTALL,
)
"""Matches the text before a code, read backwards."""
_JOINED_WORD = re.compile(r"(?<=\d)[A-Z][a-z]{3,}$")
_PREFIX = re.compile(r"(?<=[:：#.(\n\x1f]) ?[A-Z]{1,4}[ .]$")
_WHOLE_VALUE = re.compile(r"(?!\d\d? )[\w./+-]{2,40}(?: [\w./+-]{1,20}){0,2}")
"""What may be a code as a whole. It does not start with a count, as "2 lamps" does."""
_PLAIN_WORD = re.compile(r"(?<!\S)[^\W\d_]{2,}(?!\S)")
_END = re.compile(rf" ?[\n{BOUNDARY}|•·()\]）】〉]|[,;.]\s| [-–/] | ?[^\W\d][\w .-]{{1,20}}[:：#]")
"""The end of a value: that of its element or clause, or the next label."""
_CODE_CLASS = re.compile(
    r"(?i)sku|arti[ck]ul|(?:prod|prd|item|arti|goods|style|order)[a-z]{0,4}[-_]{0,2}"
    r"(?:code|n[or]\b|num|id\b|ref|article)|(?<![a-z])(?:code|kod|cod|codigo|ref|reference|artnr)(?![a-z])"
)
_LONG_NUMBER = re.compile(r"[\w./-]{0,8}(?:\d[./-]?){5}[\w./-]{0,20}\n")
_CLAUSE_END = re.compile(r"(?:[a-zа-я]{5}[.!]|\s[/–-])\s+")
_NEXT_WORD = re.compile(r"\)? ([^\W\d]+)\b(?![\w .-]{0,20}[:：#])")
_ANY_CODE = re.compile(r"(?i)(?:.{0,20} )?[ckк][oóо][dд]\w{0,3}")
_PERCENT_OFF = re.compile(r"(?:[-−]|\b(?:for|get) )\d\d? ?%")
_NAMING_ATTRIBUTES = ("class", "id", "itemprop", "data-testid", "data-test", "data-qa")
_LOOK_BACK = 44
_LINES_BEFORE = 150
_MAX_WORDS = 1500
_MAX_LENGTH = 40
_MIN_PROSE_LENGTH = 10
_ADJACENT_LINES = 4
_NEAR_LINES = 30
_DASHES = (" - ", " – ")
_CODE_LABELS = ("sku", "style", "code_like")


@dataclass(frozen=True)
class ShownCode:
    text: str
    start: int
    """Where its label starts, if it has one."""
    end: int
    label: str
    features: dict[str, float]


def shown_codes(area: ProductArea, labelled: list[LabelledValue]) -> list[ShownCode]:
    """The words with a digit, or in capitals, that are near the name or have a code's label.

    The values that are `labelled` as a sku count too, whatever their form.
    """
    text = area.page.text
    start = area.heading.start
    for _ in range(_LINES_BEFORE):
        start = max(text.rfind("\n", 0, start), 0)
    words = zip(_WORD.finditer(text, start), range(_MAX_WORDS), strict=False)
    found: list[ShownCode] = []
    for word, _ in words:
        is_new = not found or word.start() >= found[-1].end
        if is_new and len(word[0]) <= _MAX_LENGTH and (code := _shown_code(area, *word.span())):
            found.append(code)
    spans = {(code.end - len(code.text), code.end) for code in found}
    for value, at in labelled[:_MAX_WORDS]:
        is_new = (at, at + len(value)) not in spans and value not in PLACEHOLDERS
        is_value = is_new and _WHOLE_VALUE.fullmatch(value)
        if is_value and (code := _shown_code(area, at, at + len(value), is_whole=True)):
            code.features["has_words"] = any(not w.isupper() for w in _PLAIN_WORD.findall(value))
            found.append(code)
    _mark_specifications(area, found)
    return list(_with_rivals(area, found))


def _shown_code(
    area: ProductArea, start: int, end: int, *, is_whole: bool = False
) -> ShownCode | None:
    page, heading = area.page, area.heading
    label_start, label, mark = _label_before(area, start)
    if prefix := _PREFIX.search(page.text, max(start - 6, 0), start):  # As in "SKU: AB 123".
        earlier = _label_before(area, at := prefix.end() - len(prefix[0].lstrip()))
        if not label_kind(label) and label_kind(earlier[1]):
            start, (label_start, label, mark) = at, earlier
    if not is_whole and (joined := _JOINED_WORD.search(page.text, start, end)):
        end = joined.start()  # As in "Item #123Model #AB4".
    distance = area.distance(start)
    is_near = -_ADJACENT_LINES * 2 <= distance <= _NEAR_LINES
    is_marked = bool(mark.strip(" -–"))
    has_number_sign = "#" in mark or "№" in mark
    if has_number_sign and label_kind(f"{label} no"):  # As in "Stock #".
        label += " no"
    is_bracketed = page.text[label_start - 1] in "([（【"
    is_caption = (
        label[:1].isupper() and label.count(" ") < 3 and _LONG_NUMBER.match(page.text, start)
    )
    is_label = label and (is_marked or is_bracketed or is_caption)
    kind = likely_label_kind(label) if is_label else label_kind(label)
    box = page.box_at(start)
    spaced = None if is_whole else _SPACED_CODE.match(page.text, start)
    if spaced and (kind in _CODE_LABELS or (not label and _has_code_class(box, len(spaced[0])))):
        end = spaced.end()
    is_ended = bool(_END.match(page.text, end))
    has_class = is_ended and _has_code_class(box, end - label_start)
    if not (is_near or has_class or kind in _CODE_LABELS):
        return None
    if not area.is_own(box, start, with_hidden=True) and not _is_beside_name(area, box, kind):
        return None
    has_colon = ":" in mark or "：" in mark
    is_set_off = has_colon or is_bracketed or page.text[label_start - 1] == BOUNDARY
    if has_number_sign and page.text[start - 2] == BOUNDARY:  # "#123" is an element of its own.
        is_set_off = True
    is_in_name = heading.start <= start < heading.end and not (
        is_set_off and (kind or has_number_sign)
    )
    if is_in_name and kind != "sku":  # As in "Perfume No. 5".
        kind = None
    elif kind in _CODE_LABELS and _ANY_CODE.fullmatch(label) and _is_coupon(area, start, end):
        kind = "other"
    is_alone = is_ended and (page.text[start - 1] in f"\n{BOUNDARY}([（【" or mark in _DASHES)
    has_label = bool(kind or (label and (has_colon or "\n" in mark)))
    is_before_prose = bool((word := _NEXT_WORD.match(page.text, end)) and word[1].islower())
    features: dict[str, float] = {
        "shown": 1,
        f"label_{kind or 'unknown'}": has_label,
        "number_sign": has_number_sign and kind in (None, "code_like"),
        "code_class": has_class and kind not in ("gtin", "mpn", "other"),
        "alone": is_alone and not has_label and not has_colon,
        "in_sentence": not (is_ended or (kind and is_marked)),
        "label_in_sentence": kind == "code_like" and not has_colon and _is_prose(label),
        "runs_on": not is_ended,
        "before_prose": is_before_prose,
        "amid_prose": is_before_prose and label_start - page.line_at(start)[0] > _MIN_PROSE_LENGTH,
        "in_name": is_in_name,
        "adjacent": abs(distance) <= _ADJACENT_LINES,
        "near": is_near,
        "hidden": area.is_separate(box.hidden),
        "in_margin": area.is_separate(box.margin),
        "in_link": any(each.tag == "a" and "link" in each.contents for each in box.lineage(2)),
        "in_price": box.has_role("price", 2) and not kind,
    }
    text = _with_ascii_digits(page.text[start:end])
    if not kind:
        label_start, label = start, ""
    return ShownCode(text, label_start, end, bare(label), features)


def _with_ascii_digits(text: str) -> str:
    return "".join(str(int(each)) if each.isdecimal() else each for each in text)


def _is_coupon(area: ProductArea, start: int, end: int) -> bool:
    """Whether a code starts with a word, as SUMMER20 does, on a line that speaks of a discount."""
    page = area.page
    line_start, line_end = page.line_at(start)
    around = page.text[max(start - _LOOK_BACK, line_start) : min(end + _LOOK_BACK, line_end)]
    is_offer = bool(_PERCENT_OFF.search(around)) or has_phrase(around, "discounts", "labels")
    return is_offer and page.text[start : start + 3].isalpha()


def _is_prose(label: str) -> bool:
    return label[:1].islower() and label.count(" ") >= 2


def _label_before(area: ProductArea, at: int) -> tuple[int, str, str]:
    """Where the label before a position starts, its text, and the marks between the two."""
    if heading := column_label(area, at):
        return at, heading, ":"
    found = _BEFORE.match(area.page.text[max(at - _LOOK_BACK, 0) : at][::-1])
    assert found
    label, mark = found["label"][::-1].strip(), found["mark"]
    start = at - found.end("label")
    is_heading_over = "\n" in mark and not {":", "：", "#"}.intersection(mark)
    if is_heading_over and not (label_kind(label) == "sku" or are_neighbours(area, start, at)):
        return at, "", ""
    tail = _CLAUSE_END.split(label)[-1]  # As in "Made of brass. Item #123".
    if not label_kind(label) and label_kind(tail):
        return area.page.text.rfind(tail, 0, at), tail, mark
    if label and not label_kind(label) and likely_label_kind(label) == "code_like":
        tail = " ".join(label.split()[-2:])  # As in "Cotton shirt Item no. 123".
        for words in (tail, tail.rpartition(" ")[2]):
            if label_kind(words) == "sku" and (mark.strip() or " " in words):
                return area.page.text.rfind(words, 0, at), words, mark
    return start, label, mark


def _is_beside_name(area: ProductArea, box: TextBox, kind: str | None) -> bool:
    """Whether a labelled code shares the breadcrumbs' bar, just above the name."""
    return kind == "sku" and -_ADJACENT_LINES <= area.distance(box.end - 1) <= 0


def _has_code_class(box: TextBox, length: int) -> bool:
    around = (each.node for each in box.lineage(2) if each.length <= length + _LOOK_BACK)
    names = (attribute(node, name) for node in around for name in _NAMING_ATTRIBUTES)
    return bool(_CODE_CLASS.search(" ".join(names)))


def _mark_specifications(area: ProductArea, codes: list[ShownCode]) -> None:
    """Mark values with unknown labels that follow one another, as technical details do."""
    unknown = (each for each in codes if each.features.get("label_unknown"))
    for pair in pairwise(unknown):
        if area.distance(pair[1].start) - area.distance(pair[0].start) <= _ADJACENT_LINES:
            for each in pair:
                each.features["among_specifications"] = 1


def _with_rivals(area: ProductArea, codes: list[ShownCode]) -> Iterator[ShownCode]:
    """The codes, marked where the same label has other values: those of variants or accessories."""
    groups: defaultdict[str, list[ShownCode]] = defaultdict(list)
    for code in codes:
        groups[code.label or ("class" if code.features["code_class"] else code.text)].append(code)
    for group in groups.values():
        # A value and its first word start at one place, and are no rivals.
        count = len(set({code.end - len(code.text): code.text for code in group}.values()))
        nearest = min(group, key=lambda c: (c.features["hidden"], abs(area.distance(c.end))))
        box = area.page.box_at(nearest.end - 1)
        is_listed = "link" in box.contents or (count > 2 and box.is_within("td"))
        is_close = nearest.features["adjacent"] or (count == 2 and nearest.features["near"])
        stands_out = is_close and not is_listed
        for code in group:
            code.features["one_of_several"] = count > 1 and not (
                stands_out and code.start == nearest.start
            )
            yield code
