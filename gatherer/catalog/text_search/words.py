"""The word lists of data/words.toml, and what kind of word a query's word is."""

import re
from collections.abc import Sequence
from functools import cache
from itertools import chain

from gatherer.store.text_index.terms import QueryWord
from mapper.values.data_files import load_data
from mapper.values.text import fold

_GROUPING = "gatherer.catalog.groups.matching"
COLOUR, WEARER = "colour", "wearer"
_QUANTITY = re.compile(r"\d{1,4}(?:[.,-]\d+)*(\D+)")
_MODEL_NUMBER = re.compile(r"\d{3,}\D")
_APERTURE = re.compile(r"f/?\d\.\d[\d.-]*[a-z]?")
_YEAR = re.compile(r"20[0-4]\d")
_PUNCTUATION = ",.;()[]"
_MIN_MODEL_CODE = 5
_MAX_CODE_LETTERS = 4


@cache
def listed(name: str) -> frozenset[str]:
    """A list of data/words.toml, with the single words that grouping has for it."""
    theirs = load_data(_GROUPING, "words")
    shared = {
        "made_for": [theirs["made_for"]],
        "comes_with": [theirs["included"]],
        "parts": theirs["marks"]["part"],
        "part_endings": [theirs["compounds"]["ends"]],
        "markets": [theirs["markets"]],
        "colours": theirs["attributes"]["colour"],
    }
    if name == "units":
        shared[name] = list(chain(*load_data(_GROUPING, "notation")["units"].values()))
    own = load_data(__package__, "words")
    return frozenset(fold(" ".join([own.get(name, ""), *shared.get(name, ())])).split())


@cache
def value_names(attribute: str) -> dict[str, int]:
    """The names of one value, such as a colour's in every language, have one number."""
    values = load_data(_GROUPING, "words")["attributes"][attribute]
    return {name: at for at, names in enumerate(values) for name in fold(names).split()}


@cache
def plural_rules() -> list[tuple[str, str, int]]:
    """A plural's ending, the singular's, and the fewest letters before them."""
    rules = load_data(__package__, "words")["plurals"]
    return [(fold(plural), fold(singular), stem) for plural, singular, stem in rules]


def letters_of(word: QueryWord) -> str:
    """Without hyphens and the like."""
    return "".join(word.terms)


def has_digit(text: str) -> bool:
    return any(map(str.isdigit, text))


def is_quantity(text: str) -> bool:
    """`64gb`, `3.5ghz`, `18-55mm`, `f/2.8`. Not `2200g` or `496w`, which may well be models."""
    if found := _QUANTITY.fullmatch(text):
        return found[1] in listed("units") and not _MODEL_NUMBER.fullmatch(text)
    return bool(_APERTURE.fullmatch(text))


def is_model_code(word: QueryWord) -> bool:
    """Whether it mixes letters and digits, and is long enough to name one product."""
    text = letters_of(word)
    is_mixed = has_digit(text) and not text.isdigit()
    return is_mixed and len(text) >= _MIN_MODEL_CODE and not measures([word], 0)


def is_year(word: QueryWord) -> bool:
    return bool(_YEAR.fullmatch(letters_of(word)))


def measures(words: Sequence[QueryWord], at: int) -> bool:
    """Whether a word is a quantity, or a number before its unit."""
    text, *following = [word.text.strip(_PUNCTUATION) for word in words[at : at + 2]]
    has_unit = not listed("units").isdisjoint(following)
    return is_quantity(text + following[0] if has_unit else text)


def starts_code(words: Sequence[QueryWord], at: int) -> bool:
    """Whether a word is the letters of a code that was typed apart, as in `SMS 46MI05G`."""
    text = letters_of(words[at])
    if at + 1 == len(words) or len(text) > _MAX_CODE_LETTERS or text in listed("fillers"):
        return False
    rest = words[at + 1].text
    return rest[0].isdigit() and len(rest) > 2 and not measures(words, at + 1)


def names_model(words: Sequence[QueryWord]) -> bool:
    """Whether there is a model code among some words, whole or typed apart."""
    return any(is_model_code(word) or starts_code(words, at) for at, word in enumerate(words))


def is_code(words: Sequence[QueryWord], at: int) -> bool:
    """Whether a word is a number or a code, or part of one, but no quantity."""
    return not measures(words, at) and (has_digit(words[at].text) or starts_code(words, at))
