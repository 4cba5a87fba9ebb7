"""How well one product fits a query, from its own title and names. No database is needed."""

import re
from collections.abc import Iterable, Sequence
from functools import cache, lru_cache
from itertools import pairwise
from typing import NamedTuple

from gatherer.catalog.text_search.accessories import SURELY, Role, role_of
from gatherer.catalog.text_search.spellings import SearchWord
from gatherer.catalog.text_search.words import COLOUR, WEARER, has_digit, listed, value_names
from gatherer.store.text_index.terms import Phrase, tokenize, with_other_spellings
from mapper.values.text import fold

# What a word earns, in percent of its weight, by how and where the product has it.
_EXACT, _VARIANT, _LONGER_CODE = 100, 92, 90
_IN_NAMES, _COMES_WITH, _INSIDE_QUANTITY = 80, 75, 50
_PREFIX, _MADE_FOR, _PREFIX_IN_NAMES, _ELSEWHERE = 60, 50, 40, 10

FULL_SCORE = 1000
_IN_ORDER = 60
_OTHER_EDITION, _OTHER_EDITION_OF_MODEL = 100, 300
_DESCRIBES_ANOTHER = 20
_ACCESSORY = 450

_WORD = re.compile(r"\w+")
_PLUS = re.compile(r"(?<=\d)\+(?!\S)")
_DECIMAL = re.compile(r"\d+[.,]\d+")
_NUMBER_AND_UNIT = re.compile(r"(?<![\w.,])(\d+(?:[.,]\d+)?) ?([^\W\d_]+)")


class _Title(NamedTuple):
    """A title, and its terms between spaces."""

    text: str
    whole: str
    name: str
    """Up to a word such as `for` or `with`."""
    rest_earns: int


class _Patterns(NamedTuple):
    """What to look for in terms between spaces."""

    exact: list[str]
    variants: list[str]
    prefixes: list[str]
    longer_codes: list[str]
    is_number: bool


class Scorer:
    """Scores products for one query. A product that has every word in its title gets about 1000."""

    def __init__(self, words: Sequence[SearchWord], weights: Sequence[int]) -> None:
        self._patterns = list(map(_patterns, words))
        self._weights = weights
        terms = {term for word in words for term in word.typed.terms}
        self._wants_plus = any(_PLUS.search(word.typed.text) for word in words)
        terms |= {"plus"} if self._wants_plus else set()
        self._other_editions = listed("editions") - terms
        names_model = any(map(has_digit, terms))
        self._edition_penalty = _OTHER_EDITION_OF_MODEL if names_model else _OTHER_EDITION
        self._wants_accessory = wants_accessory(words)

    def score(self, title: str, names: str, accessory: int | None) -> int:
        parsed = _parse(title)
        found = [_find(patterns, parsed, names) for patterns in self._patterns]
        earned = sum(w * percent for w, (percent, _) in zip(self._weights, found, strict=True))
        score = earned * FULL_SCORE // (100 * sum(self._weights))
        hits = [hit for _, hit in found]
        pairs = [(a, b) for a, b in pairwise(hits) if a and b]
        in_order = sum(a == b or a.rstrip() + b in parsed.whole for a, b in pairs)
        score += _IN_ORDER * in_order // max(len(hits) - 1, 1)
        following = [_word_after(hit, parsed.whole) for hit in hits]
        if is_name(following[-1]):  # `Dishwasher tablets` are no dishwasher.
            score -= _DESCRIBES_ANOTHER
        lacks_plus = self._wants_plus and "plus" not in following
        if lacks_plus or not self._other_editions.isdisjoint(following):
            score -= self._edition_penalty
        return score - _ACCESSORY * (accessory == SURELY and not self._wants_accessory)


def wants_accessory(words: Sequence[SearchWord]) -> bool:
    roles = {role_of(term) for word in words for term in word.typed.terms}
    return bool(roles & {Role.ACCESSORY, Role.PART})


