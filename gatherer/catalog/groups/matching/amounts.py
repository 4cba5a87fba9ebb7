"""Rewrites the amounts in a title as single words, so that `0.75 l` and `750ml` are the same."""

import re
from functools import cache

from gatherer.catalog.groups.matching.lexicon import look_up, notation
from mapper.values.text import fold

MEASURE = "ǂ"
"""A letter that no title uses. The word for an amount is this, its kind, `:` and its size."""

YEAR = re.compile(r"(?:19[89]|20[0-3])\d")

_ZOOM = re.compile(r"(?<![\w.])(\d{1,3})(?:mm)? ?[- ] ?(\d{2,3}) ?mm\b")
_TIMES = re.compile(
    r"(?:(?<=\s)x |(?<=\d[gl] )x|(?<=ml )x)(\d{1,2}) *(?=,|$)"
    r"|(?<![\w.])(\d{1,2}) ?x ?(?=[\d.,]+ ?(?:[mc]?l|k?g)\b)"
)
_DIMENSIONS = re.compile(
    r"(?<![\w.])(\d{2,4})(?:x| x )(\d{2,4})(?: ?x ?(\d{1,4}))?"
    r"(?: ?[cm]m|px?|pixels)?\b(?! ?(?:[mc]?l|k?g)\b)"
)
_CODE_LETTERS = re.compile(r"(?<!\S)(?:[b-df-hj-np-tv-xz]{3}[a-z]{0,2}|[b-df-hj-np-tvz]{1,2}) $")
_MIN_STORAGE_MB = 128


def mark_amounts(text: str) -> str:
    """`text` is folded."""
    if "mm" in text:
        text = _ZOOM.sub(rf" {MEASURE}lens:\1-\2 ", text)
    if "x" in text:
        text = _DIMENSIONS.sub(_dimensions, text)
        text = _TIMES.sub(lambda found: _word("count", found[1] or found[2]), text)
    text = _labelled().sub(lambda found: _word(_labels()[found[1]], found[2]), text)
    return _with_unit().sub(_amount, text)


def _word(kind: str, size: str) -> str:
    return f" {MEASURE}{kind}:{size.replace(',', '.')} "


def _dimensions(found: re.Match[str]) -> str:
    return _word("dimensions", "x".join(sorted(filter(None, found.groups()))))


def _amount(found: re.Match[str]) -> str:
    number, gap, unit = found.groups()
    kind, factor = _units()[unit]
    figure = float(number.replace(",", "."))
    if not _is_plausible(figure, gap, unit) or (kind == "count" and YEAR.fullmatch(number)):
        return found[0]
    if unit in ("g", "l", "m", "v", "w") and figure > 50:
        letters = _CODE_LETTERS.search(found.string[: found.start()][-7:])
        if letters and not look_up(letters[0].strip()):
            return found[0]  # `WML 540 G` is a model code.
    is_cache = unit == "mb" and figure < _MIN_STORAGE_MB
    return _word("cache" if is_cache else kind, f"{figure * factor:g}")


def _is_plausible(figure: float, gap: str, unit: str) -> bool:
    """A letter after a number may as well be the end of a model code, or another word."""
    match unit:
        case "p" | "i":
            return not gap and figure in (480, 576, 720, 1080, 1440, 2160)
        case "in" | "pc" | "u":
            return gap != " " and figure < 120
        case "g":
            return (figure > 5 or bool(gap)) and (figure < 1000 or not figure % 250)
        case "w":
            return figure < 1000 or not figure % 10
        case "l" | "m" | "v":
            return figure < 700
    return True


@cache
def _units() -> dict[str, tuple[str, float]]:
    return {
        unit: (kind, factor)
        for kind, spellings in notation()["units"].items()
        for words, factor in spellings.items()
        for unit in fold(words).split()
    }


@cache
def _with_unit() -> re.Pattern[str]:
    units = "|".join(map(re.escape, sorted(_units(), key=len, reverse=True)))
    number = r"\d(?<![a-z\d.:-]\d)\d{0,4}(?:[.,]\d{1,3})?"
    return re.compile(rf"({number})([ -]?)({units})(?!\w|/\w\b)")


@cache
def _labels() -> dict[str, str]:
    labels = notation()["labels"].items()
    return {word.replace("_", " "): kind for kind, words in labels for word in words.split()}


@cache
def _labelled() -> re.Pattern[str]:
    size = r"\d{1,4}(?:[.,]5)?|(?<= )(?:x*[sl]|m)"
    return re.compile(rf"\b({'|'.join(_labels())})[ .:]{{0,2}}({size})\b(?! ?[cm][ml]\b)")
