"""Searches text for the phrases in `data/`, and cleans and compares names."""

import re
from functools import cache, lru_cache

from mapper.values.data_files import load_data
from mapper.values.text import fold, fold_prose, phrase_pattern, plain_text

MAX_NAME_LENGTH = 250
_MAX_BRAND_LENGTH = 60
_NOT_ALPHANUMERIC = re.compile(r"[\W_]+")


@cache
def phrases(name: str, file: str = "text") -> re.Pattern[str]:
    return phrase_pattern(load_data("mapper.shops", file)[name])


def has_phrase(text: str, name: str, file: str = "text") -> bool:
    return phrases(name, file).search(fold_prose(text)) is not None


def clean_name(text: str) -> str:
    """A name on one line, without tags. Names are often escaped twice."""
    return " ".join(plain_text(plain_text(text)).split())


def brand_name(text: str) -> str | None:
    name = clean_name(text)
    is_name = re.search(r"[^\W\d]", name) and "://" not in name and len(name) <= _MAX_BRAND_LENGTH
    return name if is_name and not phrases("no_brand").fullmatch(fold(name)) else None


def bare(text: str) -> str:
    """The letters and digits of a text, without case or accents."""
    return _NOT_ALPHANUMERIC.sub("", fold(text))


@lru_cache(maxsize=1024)
def bigrams(text: str) -> frozenset[str]:
    """The pairs of neighbouring letters and digits, which compare texts in any script."""
    letters = bare(text[:MAX_NAME_LENGTH])
    return frozenset(map(str.__add__, letters, letters[1:] or " "))


def name_similarity(name: str | None, *others: str | None) -> float:
    """A name's similarity to the closest of some others, from 0 to 1, by shared bigrams."""
    own, best = bigrams(name or ""), 0.0
    for other in others:
        each = bigrams(other or "")
        if shared := len(own & each):
            best = max(best, 2 * shared / (len(own) + len(each)))
    return best