def contradictions(words: Sequence[SearchWord], text: str) -> set[str]:
    """The `features` of which a text states other values than the query."""
    asked, given = features(" ".join(word.typed.text for word in words)), features(fold(text))
    return {kind for kind in asked.keys() & given if asked[kind].isdisjoint(given[kind])}


@lru_cache(maxsize=5000)
def features(text: str) -> dict[str, set[float]]:
    """The colours, the wearers and the amounts of each unit that a folded text states."""
    found: dict[str, set[float]] = {}
    for number, unit in _NUMBER_AND_UNIT.findall(text):
        if unit in listed("units"):
            found.setdefault(unit, set()).add(float(number.replace(",", ".")))
    terms = _WORD.findall(text)
    for attribute in (COLOUR, WEARER):
        if names := value_names(attribute).keys() & terms:
            found[attribute] = {value_names(attribute)[name] for name in names}
    return found


def _find(word: _Patterns, title: _Title, names: str) -> tuple[int, str]:
    """What a word earns, and the terms of the title that are a match for it."""
    if word.is_number and not _first(word.exact, _without_decimals(title.text)):
        title = title._replace(name="", whole="")  # The 5 of 5.8 is no better than that of 5GB.
    whole = (word.exact, _EXACT), (word.variants, _VARIANT), (word.longer_codes, _LONGER_CODE)
    for patterns, earns in whole:
        if hit := _first(patterns, title.name):
            return earns, hit
    for patterns, earns in whole:
        if hit := _first(patterns, title.whole):
            return earns * title.rest_earns // 100, hit
    for patterns, earns in whole:
        if _first(patterns, _spaced(title.text)):
            return _INSIDE_QUANTITY if word.is_number else min(earns, _LONGER_CODE), ""
    spaced_names = _spaced(names)
    for patterns, earns in whole:
        if _first(patterns, spaced_names):
            return earns * _IN_NAMES // 100, ""
    if hit := _first(word.prefixes, _spaced(title.text)):
        return _PREFIX if hit in title.name else _PREFIX * title.rest_earns // 100, hit
    return _PREFIX_IN_NAMES if _first(word.prefixes, spaced_names) else _ELSEWHERE, ""


def _first(patterns: list[str], text: str) -> str:
    for pattern in patterns:
        if pattern in text:
            return pattern
    return ""


def _word_after(hit: str, text: str) -> str:
    """Nothing after a prefix, which ends inside a word."""
    return text.partition(hit)[2].partition(" ")[0] if hit.endswith(" ") else ""


@lru_cache(maxsize=5000)
def is_name(word: str) -> bool:
    is_listed = any(word in listed(name) for name in ("fillers", "attributes", "colours", "units"))
    return word.isalpha() and not is_listed and role_of(word) is not Role.COMES_WITH


def _patterns(word: SearchWord) -> _Patterns:
    def whole(phrases: Iterable[Phrase]) -> list[str]:
        return [_between_spaces(phrase.terms) for phrase in phrases]

    prefixes = [text[:-1] for text in whole(p for p in word.spellings if p.prefix)]
    text = word.typed.text
    codes = list(filter(has_digit, prefixes))
    return _Patterns(whole(word.spellings), whole(word.variants), prefixes, codes, text.isdigit())


@lru_cache(maxsize=5000)
def _parse(title: str) -> _Title:
    terms = tokenize(_PLUS.sub(" plus", title) if "+" in title else title)
    whole = _between_spaces(terms)
    if not (end := next(filter(_ends_of_names().__contains__, terms), None)):
        return _Title(title, whole, whole, _EXACT)
    earns = _MADE_FOR if end in listed("made_for") else _COMES_WITH
    return _Title(title, whole, _between_spaces(terms[: terms.index(end)]), earns)


@cache
def _ends_of_names() -> frozenset[str]:
    return listed("made_for") | listed("comes_with")


def _without_decimals(title: str) -> str:
    return _parse(_DECIMAL.sub(" ", title)).whole


@lru_cache(maxsize=5000)
def _spaced(text: str) -> str:
    return _between_spaces(tokenize(with_other_spellings(text)))


def _between_spaces(terms: Iterable[str]) -> str:
    return f" {' '.join(terms)} "
