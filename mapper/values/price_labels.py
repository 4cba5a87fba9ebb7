"""What the words that a page shows beside an amount say about it."""

import re
from functools import cache

from mapper.values.data_files import load_data
from mapper.values.text import LETTER, fold, fold_prose, phrase_pattern

_KINDS = ("struck", "regular", "sale", "net", "other_before", "price")
_DIFFERENCE_OR_COUNT = re.compile(r"(?:^|[\s(])[+−-]$|^\+ ?$|\d ?x(?: de)?$|^\d+ ?(?:or|\+) ")


@cache
def label_pattern(kind: str) -> re.Pattern[str]:
    return phrase_pattern(load_data("mapper.values", "price_labels")[kind])


def has_label(text: str, *kinds: str) -> bool:
    return any(label_pattern(kind).search(fold_prose(text)) for kind in kinds)


def is_price_label(folded: str) -> bool:
    return any(label_pattern(kind).fullmatch(folded) for kind in _KINDS if kind != "other_before")


def nearest_label(before: str) -> str | None:
    """The kind of the last label in the folded text before an amount. `price` yields to others."""
    if label_pattern("struck_alone").fullmatch(before.strip(" :(")):
        return "struck"
    found = [
        (kind != "price", match.end(), len(match[0]), kind)
        for kind in _KINDS
        for match in label_pattern(kind).finditer(before)
    ]
    return max(found)[3] if found else None


def is_adjustment(before: str, after: str) -> bool:
    """Whether folded text makes an amount a difference, an instalment or a price for some only."""
    marked_after = label_pattern("other_after").match(after.lstrip("* "))
    return bool(marked_after or _DIFFERENCE_OR_COUNT.search(before))


def is_other_amount(before: str, after: str) -> bool:
    """Whether the words around an amount make it a saving, a fee or a price by some measure."""
    before, after = fold(before.strip()), fold(after.strip())
    is_labelled_other = nearest_label(before) == "other_before"
    return is_labelled_other or is_adjustment(before, after) or bool(measure_length(after))


def measure_length(after: str) -> int:
    """The length of the `/ kg` or `per month` that the text after an amount starts with, or 0."""
    found = _per_measure().match(after.lower())
    return found.end() if found else 0


@cache
def _per_measure() -> re.Pattern[str]:
    per = rf"(?:/|(?:per|pro|je|le|par|por|al|za|за)(?!{LETTER}))"
    return re.compile(rf"[* .]*{per} ?[\d.,]* ?{label_pattern('measures').pattern}")
