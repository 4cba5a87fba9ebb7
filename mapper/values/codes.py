"""Parses GTINs, stock counts, flags, availability and condition."""

import re
from functools import cache, lru_cache

from mapper.values.data_files import load_data
from mapper.values.text import fold

_COUNT = re.compile(r"(?:>=?|\+)? ?(-?\d{1,9})(?:[.,]\d{1,6})?\+?(?: ?[^\W\d]{1,6}\.?)?")
_DIGIT_VALUES = bytes.maketrans(b"0123456789", bytes(range(10)))
_NOT_WORDS = re.compile(r"[\W_]+")
_SCHEMA_ORG = re.compile(r"https?://schema\.org/")


def gtin(text: str) -> str | None:
    """The digits of a GTIN whose check digit is right."""
    digits = (
        text if text.isdigit() else re.sub(r"^ISBN(?:-13)?:?|\.0$|[\s-]|[,.](?=\d{3}\b)", "", text)
    )
    if len(digits) > 11 and digits.endswith("000000"):  # A spreadsheet rounded it to 4.00638E+12.
        return None
    if len(digits) == 11:  # A spreadsheet dropped a UPC's leading zero.
        digits = "0" + digits
    if len(digits) not in (8, 12, 13, 14) or not (digits.isascii() and digits.isdigit()):
        return None
    values = digits.encode().translate(_DIGIT_VALUES)
    total = sum(values) + 2 * sum(values[-2::-2])
    return digits if total and total % 10 == 0 else None


@lru_cache(maxsize=1024)
def quantity(text: str) -> int | None:
    """A stock count such as `12`, `3.00`, `>10` or `5 pcs`."""
    found = _COUNT.fullmatch(text)
    return int(found[1]) if found else None


@lru_cache(maxsize=256)
def yes_or_no(text: str) -> bool | None:
    return {"yes": True, "no": False}.get(_meanings("flags").get(_lookup_key(text), ""))


@lru_cache(maxsize=256)
def visibility(text: str) -> bool | None:
    """Whether a status word, or a flag, says that a product is shown."""
    shown = _meanings("visibility").get(_lookup_key(text))
    return shown == "shown" if shown else yes_or_no(text)


@lru_cache(maxsize=256)
def condition(text: str) -> str | None:
    """`new`, `used` or `refurbished`."""
    return _meanings("condition").get(_lookup_key(text))


@lru_cache(maxsize=4096)
def availability(text: str) -> str | None:
    """One of product.dtd's four states, from a shop's words or a flag."""
    if state := _meanings("availability").get(_lookup_key(text)):
        return state
    if (flag := yes_or_no(text)) is not None:
        return "in_stock" if flag else "out_of_stock"
    # "In stock (3 left)": a known phrase, and then only a count or a remark.
    lead = re.split(r"[\d(,:;>!.]| - ", text.lstrip("0123456789 +>"), maxsplit=1)[0]
    state = _meanings("availability").get(_lookup_key(lead))
    return "out_of_stock" if state == "in_stock" and re.search(r"(?<![\d.,])0\b", text) else state


@lru_cache(maxsize=4096)
def _lookup_key(text: str) -> str:
    return _NOT_WORDS.sub("", fold(_SCHEMA_ORG.sub("", text[:80]))) if text[:1] != "-" else text


@cache
def _meanings(kind: str) -> dict[str, str]:
    lists = load_data("mapper.values", "values")[kind]
    return {_lookup_key(p.strip()): name for name in lists for p in lists[name].split(",")}
