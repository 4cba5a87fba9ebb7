"""Compares two titles, and scores how likely they are one product.

`compare` needs only the titles. `score` adds how rare their words are.
"""

from collections.abc import Callable, Collection
from functools import lru_cache
from math import sqrt
from typing import NamedTuple

from gatherer.catalog.groups.matching.amounts import MEASURE
from gatherer.catalog.groups.matching.code_evidence import LONG_CODE, code_evidence
from gatherer.catalog.groups.matching.conflicts import find_conflict
from gatherer.catalog.groups.matching.contrasts import (
    OwnWords,
    contrasts,
    contrasts_under_code,
    match_spellings,
)
from gatherer.catalog.groups.matching.lexicon import look_up
from gatherer.catalog.groups.matching.titles import Title

# Weights are whole numbers, which add up alike in any order.
_COMMON = 40
WORD_WEIGHTS = (100, 85, 65, _COMMON)
"""By frequency class, from the rarest."""
_ATTRIBUTE_WEIGHTS = {"colour": 30, "size": 30, "packaging": 15, "platform": 40}
_AMOUNT_WEIGHT, _CODE_WEIGHT, _DEFAULT_PLATFORM_WEIGHT = 35, 25, 10

_WEAK_CODE = 0.45
_MAX_RESPELLED = 4
_CONTRAST = 0.5
_VAGUENESS_PENALTY = 0.35
_SPECIFIC = 80
"""The weight, beyond that of common words, that shared words need to identify a product."""
_WORDS_UNDER_CODE = 0.2
"""How much the other words still count beside a code of full strength."""


class Comparison(NamedTuple):
    conflict: str = ""
    """What rules out that they are one product. If it is set, nothing else is."""
    shared: Collection[str] = ()
    own: Collection[str] = ()
    theirs: Collection[str] = ()
    """The words of each that the other lacks."""
    code_strength: float = 0
    penalty: float = 0
    reason: str = ""
    """The greatest difference, in a sentence."""

    @property
    def is_contrast(self) -> bool:
        """Whether titles that are otherwise much alike differ in a telling word or number."""
        return self.penalty >= _CONTRAST and len(self.own) + len(self.theirs) <= 2


def is_worth_comparing(one: Title, other: Title) -> bool:
    """A quick look that turns most candidates away: they share no code, and too few words."""
    for key in one.code_keys:
        if key in other.code_keys:
            return True
    shared = len(one.words & other.words)
    if one.brand or other.brand:
        shared += len(one.brand & other.words - one.words) + len(
            other.brand & one.words - other.words
        )
    shortest, longest = sorted((len(one.words), len(other.words)))
    if _has_long_code(one) and _has_long_code(other):
        return shared >= longest - 1
    return shared >= min(0.6 * shortest, shortest - 2)


def _has_long_code(title: Title) -> bool:
    return bool(title.codes) and len(title.codes[0].text) >= LONG_CODE


def compare(one: Title, other: Title) -> Comparison:
    """The result is the same whichever title comes first."""
    if (one.sequence, one.codes) > (other.sequence, other.codes):
        one, other = other, one
    codes = code_evidence(one, other)
    if conflict := codes.conflict or find_conflict(one, other, codes):
        return Comparison(conflict)
    shared = set(one.words & other.words)
    own, theirs = set(one.words - shared - other.brand), set(other.words - shared - one.brand)
    if one.brand or other.brand:
        shared |= one.brand & (other.words | other.brand) | other.brand & one.words
    if codes.pair:
        for words, code in zip((own, theirs), codes.pair, strict=True):
            words.difference_update((code.lead, code.text, code.tail))
        shared.add(min(codes.pair).text)
    found = list(codes.differences)
    if codes.strength < 1 or max(len(own), len(theirs)) == 1:
        if min(len(own), len(theirs)) <= _MAX_RESPELLED:
            shared |= match_spellings(one, own, other, theirs)
        sides = OwnWords.of(one, own), OwnWords.of(other, theirs)
        if codes.strength < _WEAK_CODE:
            found += contrasts(*sides)
        elif not codes.stated:
            found += contrasts_under_code(*sides, codes)
    penalty, reason = sum(each.penalty for each in found), max(found).reason if found else ""
    return Comparison("", shared, own, theirs, codes.strength, penalty, reason)


def score(comparison: Comparison, weight: Callable[[str], int]) -> float:
    """1 for equal titles, and up to 1.2 with a shared model code."""
    shared = list(map(weight, comparison.shared))
    own, theirs = sum(map(weight, comparison.own)), sum(map(weight, comparison.theirs))
    similarity = _similarity(sum(shared), own, theirs)
    if own or theirs:
        rarity = sum([each - _COMMON for each in shared if each > _COMMON])
        similarity -= _VAGUENESS_PENALTY * max(0, 1 - rarity / _SPECIFIC)
    by_code = comparison.code_strength * (1 - (1 - _WORDS_UNDER_CODE) * similarity)
    return round(similarity + by_code - comparison.penalty, 4)


def best_score(comparison: Comparison) -> float:
    """About the most that `score` can give, however rare the words are."""
    if comparison.conflict:
        return 0
    sizes = len(comparison.shared) * 2, len(comparison.own), len(comparison.theirs)
    return 1.2 * max(_similarity(*sizes), 2 * comparison.code_strength) - comparison.penalty


def _similarity(shared: int, own: int, theirs: int) -> float:
    """The mean of the cosine and of how much of the shorter title is in the longer."""
    if not shared:
        return 0
    cosine = shared / sqrt((shared + own) * (shared + theirs))
    return (cosine + shared / (shared + min(own, theirs))) / 2


@lru_cache(maxsize=100_000)
def fixed_weight(word: str) -> int | None:
    """The weight of a word that shops give or leave out as they please."""
    if word[0] == MEASURE:
        return _AMOUNT_WEIGHT
    if len(word) > 4 and word.isascii() and not word.isalpha():
        return _CODE_WEIGHT
    if word == "windows":
        return _DEFAULT_PLATFORM_WEIGHT
    return _ATTRIBUTE_WEIGHTS.get(term.kind) if (term := look_up(word)) else None
