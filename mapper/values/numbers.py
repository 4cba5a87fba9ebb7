"""Parses numbers with group marks, signs, brackets, a unit or a footnote mark."""

import re
import unicodedata
from decimal import Decimal
from functools import lru_cache, partial
from typing import NamedTuple

from mapper.values.data_files import word_set
from mapper.values.money_words import iso_codes

MAX_DIGITS = 18
"""A longer whole part is a code, and fits no database's integer."""

notation_words = partial(word_set, "mapper.values", "notation")

_MAX_LENGTH = 48
_ZEROS = "０٠۰०০๐"
_TO_ASCII = str.maketrans(
    {chr(ord(zero) + digit): str(digit) for zero in _ZEROS for digit in range(10)}
    | dict.fromkeys("\xa0\u2009\u202f\u2007\u3000", " ")
    | dict.fromkeys("−–‐‑‒－", "-")
    | dict(zip("，．％＋：／（）’٫٬٪", ",.%+:/()'.,%", strict=True))
)
_NON_ASCII_MARK = re.compile(f"[{''.join(map(chr, _TO_ASCII))}]")
_MASK = bytes.maketrans(b"23456789", b"11111111")
_NUMBER = re.compile(
    r"(?P<open>\( ?)?(?P<sign>[-+±△] ?)?(?P<before>[^\d\s()+.,-]{1,4}(?:\.(?= )|(?<=Rs)\.)?)?? ?"
    r"(?P<inner>[-+(] ?)?(?P<digits>\d(?:[\d.,' ]*\d)?|[.,]\d+)(?P<power>[eE][-+]?\d\d?)?"
    r"(?:[.,]-{1,2}|\.)? ?(?P<close>\))? ?(?P<after>[^\d\s()*†‡\[][^()*†‡\[]{0,15}?)??(?P<end>\))?"
    r"(?P<note> ?(?:[*†‡§¹²³⁴⁵⁶⁷⁸⁹]+\)?|\[\w{1,3}\]|\([a-zA-Z*]\))|(?<= )[acdefpru]\)?)*"
)
_GROUPED = re.compile(r"[1-9]\d{0,2}(?:(?:_\d{2})*|(?:_\d{3})*)_\d{3}|\d+")
_BARE = re.compile(r"-?(?:0|1\d*)(?:[.,]\d+)?")
_SCIENTIFIC = re.compile(r"-?(?:0|1\d*)(?:[.,]\d+[eE][-+]?|[eE][-+])\d+")


class NumberShape(NamedTuple):
    """The layout of a number's text. Numbers with the same digit mask share one."""

    marks: str
    """The decimal marks under which the text is a valid number."""
    fraction_marks: str
    """Those of `marks` under which the number has a fraction."""
    start: int
    end: int
    """The span of the digits in the text."""
    is_negative: bool
    unit: str
    has_note: bool
    is_code: bool
    """Whether reading it as a number would lose digits, as with `01234`."""
    is_bare: bool
    """Whether the number has no grouping, no plus sign and no text around it."""
    is_scientific: bool
    """Whether it is only a number with an exponent. `12e3` is not, as it may be a hash."""
    is_formatted: bool
    """Whether it has only what a cell's format adds: groups, a unit, or brackets for a minus."""
    whole_digits: int
    """The length of the whole part under the first of `marks`, without leading zeros."""

    @property
    def is_ambiguous(self) -> bool:
        """Whether the number has two values, like `1.234`. `fraction_marks` is then its mark."""
        return len(self.marks) == 2 and len(self.fraction_marks) == 1

    def whole_digits_with(self, mark: str) -> int:
        if not self.is_ambiguous:
            return self.whole_digits
        return self.end - self.start - (4 if mark == self.fraction_marks else 1)


def ascii_marks(text: str) -> str:
    """The text with ASCII digits, spaces and signs, at the same length."""
    return text if text.isascii() or not _NON_ASCII_MARK.search(text) else text.translate(_TO_ASCII)


def number_shape(text: str) -> NumberShape | None:
    """The shape of a text from `ascii_marks`, or None if the text is not a number."""
    if len(text) > _MAX_LENGTH:
        return None
    return _parse_shape(text.encode("utf-8", "replace").translate(_MASK))


def digit_masks(texts: list[str]) -> list[str]:
    """Texts with ASCII marks and 1 for every digit but 0. Few masks differ. None may hold NUL."""
    joined = ascii_marks("\0".join(texts)).encode("utf-8", "replace")
    return joined.translate(_MASK).decode().split("\0")


def distinct_masks(joined: bytes) -> set[str]:
    """The masks of joined cells that are not empty. Their other characters are left as they are."""
    return {mask.decode() for mask in set(joined.translate(_MASK).split(b"\0")) if mask}


