"""Looks at the words that only one of two titles has. This needs no list of what they mean.

Shops add words freely, so extra words say little. One word swapped for another, in titles that are
otherwise equal, names another thing: `oak dining chair`, `oak dining table`.
"""

import re
from functools import lru_cache
from itertools import pairwise, takewhile
from typing import NamedTuple

from rapidfuzz.distance import OSA

from gatherer.catalog.groups.matching import differences, lexicon
from gatherer.catalog.groups.matching.amounts import MEASURE, YEAR
from gatherer.catalog.groups.matching.code_evidence import LONG_CODE, CodeEvidence
from gatherer.catalog.groups.matching.differences import Difference
from gatherer.catalog.groups.matching.titles import Title

_NAMING_KINDS = (lexicon.WORD, lexicon.PART, "material")
_INFLECTIONS = ("e", "n", "en", "es", "ed", "d", "ing", "al")
_ABBREVIATION = re.compile(r"[a-z][b-df-hj-np-tv-xz]{2,5}")
_MINOR_VERSION = re.compile(r"(\d+)\.[1-46-9]")
"""`3.1` may be called `3`. Size 8.5 is not size 8."""
_MAX_SWAPPED = 2


class OwnWords(NamedTuple):
    """The words of a title that the other lacks. Amounts and attributes are compared elsewhere."""

    title: Title
    all: set[str]
    names: list[str]
    numbers: list[str]
    codes: list[str]

    @classmethod
    def of(cls, title: Title, words: set[str]) -> "OwnWords":
        lists: tuple[list[str], list[str], list[str]] = [], [], []
        for word in words:
            if (place := _place(word)) is not None:
                lists[place].append(word)
        return cls(title, words, *lists)

    @property
    def leading(self) -> list[str]:
        """Those before the first shared word, where a shop puts the maker or its own number."""
        return list(takewhile(self.all.__contains__, self.title.sequence))


@lru_cache(maxsize=100_000)
def _place(word: str) -> int | None:
    """0 for a name, 1 for a number and 2 for a code."""
    if word[0] == MEASURE:
        return None
    if word.isalpha() or not word.isascii():
        term = lexicon.look_up(word)
        return 0 if not term or term.kind in _NAMING_KINDS else None
    return 2 if len(word) > 4 and "." not in word else 1


def match_spellings(one: Title, own: set[str], other: Title, theirs: set[str]) -> set[str]:
    """Remove and return the words that both have, but split, inflected, cut short or mistyped."""
    if not own or not theirs:
        return set()
    forms: list[tuple[str, ...]] = []
    for title, words, their_words in ((one, own, theirs), (other, theirs, own)):
        by_initial: dict[str, list[str]] = {}
        for word in their_words:
            by_initial.setdefault(word[0], []).append(word)
        for first, second in pairwise(title.sequence):
            for word in by_initial.get(first[0], ()):
                if word.endswith(second) and word in (first + second, f"{first}s{second}"):
                    forms.append((word, first, second))
        for word in words:
            if word.isalpha():
                for each in by_initial.get(word[0], ()):
                    if _is_form_of(word, each):
                        forms.append((each, word))
            elif (figure := _bare_figure(word)) in their_words:
                forms.append((word, figure))
    if one.sequence[0] in own and other.sequence[0] in theirs:
        short, long = sorted((one.sequence[0], other.sequence[0]))
        if len(short) > 3 and long.isalpha() and long.startswith(short):
            forms.append((short, long))  # A maker's name, cut short.
    own.difference_update(*forms)
    theirs.difference_update(*forms)
    return {each[0] for each in forms}


def _is_form_of(short: str, long: str) -> bool:
    if (len(short), short) > (len(long), long) or not long.isalpha():
        return False
    if len(short) > 3 and long.startswith(short):
        return len(short) > 7 or long[len(short) :] in _INFLECTIONS
    if len(long) > len(short) + 2 and _ABBREVIATION.fullmatch(short):
        return lexicon.abbreviates(short, long)
    return len(short) > 6 and OSA.distance(short, long, score_cutoff=1) <= 1


def _bare_figure(word: str) -> str:
    if word[0] == MEASURE:
        return word.partition(":")[2]
    return found[1] if (found := _MINOR_VERSION.fullmatch(word)) else ""


def contrasts(own: OwnWords, theirs: OwnWords) -> list[Difference]:
    """The differences of two titles that share no model code, or only a short number."""
    found = [_name_contrast(own, theirs), _number_contrast(own, theirs)]
    if _editions_differ(own, theirs):
        found.append(differences.OTHER_EDITION)
    if _adds_pack(own, theirs) or _adds_pack(theirs, own):
        found.append(differences.ADDED_PACK)
    # A row of digits beside a model code is more likely the shop's own number.
    kinds = {all(map(str.isdigit, side.codes)) for side in (own, theirs)}
    if own.codes and theirs.codes and len(kinds) == 1:
        found.append(differences.OTHER_CODE)
    return [each for each in found if each]


