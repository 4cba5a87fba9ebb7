"""How well one product fits a query, from its own title and names. No database is needed."""

import re
from collections.abc import Iterable, Sequence
from functools import cache, lru_cache
from itertools import pairwise
from typing import NamedTuple

from gatherer.catalog.text_search.accessories import SURELY, Role, role_of
from gatherer.catalog.text_search.spellings import SearchWord
from gatherer.catalog.text_search.words import COLOUR, WEARER, has_digit, listed, value_names
from gatherer.store.text_index.terms import Phrase, term_source, tokenize, with_other_spellings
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
    whole: list[tuple[str, int]]
    """The exact ones, the variants and the longer codes, each with what it earns."""
    prefixes: list[str]
    is_number: bool
    clues: list[str]
    """Each of the patterns has one of these, so a text without any need not be split."""


class Scorer:
    """Scores products for one query. A product that has every word in its title gets about 1000."""

    def __init__(self, words: Sequence[SearchWord], weights: Sequence[int]) -> None:
        self._weighted = list(zip(map(_patterns, words), weights, strict=True))
        self._most = 100 * sum(weights)
        terms = {term for word in words for term in word.typed.terms}
        self._wants_plus = any(_PLUS.search(word.typed.text) for word in words)
        terms |= {"plus"} if self._wants_plus else set()
        self._other_editions = listed("editions") - terms
        names_model = any(map(has_digit, terms))
        self._edition_penalty = _OTHER_EDITION_OF_MODEL if names_model else _OTHER_EDITION
        self._wants_accessory = wants_accessory(words)
        self._clues = [clue for word, _ in self._weighted for clue in word.clues]
        self.by_version: dict[int, int] = {}
        """For its user to note the scores in."""

    def score(self, title: str, names: str, accessory: int | None) -> int:
        source = None if "+" in title else term_source(title)
        if source is not None and not _first(self._clues, source):
            score = self._for_names(names)
        else:
            score = self._for_title(title, source, names)
        return score - _ACCESSORY * (accessory == SURELY and not self._wants_accessory)

    def _for_names(self, names: str) -> int:
        """Of a product whose title has none of the words."""
        if (source := term_source(names)) is not None and not _first(self._clues, source):
            score = FULL_SCORE * _ELSEWHERE // 100
        else:
            earned = sum(weight * _find_in_names(word, names) for word, weight in self._weighted)
            score = earned * FULL_SCORE // self._most
        return score - self._edition_penalty * self._wants_plus

    def _for_title(self, title: str, source: str | None, names: str) -> int:
        earned, hits, parsed = 0, [], _parse(title)
        for word, weight in self._weighted:
            if source is None or _first(word.clues, source):
                percent, hit = _find(word, parsed, names)
            else:
                percent, hit = _find_in_names(word, names), ""
            earned += weight * percent
            hits.append(hit)
        return earned * FULL_SCORE // self._most + self._for_neighbours(hits, parsed.whole)

    def _for_neighbours(self, hits: list[str], title: str) -> int:
        """The points, or the penalty, for what follows each word in a title."""
        points = 0
        if len(hits) > 1:
            in_order = sum(a == b or a.rstrip() + b in title for a, b in pairwise(hits) if a and b)
            points = _IN_ORDER * in_order // (len(hits) - 1)
        following = [_word_after(hit, title) for hit in hits]
        if is_name(following[-1]):  # `Dishwasher tablets` are no dishwasher.
            points -= _DESCRIBES_ANOTHER
        lacks_plus = self._wants_plus and "plus" not in following
        if lacks_plus or not self._other_editions.isdisjoint(following):
            points -= self._edition_penalty
        return points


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
    for pattern, earns in word.whole:
        if pattern in title.name:
            return earns, pattern
    for pattern, earns in word.whole:
        if pattern in title.whole:
            return earns * title.rest_earns // 100, pattern
    spaced = _spaced(title.text)
    for pattern, earns in word.whole:
        if pattern in spaced:
            return _INSIDE_QUANTITY if word.is_number else min(earns, _LONGER_CODE), ""
    in_names = _find_in_names(word, names)
    if in_names <= _PREFIX_IN_NAMES and (hit := _first(word.prefixes, spaced)):
        return _PREFIX if hit in title.name else _PREFIX * title.rest_earns // 100, hit
    return in_names, ""


def _find_in_names(word: _Patterns, names: str) -> int:
    if (source := term_source(names)) is not None and not _first(word.clues, source):
        return _ELSEWHERE
    spaced = _spaced(names)
    for pattern, earns in word.whole:
        if pattern in spaced:
            return earns * _IN_NAMES // 100
    return _PREFIX_IN_NAMES if _first(word.prefixes, spaced) else _ELSEWHERE


def _first(patterns: list[str], text: str) -> str:
    for pattern in patterns:
        if pattern in text:
            return pattern
    return ""


def _word_after(hit: str, text: str) -> str:
    """Nothing after a prefix, which ends inside a word."""
    return text.partition(hit)[2].partition(" ")[0] if hit.endswith(" ") else ""


def is_name(word: str) -> bool:
    return word.isalpha() and word not in _not_names()


@cache
def _not_names() -> frozenset[str]:
    lists = map(listed, ("fillers", "attributes", "colours", "units"))
    return (listed("comes_with") - listed("made_for")).union(*lists)


def _patterns(word: SearchWord) -> _Patterns:
    def whole(phrases: Iterable[Phrase]) -> list[str]:
        return [_between_spaces(phrase.terms) for phrase in phrases]

    prefixes = [text[:-1] for text in whole(p for p in word.spellings if p.prefix)]
    exact = whole(word.spellings)
    codes = list(filter(has_digit, prefixes))
    kinds = (exact, _EXACT), (whole(word.variants), _VARIANT), (codes, _LONGER_CODE)
    earning = [(pattern, earns) for patterns, earns in kinds for pattern in patterns]
    clues = {max(phrase.terms, key=len) for phrase in (*word.spellings, *word.variants)}
    return _Patterns(exact, earning, prefixes, word.typed.text.isdigit(), sorted(clues))


@lru_cache(maxsize=5000)
def _parse(title: str) -> _Title:
    terms = tokenize(_PLUS.sub(" plus", title) if "+" in title else title)
    whole = _between_spaces(terms)
    if _ends_of_names().isdisjoint(terms):
        return _Title(title, whole, whole, _EXACT)
    end = next(filter(_ends_of_names().__contains__, terms))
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