def is_plain_number(mask: str) -> bool:
    return "," not in mask and _BARE.fullmatch(mask) is not None


def number_value(text: str, shape: NumberShape, mark: str) -> Decimal:
    digits = ungrouped(text[shape.start : shape.end], mark)
    return Decimal(f"-{digits}" if shape.is_negative else digits)


def ungrouped(digits: str, mark: str) -> str:
    """Digits without their group marks, and with a point for the decimal `mark`."""
    digits = digits.replace("," if mark == "." else ".", "")
    return digits.replace(" ", "").replace("'", "").replace(",", ".")


def is_well_grouped(digits: str) -> bool:
    """Whether a whole number, with `_` for each group mark, has Western, Indian or no grouping."""
    return _GROUPED.fullmatch(digits) is not None


def is_scaled(unit: str) -> bool:
    """Whether a unit holds a word such as `million`."""
    return not notation_words("scales").isdisjoint(unit.casefold().replace(".", " ").split())


@lru_cache(maxsize=8192)
def _parse_shape(mask: bytes) -> NumberShape | None:
    text = mask.decode()
    found = _NUMBER.fullmatch(text)
    if not found:
        return None
    # Japanese and Korean statistics write a minus as a triangle.
    signs = "".join(found[part] or "" for part in ("open", "sign", "inner")).replace("△", "-")
    before, after = found["before"] or "", (found["after"] or "").strip()
    if signs.count("(") != bool(found["close"]) + bool(found["end"]):
        return None
    if signs.count("-") + signs.count("+") > 1:
        return None
    if (before and before != "%" and not is_currency(before)) or (after and not _is_unit(after)):
        return None
    digits, power = found["digits"], found["power"] or ""
    if len(power) == 3 and power[1].isdigit() and not _SCIENTIFIC.fullmatch(text):
        return None
    if before == "R" and text.startswith(("R0", "R1")):  # More often a round than rands.
        return None
    if "." in digits and text.endswith(f"{digits}."):  # `18.10.` is a day and a month.
        return None
    marks = "".join(mark for mark in ".," if _allows_mark(digits, mark))
    if not marks:
        return None
    if power:  # Nobody groups the digits before an exponent.
        marks = "".join(mark for mark in marks if mark in digits) or marks
    whole = re.sub(r"\D", "", digits.partition(marks[0])[0])
    is_phone_number = "+" in signs and digits.isdigit() and len(digits) > 8
    return NumberShape(
        marks,
        "".join(mark for mark in marks if mark in digits or power),
        found.start("digits"),
        found.end("digits") + len(power),
        is_negative="-" in signs or ("(" in signs and "+" not in signs),
        unit=f"{before} {after.replace('m1', 'm²')}".strip(),
        has_note=bool(found["note"]) or "±" in signs,
        is_code=(len(whole) > 1 and whole[0] == "0") or len(whole) > MAX_DIGITS or is_phone_number,
        is_bare=bool(_BARE.fullmatch(text)) and text != "-0",
        is_scientific=bool(_SCIENTIFIC.fullmatch(text)),
        is_formatted=not (found["note"] or power or set(signs) & set("+±") or text.endswith("."))
        and not (signs and whole == "0" == digits),
        whole_digits=len(whole.lstrip("0")),
    )


def _allows_mark(digits: str, mark: str) -> bool:
    whole, _, fraction = digits.partition(mark)
    separators = set(whole) - {"0", "1"}
    grouped = len(separators) < 2 and is_well_grouped(re.sub(r"\D", "_", whole) or "0")
    return grouped and (not fraction or fraction.isdigit())


def is_currency(text: str) -> bool:
    if any(unicodedata.category(sign) == "Sc" for sign in text):
        return len(text) <= 4
    iso = len(text) == 3 and text.isupper() and text in iso_codes()
    return iso or text.casefold().rstrip(".") in notation_words("currencies")


def _is_unit(text: str) -> bool:
    # A mask has 1 for every digit but 0, so `km2` arrives as `km1`.
    folded = text.casefold().rstrip(".").replace("m1", "m2")
    units, scales = notation_words("units"), notation_words("scales")
    if text in ("G", "S", "H", "L", "V", "T"):  # `4G` and `2L` are names.
        return False
    if folded in units or folded in scales or is_currency(text):
        return True
    for scale in scales:
        rest = text[len(scale) :].lstrip(". ")
        apart = not scale.isascii() or not text[len(scale) : len(scale) + 1].isalpha()
        if folded.startswith(scale) and apart and rest:
            return rest.casefold() in units or is_currency(rest)
    amount, slash, per = text.partition("/")
    return bool(slash) and is_currency(amount.strip()) and per.casefold() in units
