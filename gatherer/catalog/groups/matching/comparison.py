"""Finds what two titles share and where they differ. This needs no counts of words."""

from collections.abc import Collection
from typing import NamedTuple

from gatherer.catalog.groups.matching.code_evidence import LONG_CODE, code_evidence
from gatherer.catalog.groups.matching.codes import are_other_models
from gatherer.catalog.groups.matching.conflicts import find_conflict
from gatherer.catalog.groups.matching.contrasts import (
    OwnWords,
    contrasts,
    contrasts_under_code,
    match_spellings,
)
from gatherer.catalog.groups.matching.differences import Difference
from gatherer.catalog.groups.matching.titles import Title

_WEAK_CODE = 0.45
_MAX_RESPELLED = 4


class Comparison(NamedTuple):
    conflict: str = ""
    """What rules out that they are one product. If it is set, nothing else is."""
    shared: Collection[str] = ()
    own: Collection[str] = ()
    theirs: Collection[str] = ()
    """The words of each that the other lacks."""
    code_strength: float = 0
    differences: Collection[Difference] = ()
    shares_short_code: bool = False
    """Whether both have a name such as `A7` or `80D`, which is too short to go by alone."""

    @property
    def is_decided(self) -> bool:
        return bool(self.differences) and any(each.decisive for each in self.differences)

    @property
    def is_contrast(self) -> bool:
        """Whether titles that are otherwise much alike differ in a telling word or number."""
        return len(self.own) + len(self.theirs) <= 2 and self.is_decided

    @property
    def reason(self) -> str:
        """The plainest difference, in a sentence."""
        found = max(self.differences, key=lambda each: each.decisive, default=None)
        return found.reason if found else ""


def is_worth_comparing(one: Title, other: Title) -> bool:
    """A quick look that turns most candidates away: other models, or too few shared words."""
    if one.codes and other.codes and are_other_models(one.codes, other.codes):
        return False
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
    is_named = not (shared.isdisjoint(one.short_codes) and shared.isdisjoint(other.short_codes))
    # Many are kept until they are scored, and tuples take a third of the memory of sets.
    words_found = tuple(shared), tuple(own), tuple(theirs)
    return Comparison("", *words_found, codes.strength, tuple(found), is_named)
