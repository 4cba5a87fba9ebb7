"""Which known words a mistyped one may have been meant for."""

import re
from collections.abc import Iterable

from gatherer.catalog.text_search.spellings import inflections
from gatherer.catalog.text_search.words import letters_of, listed
from gatherer.store.text_index.terms import QueryWord
from gatherer.store.text_index.vocabulary import is_word
from mapper.values.text import fold

TWO_EDITS = 4
"""Their cost. Half an edit is added for another first letter, and for another ending."""

_ONE_EDIT_FROM, _TWO_EDITS_FROM = 4, 8
_SPELT_RIGHT = ("letter_codes", "fillers", "attributes", "accessories", "conditions")
_MIN_STEM = 4
_MAX_CANDIDATES = 8


def allowed_edits(word: QueryWord) -> int:
    """None in a number, a code, a short word, or one that the word lists have."""
    text = letters_of(word)
    is_fixed = any(text in listed(name) for name in _SPELT_RIGHT)
    if is_fixed or not is_word(text) or len(text) < _ONE_EDIT_FROM:
        return 0
    return 1 if len(text) < _TWO_EDITS_FROM else 2


def nearest(word: str, known: Iterable[str], edits: int) -> dict[str, int]:
    """The likeliest of some known words, each with its cost. A swap of two letters is one edit."""
    from rapidfuzz.distance import OSA
    from rapidfuzz.process import extract

    choices = sorted(set(known) - {word} - listed("letter_codes"))
    stems = _stems(word)
    costs = {other: 2 for other in choices if other[:3] == word[:3] and stems & _stems(other)}
    singulars = [form for form in inflections(word) if _ONE_EDIT_FROM < len(form) < len(word)]
    for form in (word, *singulars):
        close = extract(form, choices, scorer=OSA.distance, score_cutoff=edits, limit=None)
        for other, distance, _ in close:
            # People seldom miss the first letter, and in a short word it makes another word.
            other_start = other[0] != word[0] and other[:2] != word[1::-1]
            if len(other) < _ONE_EDIT_FROM or (other_start and len(word) == _ONE_EDIT_FROM):
                continue
            if distance + other_start <= 2:
                cost = 2 * int(distance) + other_start + (form != word)
                costs[other] = min(cost, costs.get(other, cost))
    return dict(sorted(costs.items(), key=lambda pair: pair[::-1])[:_MAX_CANDIDATES])


def with_accents(corrected: str, typed: str, sources: Iterable[str]) -> str:
    """The vocabulary is folded, so spell each correction as the first of some texts does."""
    words = reversed(re.findall(r"\w+", " ".join(sources).lower()))
    written, kept = {fold(word): word for word in words}, typed.split()
    return " ".join(word if word in kept else written.get(word, word) for word in corrected.split())


def _stems(word: str) -> set[str]:
    stems = {word.removesuffix(ending) for ending in listed("endings")} | {word}
    undoubled = {stem[:-1] for stem in stems if stem != word and stem[-2:-1] == stem[-1:]}
    return {stem for stem in stems if len(stem) >= _MIN_STEM} | undoubled
