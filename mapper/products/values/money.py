"""Amounts and currencies. A value that is not clearly one amount is no amount."""

import re
import unicodedata
from collections.abc import Iterable
from decimal import Decimal
from functools import cache, lru_cache
from typing import NamedTuple

from mapper.products.knowledge import table

LARGEST = Decimal(10**12)
"""Amounts are below this, and have six decimals at most, so that a store can keep them exactly."""

_USUAL = re.compile(r"([0-9]{1,12}(?:\.[0-9]{1,2})?)(?: ([A-Z]{3}))?")
_NUMBER = re.compile(r"(?:\d(?:[\d.,'’ ]*\d)?|(?<![^\W\d])[.,]\d+)(?:[eE][+-]?\d{1,2}(?!\w))?")
_GROUPED = re.compile(r"[1-9]\d{0,2}(?:(?:_\d{2})*|(?:_\d{3})*)_\d{3}|\d+")
_WORDS = re.compile(r"[^\s\d(),:;/*.=–—-]+")
_MYRIADS = {"억": 10**8, "億": 10**8, "만": 10**4, "万": 10**4, "천": 1000, "千": 1000, "백": 100}
_MYRIAD = re.compile(rf"(\d[\d,]*(?:\.\d+)?) ?([{''.join(_MYRIADS)}]?) ?")


class Amount(NamedTuple):
    """What a price's text says."""

    value: Decimal
    currency: str | None = None
    mark: str | None = None
    """The decimal mark that this text proves its writer uses."""
    guessed: bool = False
    """Whether the text, such as `1.234`, has two readings and nothing decided between them."""


def parse_amount(text: str, mark: str | None = None, currency: str | None = None) -> Amount | None:
    """Read an amount. Its column's decimal `mark`, then its currency, settle an ambiguous one."""
    if usual := _USUAL.fullmatch(text):
        number, sign = usual.groups()
        code = currency_code(sign) if sign else None
        if code or not sign:
            return Amount(Decimal(number), code, "." if "." in number else None, False)
    text = unicodedata.normalize("NFKC", text).replace("\u066b", ".").replace("\u066c", ",")
    if len(text) > 60:
        return None
    if any(unit in text for unit in _MYRIADS):
        return _in_myriads(text)
    numbers = list(_NUMBER.finditer(text))
    if len(numbers) != 1 or "%" in text:
        return None
    before, after = text[: numbers[0].start()], text[numbers[0].end() :]
    if re.search("[-−(]", before):
        return None
    words = _WORDS.findall(f"{before} {after}")
    named = next(filter(None, map(currency_code, words)), None)
    if words and not named and not any(word.casefold() in _vague_signs() for word in words):
        return None
    if any(word.casefold() in table("values")["money"]["multipliers"] for word in words):
        return None
    amount = _number(numbers[0][0], mark, named or currency)
    return amount._replace(currency=named) if amount else None


def column_mark(texts: Iterable[str]) -> str | None:
    """The decimal mark that a column of prices uses, if its values agree on one."""
    texts = list(texts)
    amounts = list(filter(None, map(parse_amount, texts)))
    marks = [amount.mark for amount in amounts if amount.mark]
    for mark in ".,":
        if marks and marks.count(mark) >= 0.9 * len(marks):
            return mark
    # With no decimals anywhere, `990` beside `1.290` shows that the point groups thousands.
    numbers = [found[0] for found in map(_NUMBER.search, texts) if found]
    whole = [number for number in numbers if number.isdigit() and int(number)]
    used = {sign for number in numbers for sign in ".," if sign in number}
    if not marks and whole and max(map(len, whole)) == 3 and len(used) == 1:
        return "," if used == {"."} else "."
    return None


@lru_cache(maxsize=1024)
def currency_code(text: str) -> str | None:
    """The ISO code for a code, sign or name that can mean only one currency."""
    text = unicodedata.normalize("NFKC", text).strip().rstrip(".")
    if code := _signs().get(text.casefold()):
        return code
    # Codes such as ALL and TOP are also words, so only capitals count for the rarer ones.
    return text if re.fullmatch("[A-Z]{3}", text) and text in _iso_codes() else None


def minor_digits(currency: str | None) -> int:
    """How many decimals a currency's smallest unit has."""
    from babel.numbers import get_currency_precision

    return get_currency_precision(currency) if currency else 2


def _number(text: str, mark: str | None, currency: str | None) -> Amount | None:
    if "e" in text.lower():
        plain = re.fullmatch(r"\d+(\.\d+)?[eE].*", text)
        return _checked(Amount(Decimal(text), mark=".")) if plain else None
    text = re.sub("['’ ]", "_", text)
    signs = re.findall("[.,]", text)
    if not signs:
        return _checked(Amount(Decimal(text))) if _GROUPED.fullmatch(text) else None
    last = signs[-1]
    other = "," if last == "." else "."
    whole, _, fraction = text.rpartition(last)
    as_decimal = (
        signs.count(last) == 1
        and "_" not in fraction
        and _GROUPED.fullmatch(whole.replace(other, "_") or "0")
    )
    as_grouped = (
        set(signs) == {last} and "_" not in text and _GROUPED.fullmatch(text.replace(last, "_"))
    )
    proven, guessed = None, False
    if as_decimal and as_grouped:
        if mark is None:
            mark, guessed = _customary_mark(last, currency)
    elif as_decimal or as_grouped:
        proven = mark = last if as_decimal else other
    else:
        return None
    digits = re.sub(rf"[^\d{mark}]", "", text).replace(mark, ".")
    return _checked(Amount(Decimal(digits), None, proven, guessed))


def _customary_mark(sign: str, currency: str | None) -> tuple[str, bool]:
    """The mark to read `1.234` or `1,234` with, and whether that is only a guess."""
    money = table("values")["money"]
    grouping = "," if sign == "." else "."
    if currency and minor_digits(currency) == 3:
        return ".", False
    if currency in money["whole_units"]:
        return grouping, False
    if currency in money["decimal_point"]:
        return ".", False
    # Three decimals are rare, and a column that has them mostly proves it by some other value.
    return grouping, True


def _in_myriads(text: str) -> Amount | None:
    """`1만 2천원` or `3万円`."""
    parts = _MYRIAD.findall(text)
    units = [_MYRIADS.get(unit, 1) for _, unit in parts]
    rest = _MYRIAD.sub("", text).strip()
    known = not rest or currency_code(rest) or rest in _vague_signs()
    if not parts or not known or units != sorted(set(units), reverse=True):
        return None
    total = sum(Decimal(n.replace(",", "")) * u for (n, _), u in zip(parts, units, strict=True))
    return _checked(Amount(Decimal(int(total)), currency_code(rest)))


def _checked(amount: Amount) -> Amount | None:
    """Refuse the absurd, and drop the digits that floating point or a database's scale added."""
    if amount.value >= LARGEST:
        return None
    whole, point, fraction = format(amount.value, "f").partition(".")
    if len(fraction) > 6:
        whole, point, fraction = format(round(amount.value, 6), "f").partition(".")
    fraction = fraction[:2] + fraction[2:].rstrip("0")
    return amount._replace(value=Decimal(whole + point + fraction))


@cache
def _signs() -> dict[str, str]:
    listed = table("values")["currencies"]
    return {sign: code for code, signs in listed.items() for sign in [code.lower(), *signs.split()]}


@cache
def _vague_signs() -> frozenset[str]:
    return frozenset(table("values")["money"]["vague_signs"].split())


@cache
def _iso_codes() -> frozenset[str]:
    from babel.core import get_global

    return frozenset(get_global("all_currencies")) - {"XXX", "XTS"}
