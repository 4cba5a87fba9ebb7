"""Finds the amounts of money in a page's text, however they are split into elements."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass, replace
from decimal import Decimal
from itertools import islice

from mapper.shops.visible.page_text import BOUNDARY, PageText, TextBox
from mapper.values.locales import group_mark
from mapper.values.money import column_mark, parse_amount
from mapper.values.money_words import (
    WordKind,
    is_also_a_unit,
    is_also_a_word,
    leading_scale,
    may_end_with_sign,
    possible_currencies,
    rare_sign_currencies,
    sign_pattern,
)
from mapper.values.price_labels import has_label, is_price_label
from mapper.values.text import fold

_NUMBER = re.compile(
    rf"""(?<![\d.,])(?P<whole> \d{{1,3}}(?:[ '’]\d{{3}})+(?!\d) | \d+ )
    (?P<rest> (?:{BOUNDARY}?[.,]{BOUNDARY}?\d+
        | [ ]?{BOUNDARY}[.,][ ]?{BOUNDARY}?\d\d(?!\d) | [.,][ ]{BOUNDARY}\d\d(?!\d))* )""",
    re.VERBOSE,
)
_CENTS = re.compile(
    r"(?P<mark>\s?[.,]\n|\n[.,])?\s{0,3}(?P<sign>[€$£])?\s{0,3}"
    r"(?P<digits>\d\d|[⁰¹²³⁴-⁹]{2})(?![\d%]|[.,]\d)"
)
_NO_CENTS = re.compile(r"\s?[.,]\s?[-–—]{1,2}")
_RANGE_END = re.compile(r"\s{0,2}[-–—]\s{0,2}\d[\d., ]{0,12}[.,]\d\d")
_SCALED = re.compile(r"[^\n(/|*,]{1,30}")
_ENGLISH = re.compile(r"(?i)\b(?:the|and|with|your|add to)\b")
_WORD_BEFORE = re.compile(r"(?<!\w)([^\W\d]{1,3})\.?[^\S\n]{0,2}$")
_WORD_AFTER = re.compile(r"[^\S\n]{0,2}([^\W\d]{2,6})(?!\w)")
_LIKE_MONEY = re.compile(r"\d[\d.,' ]*?(?:[.,]\d\d(?!\d)|[.,][-–—])")
_GROUPED = re.compile(r"\d{1,3}[ .]\d{3}")
_DAYS = re.compile(r"\b[A-Z][a-z]\.?\s?[-–]\s?$")
"""The start of `Mo.-Fr. 9.00`, which is not in francs."""
_LABEL_LENGTH = 30
_CONTEXT_LENGTH = 14
_MAX_NUMBERS = 30_000
_MAX_AMOUNTS = 3000
_MAX_NUMBER_LENGTH = 24


@dataclass(frozen=True)
class ShownAmount:
    """An amount, and the span of the page's text that it covers with its sign."""

    value: Decimal
    sign: str | None
    start: int
    end: int
    box: TextBox
    unclear: str | None = None
    """The digits, if they have two readings. `value` then takes the mark for a thousands mark."""


@dataclass(frozen=True)
class _Sign:
    text: str
    start: int
    end: int
    distance: int


def find_amounts(page: PageText, language: str | None) -> list[ShownAmount]:
    """Numbers with a sign of money, and bare ones that are the whole of a price's element."""
    found = list(islice(_amounts(page), _MAX_AMOUNTS))
    if any(each.sign and not rare_sign_currencies(each.sign) for each, _ in found):
        found = [pair for pair in found if not rare_sign_currencies(pair[0].sign or "")]
    amounts = [amount for amount, _ in found]
    if not any(amount.unclear for amount in amounts):
        return amounts
    mark = column_mark(digits for amount, digits in found if amount.sign)
    grouping = _grouping_mark(language, page.text)
    return [_resolve_unclear(amount, mark, grouping) for amount in amounts]


def _resolve_unclear(amount: ShownAmount, mark: str | None, grouping: str | None) -> ShownAmount:
    """Read `1.299` by the decimal mark of the page's other amounts, and by its language."""
    if not amount.unclear:
        return amount
    sign = amount.unclear[-4]
    if sign == mark and sign != grouping:
        return replace(amount, value=amount.value / 1000, unclear=None)
    is_thousands = sign != mark and (mark or sign == grouping)
    return replace(amount, unclear=None) if is_thousands else amount


def _grouping_mark(language: str | None, text: str) -> str | None:
    """What groups thousands in the page's language. Themes declare English for any text."""
    if not language or language.startswith("en"):
        return "," if is_english(text) else None
    return group_mark(language)


def is_english(text: str) -> bool:
    return _ENGLISH.search(text) is not None


def _amounts(page: PageText) -> Iterator[tuple[ShownAmount, str]]:
    text = page.text
    consumed = 0
    for number in islice(_NUMBER.finditer(text), _MAX_NUMBERS):
        start, end = number.span()
        if start < consumed or end - start > _MAX_NUMBER_LENGTH:
            continue
        box = page.box_at(start)
        digits = number["whole"] + re.sub(r"\s", "", number["rest"])
        sign = None
        if scale := leading_scale(text[end : end + _CONTEXT_LENGTH]):
            if scaled := _scaled_amount(page, start, end, consumed):
                consumed = scaled.end
                yield scaled, ""
            if scaled or scale is WordKind.MULTIPLIER:
                continue
        if not re.search(r"[.,]\d\d?$", digits) and (cents := _raised_cents(page, end)):
            fraction = unicodedata.normalize("NFKC", cents["digits"])
            digits = re.sub(r"\D", "", digits) + "." + fraction
            sign, end = cents["sign"], cents.end()
        before, after = _sign_before(text, start, consumed), _sign_after(text, end)
        if after and _belongs_to_next(text, after, has_own=bool(before), digits=digits):
            after = None
        signs = (before, after) if before or after else _rare_signs(text, start, end, consumed)
        found = [each for each in signs if each and _is_money(page, each, box, start)]
        if found and not sign:
            nearest = min(
                found, key=lambda each: (len(possible_currencies(each.text)) != 1, each.distance)
            )
            sign = nearest.text
        sign = sign or _sign_of_range(text, end)
        if not sign and not _is_bare_price(page, box, start, end):
            if (label := _price_label(page, max(consumed, 1), start, end)) is None:
                continue
            sign = next((each[0] for each in sign_pattern().finditer(label)), None)
        start = min([start, *(each.start for each in found)])
        consumed = end = max([end, *(each.end for each in found)])
        choices = possible_currencies(sign or "")
        currency = choices[0] if len(choices) == 1 else None
        written = f"{sign} {digits}" if before and before.text == sign else digits + (sign or "")
        amount = parse_amount(written, None, currency) or parse_amount(digits, None, currency)
        if amount and amount.value:
            is_whole = _NO_CENTS.match(text, number.end())
            unclear = digits if amount.ambiguous and not is_whole else None
            yield ShownAmount(amount.value, sign, start, end, box, unclear), digits


def _scaled_amount(page: PageText, start: int, end: int, consumed: int) -> ShownAmount | None:
    """An amount in cents or with a multiplier, such as `99¢` or `Rp 25rb`, as far as it runs."""
    text, box = page.text, page.box_at(start)
    before = _sign_before(text, start, consumed)
    first = before.start if before else start
    rest = _SCALED.match(text, end)
    for last in range(rest.end() if rest else end, end, -1):
        written = text[first:last].replace(BOUNDARY, "")
        if text[last].isalnum() and text[last].isascii():
            continue
        amount = parse_amount(written) if leading_scale(text[end:last]) else None
        if amount and amount.value and not amount.ambiguous:
            signs = (found[0] for found in sign_pattern().finditer(written))
            sign = next(signs, None) or ("£" if amount.currency == "GBP" else None)
            is_money = box.has_role("price", 3) or "¢" in written or (sign and sign in written)
            return ShownAmount(amount.value, sign, first, last, box) if is_money else None
    return None


def _raised_cents(page: PageText, end: int) -> re.Match[str] | None:
    """The `99` of `19<sup>99</sup>` or `19€99`."""
    cents = _CENTS.match(page.text, end)
    if not cents:
        return None
    box = page.box_at(cents.start("digits"))
    is_joined = cents["sign"] == "€" and " " not in cents[0] and "\n" not in cents[0]
    is_raised = not cents["digits"].isdecimal() or any(
        "cents" in each.roles and each.start >= end for each in box.lineage(2)
    )
    if cents["mark"] or cents[0][:-2] == BOUNDARY:
        if _fills_an_element(page, box, end) or (not cents["mark"] and box.has_role("price", 2)):
            return cents
        if cents["mark"]:
            return None
    return cents if is_raised or (is_joined and _is_one_price(page, cents)) else None


def _fills_an_element(page: PageText, cents: TextBox, end: int) -> bool:
    """Whether the element around a number and its cents holds only those and one sign."""
    box = next((each for each in cents.lineage() if each.start < end), None)
    if box is None or box.length > _MAX_NUMBER_LENGTH:
        return False
    rest, signs = sign_pattern().subn("", page.text[box.start : box.end], count=1)
    return bool(signs) and not rest.strip(f"0123456789., *\n{BOUNDARY}")


def _is_one_price(page: PageText, cents: re.Match[str]) -> bool:
    """Whether the match is the end of `19€99`, and not of `€19` `€25` side by side."""
    before = page.text[max(cents.start() - _CONTEXT_LENGTH, 0) : cents.start()]
    return "€" not in before and not page.text[cents.end() :][:2].strip().startswith("€")


def _gap_width(gap: str) -> int:
    """How strongly a gap separates a sign from a number, from 0 to 4."""
    if "\n" in gap:
        return 4
    return (" " in gap) + 2 * (BOUNDARY in gap and " " in gap) + (gap == BOUNDARY)


def _sign_before(text: str, start: int, consumed: int) -> _Sign | None:
    low = max(start - _CONTEXT_LENGTH, consumed, 0)
    end = low + len(text[low:start].rstrip())
    if not may_end_with_sign(text[low:end]):
        return None
    signs = [found for found in sign_pattern().finditer(text, low, start) if found.end() >= end - 1]
    if not signs or text[signs[0].end() : end] not in ("", ".") or signs[0][0].endswith("-"):
        return None
    sign, gap = signs[0], text[end:start]
    is_near = "\n" not in gap or text[sign.start() - 1] == "\n"  # Or alone on the line before.
    return _Sign(sign[0], sign.start(), end, _gap_width(gap)) if is_near else None


def _sign_after(text: str, end: int) -> _Sign | None:
    dash = _NO_CENTS.match(text, end)
    at = dash.end() if dash else end
    ahead = text[at : at + _CONTEXT_LENGTH]
    gap = ahead[: len(ahead) - len(ahead.lstrip())]
    sign = sign_pattern().match(text, at + len(gap))
    if sign and ("\n" not in gap or text[sign.end()] == "\n"):
        return _Sign(sign[0], sign.start(), sign.end(), _gap_width(gap))
    return _Sign(",-", end, dash.end(), 0) if dash else None


def _rare_signs(text: str, start: int, end: int, consumed: int) -> tuple[_Sign | None, ...]:
    before = _WORD_BEFORE.search(text, max(start - 6, consumed, 0), start)
    words = filter(None, (before, _WORD_AFTER.match(text, end)))
    return tuple(_Sign(w[1], *w.span(1), 0) for w in words if rare_sign_currencies(w[1]))


def _sign_of_range(text: str, end: int) -> str | None:
    """The sign of the `10,00` in `10,00 – 12,00 €`."""
    upper = _RANGE_END.match(text, end) if text[max(end - 3, 0)] in ".," else None
    sign = _sign_after(text, upper.end()) if upper else None
    return sign.text if sign and not is_also_a_word(sign.text) else None


def _belongs_to_next(text: str, sign: _Sign, *, has_own: bool, digits: str) -> bool:
    """Whether the sign in `5 € 39` goes with the second number."""
    following = re.match(r"([^\S\n]{0,2})\d[\d.,]*", text[sign.end : sign.end + _CONTEXT_LENGTH])
    if not following or sign.text.endswith("-"):
        return False
    if has_own:
        return True
    distance = _gap_width(following[1])
    if distance != sign.distance:
        return distance < sign.distance and not _sign_after(text, sign.end + following.end())
    return digits.isdigit() and not _sign_after(text, sign.end + following.end())


def _is_money(page: PageText, sign: _Sign, box: TextBox, start: int) -> bool:
    if not is_also_a_word(sign.text) and not sign.text.endswith("-"):
        return True
    line_start, line_end = page.line_at(start)
    if _DAYS.search(page.text, max(sign.start - 6, 0), sign.start):
        return False
    has_cents = not sign.text.endswith("-") and _LIKE_MONEY.match(page.text, start, start + 16)
    is_alone = line_end - line_start <= _CONTEXT_LENGTH and page.text[line_start] != "["
    if (is_alone or has_cents) and not is_also_a_unit(sign.text):
        return True
    is_grouped = sign.text.istitle() and _GROUPED.match(page.text, start)
    if is_alone and not sign.text.islower() and (has_cents or is_grouped):
        return True  # Units are in small letters, and English groups no digits as `12 990 Ft` does.
    label = page.text[max(start - 2 * _CONTEXT_LENGTH, 0) : start]
    return has_label(label, "price") or box.has_role("price", 3)


def _is_bare_price(page: PageText, box: TextBox, start: int, end: int) -> bool:
    for each in box.lineage(2):
        if "price" in each.roles and each.length <= end - start + 2:
            return each.end <= end
    return False


def _price_label(page: PageText, low: int, start: int, end: int) -> str | None:
    """The label of a number with cents and no sign, as in `Price: 18.50` or `Price (GBP) 18.50`."""
    text = page.text
    if text[end] != "\n" or not re.fullmatch(r"[.,]\d\d", text[end - 3 : end]):
        return None
    label = text[max(start - _LABEL_LENGTH, low) : start].rstrip().rpartition("\n")[2]
    words = re.sub(r"[():：]", " ", sign_pattern().sub("", label))
    is_price = has_label(label, "price") and is_price_label(" ".join(fold(words).split()))
    return label if is_price else None