def contrasts_under_code(own: OwnWords, theirs: OwnWords, codes: CodeEvidence) -> list[Difference]:
    """A shared code names the product, so only the plainest differences count."""
    found = []
    if codes.strength < 0.6 and _editions_differ(own, theirs):
        found.append(differences.OTHER_EDITION)
    if _in_same_place(own, own.numbers, theirs, theirs.numbers):
        found.append(differences.OTHER_NUMBER)
    if len(own.all) == len(theirs.all) == 1 and _in_same_place(
        own, own.names, theirs, theirs.names
    ):
        found.append(differences.OTHER_WORD)
    if len(own.all) + len(theirs.all) == 1 and codes.length < LONG_CODE:
        last = codes.pair[0].text in (own.title.sequence[-1], theirs.title.sequence[-1])
        if not last and (_adds_word(own, theirs) or _adds_word(theirs, own)):
            found.append(differences.ADDED_WORD)
    return found


def _editions_differ(own: OwnWords, theirs: OwnWords) -> bool:
    return _adds_edition(own) or _adds_edition(theirs)


def _adds_edition(own: OwnWords) -> bool:
    """Away from the shared words, `professional` only describes the product."""
    if not (added := own.title.editions & own.all):
        return False
    if not added.isdisjoint(lexicon.word_lists()["never_unsaid"]):
        return True
    beside = {word for pair in _neighbours(own.title, [*added]) for word in pair if word}
    return not beside or any(word not in own.all or _place(word) != 0 for word in beside)


def _name_contrast(own: OwnWords, theirs: OwnWords) -> Difference | None:
    if not own.names or not theirs.names:
        added = _adds_word(own, theirs) or _adds_word(theirs, own)
        return differences.ADDED_WORD if added else None
    most = max(len(own.names), len(theirs.names))
    # The last word often says what the thing is. Chinese and Korean take more tokens for a word.
    is_telling = not "".join(own.names).isascii() or any(
        side.names == [side.title.sequence[-1]] for side in (own, theirs)
    )
    if most <= _MAX_SWAPPED + is_telling and _in_same_place(own, own.names, theirs, theirs.names):
        return differences.OTHER_WORD
    if most == 1 and (own.names[0] in own.leading) == (theirs.names[0] in theirs.leading):
        return differences.OWN_WORD
    return None


def _adds_word(own: OwnWords, theirs: OwnWords) -> bool:
    """`Kettle descaler` is not a `kettle`; and `Lumo kettle` is not another brand's kettle."""
    names = [name for name in own.names if name not in ("set", "kit")] or own.names
    if (
        len(names) != 1
        or own.codes
        or own.numbers
        or theirs.numbers
        or theirs.names
        or theirs.codes
    ):
        return False
    title, other, name = own.title, theirs.title, names[0]
    at = title.sequence.index(name)
    if at == 0:
        return bool(other.brand) and other.brand.isdisjoint(title.words | title.brand)
    if len(name) == 1:
        return name.isascii() and len(own.all) + len(theirs.all) == 1
    last = next((word for word in reversed(other.sequence) if _is_plain(word)), "")
    if title.sequence[at - 1] != last or name in title.made_for:
        return False
    # After a number, a word such as `phone` only says what kind of thing it is.
    is_variant = not lexicon.look_up(name) and title.sequence.count(name) == 1
    return last.isalpha() or (is_variant and not YEAR.fullmatch(last))


def _adds_pack(own: OwnWords, theirs: OwnWords) -> bool:
    counts = own.title.facts.get("count", frozenset()) & own.all
    return bool(counts - {f"{MEASURE}count:1"}) and "count" not in theirs.title.facts


def _is_plain(word: str) -> bool:
    term = lexicon.look_up(word)
    return word[0] != MEASURE and (not term or term.kind in (lexicon.WORD, lexicon.PART))


def _number_contrast(own: OwnWords, theirs: OwnWords) -> Difference | None:
    if own.numbers and theirs.numbers:
        years = all(any(map(YEAR.fullmatch, side.numbers)) for side in (own, theirs))
        alone = len(own.numbers) == len(theirs.numbers) == 1 and not (own.names and theirs.names)
        if years or alone or _in_same_place(own, own.numbers, theirs, theirs.numbers):
            return differences.OTHER_NUMBER
        return differences.OWN_NUMBERS
    is_sequel = own.all | theirs.all in ({"2"}, {"3"}, {"4"})
    return differences.ADDED_WORD if is_sequel else None


def _in_same_place(
    own: OwnWords, words: list[str], theirs: OwnWords, their_words: list[str]
) -> bool:
    """Whether one of each title's words follows the same word, or is followed by it."""
    if not words or not their_words:
        return False
    return not _neighbours(own.title, words).isdisjoint(_neighbours(theirs.title, their_words))


def _neighbours(title: Title, words: list[str]) -> set[tuple[str, str]]:
    pairs = list(pairwise(title.sequence))
    before = {(first, "") for first, second in pairs if second in words}
    return before | {("", second) for first, second in pairs if first in words}
