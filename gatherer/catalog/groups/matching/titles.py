"""Parses product titles, and scores whether two of them name the same product."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from functools import cache, partial
from math import log, sqrt

from gatherer.store.text_index.terms import tokenize
from mapper.values.data_files import load_data
from mapper.values.text import fold

_CHUNK = re.compile(r"[^\W_]+(?:[-/.][^\W_]+)*")
_JOINERS = str.maketrans("", "", "-/.")
_AMOUNT = re.compile(r"(?<![\w.-])(\d+(?:[.,]\d+)?)[ -]?([^\W\d]+|[\"'])(?![\w])")
_PACK = re.compile(r"(?:pack|set|box|lot) of (\d{1,4})\b|(?<!\S)x ?(\d{1,4}) *$")
_RATING = re.compile(r"^\d+/\d|\d\.\d|^\d+-\d+[a-z]{1,3}$")
"""Figures such as `10/100`, `f/4-5.6` and `55-250mm`, which many models share."""

_STEM = re.compile(r"\D*\d+")
_MIN_CODE_LENGTH = 4
_MEASURE = "ǂ"
"""A letter that no title uses, to start the word for an amount."""

Vector = dict[str, float]
_data = partial(load_data, "gatherer.catalog.groups.matching", "titles")
_SAME_CODE = 0.45
_CODE_INSIDE_A_WORD = 0.33
"""As in `DSC-W120` and `DSCW120/B`. The suffix is often a colour, so it counts for less."""

_SAME_STEM = 0.1
"""As in `NNH965WH` and `NN-H965WF`: two shops' spellings of one colour, or two colours."""

_OTHER_EDITION = -0.35
_OTHER_CODES = -0.3
_OTHER_NUMBERS = -0.4
_ONE_SIDED_NUMBER = -0.15
_OTHER_WORDS = -0.33
"""Each has a word that the other lacks, as in `oak chair` and `oak table`."""

_LOOSE_CONFLICT = -0.25


class Title:
    """The words, model codes and stated facts of one title."""

    __slots__ = ("codes", "compact", "facts", "made_for", "numbers", "words")

    def __init__(self, text: str, mpn: str | None = None) -> None:
        self.facts: dict[str, set[str]] = {}
        """By kind: sizes by their unit, the pack count, colours."""
        text = _AMOUNT.sub(self._amount, _PACK.sub(lambda m: f"{m[1] or m[2]} pack", fold(text)))
        chunks = _CHUNK.findall(text)
        words = [chunk.translate(_JOINERS) for chunk in chunks]
        self.words = words if text.isascii() else tokenize(" ".join(words))
        """With `KX-TG9333` as one, and `0.75 l` and `750ml` as the same."""
        part = re.sub(r"[\W_]", "", fold(mpn)) if mpn else ""
        self.compact = "".join(self.words) + part
        """Letters and digits only, in which a model code is found however it is spaced."""
        self.codes = {word for word in (*self.words, part) if _is_code(word)}
        self.codes -= {w for w, chunk in zip(words, chunks, strict=True) if _RATING.search(chunk)}
        target = _made_for().search(text)
        self.made_for = set(_CHUNK.findall(target[1].translate(_JOINERS))) if target else set()
        """The words that say what an accessory fits."""
        self.numbers = set(re.findall(r"\d+", " ".join(w for w in self.words if w[0] != _MEASURE)))
        """Those that are not amounts: versions, years, generations."""
        if colours := {_colours()[word] for word in self.words if word in _colours()}:
            self.facts["colour"] = colours

    def _amount(self, found: re.Match[str]) -> str:
        if found[2] not in _units():
            return found[0]
        kind, factor = _units()[found[2]]
        size = f"{float(found[1].replace(',', '.')) * factor:g}"
        self.facts.setdefault(kind, set()).add(size)
        return f"{_MEASURE}{size}{kind[:2]}"

    @property
    def keys(self) -> set[str]:
        """Its index terms. A code's stem finds it with another suffix."""
        stems = filter(None, map(_STEM.match, self.codes))
        return {*self.words, *self.codes, *(stem[0] for stem in stems)}

    @property
    def script(self) -> str:
        """The script of its first letter outside ASCII, such as HANGUL, or else LATIN."""
        letters = [char for char in self.compact if char.isalpha() and char != _MEASURE]
        foreign = [char for char in letters if not char.isascii()]
        return unicodedata.name(foreign[0], "").partition(" ")[0] if foreign else "LATIN"

    def shares_word(self, other: "Title") -> bool:
        """Whether one of its words, other than a colour or a stop word, is in the other title."""
        if self.compact == other.compact:
            return True
        words = (w for w in self.words if w not in _colours() and w not in _stop_words())
        return any(
            word in other.words or (len(word) > 4 and word[:5] in other.compact)
            for word in words
            if len(word) > 2 or not word.isascii()
        )

    @property
    def editions(self) -> set[str]:
        """Words such as `pro` and `mini`."""
        return _editions() & set(self.words)

    @property
    def trigrams(self) -> set[str]:
        padded = [f" {word} " for word in self.words]
        return {word[at : at + 3] for word in padded for at in range(len(word) - 2)}


class IdfWeights:
    """How rare each trigram is in a sample of titles, for TF-IDF cosines."""

    def __init__(self, sample: Iterable[Title]) -> None:
        counts: Counter[str] = Counter()
        total = 30  # Keeps a small catalogue from calling a trigram common because two have it.
        for title in sample:
            counts.update(title.trigrams)
            total += 1
        self._rarest = log(total)
        self._idf = {gram: log(total / (count + 1)) for gram, count in counts.items()}

    def vector(self, title: Title) -> Vector:
        """A title's weighted trigrams, of length 1."""
        vector = {gram: self._idf.get(gram, self._rarest) for gram in sorted(title.trigrams)}
        length = sqrt(sum(weight * weight for weight in vector.values())) or 1
        return {gram: weight / length for gram, weight in vector.items()}


def cosine(one: Vector, other: Vector) -> float:
    return round(sum(one[gram] * other[gram] for gram in one.keys() & other.keys()), 9)


def _is_code(word: str) -> bool:
    """A word with a digit that is not a year, a small number or `1080p`."""
    if len(word) < _MIN_CODE_LENGTH or not word.isascii() or word.isalpha():
        return False
    if word.isdigit():
        return len(word) > 4
    counted = re.fullmatch(r"\d+([a-z]+)", word)
    return not counted or (len(counted[1]) < 4 and len(word) > 5)


@cache
def _made_for() -> re.Pattern[str]:
    words = "|".join(fold(_data()["made_for"]).split())
    return re.compile(rf"\b(?:{words}) ((?:(?! - |\().)+)")


@cache
def _stop_words() -> set[str]:
    return set(fold(_data()["small_words"]).split())


@cache
def _editions() -> set[str]:
    return set(_data()["editions"].split())


@cache
def _units() -> dict[str, tuple[str, float]]:
    return {
        unit: (kind, factor)
        for kind, units in _data()["units"].items()
        for spellings, factor in units.items()
        for unit in spellings.split()
    }


@cache
def _colours() -> dict[str, str]:
    colours = _data()["colours"].items()
    return {word: colour for colour, words in colours for word in fold(words).split()}


def match_score(one: Title, other: Title, similarity: float) -> float:
    """The similarity of two titles, raised by a shared model code and lowered by any conflict."""
    if _is_accessory_of(one, other) or _is_accessory_of(other, one):
        return 0
    own, theirs = _unmatched_codes(one, other), _unmatched_codes(other, one)
    if any(_are_of_one_series(a, b) for a in own for b in theirs):
        return 0
    stated = one.facts.keys() & other.facts.keys()
    conflicts = [kind for kind in stated if one.facts[kind].isdisjoint(other.facts[kind])]
    same_code = bool(one.codes & other.codes)
    if conflicts and not (same_code and set(conflicts) <= set(_data()["loosely_stated"])):
        return 0
    edition = _OTHER_EDITION * (one.editions != other.editions)
    if same_code:
        return similarity + _SAME_CODE + edition / 2 + _LOOSE_CONFLICT * len(conflicts)
    if own != one.codes or theirs != other.codes:
        return similarity + _CODE_INSIDE_A_WORD + edition / 2
    if _stems(own) & _stems(theirs):
        return similarity + edition + _SAME_STEM
    if own and theirs:
        return similarity + edition + _OTHER_CODES
    if one.numbers - other.numbers and other.numbers - one.numbers:
        return similarity + edition + _OTHER_NUMBERS
    one_sided = bool(one.numbers) != bool(other.numbers) and not own and not theirs
    swapped = _has_own_word(one, other) and _has_own_word(other, one)
    return similarity + edition + _ONE_SIDED_NUMBER * one_sided + _OTHER_WORDS * swapped


def _unmatched_codes(one: Title, other: Title) -> set[str]:
    return {
        code
        for code in one.codes
        if code not in other.compact and not any(theirs in code for theirs in other.codes)
    }


def _is_accessory_of(one: Title, other: Title) -> bool:
    """`Case for X100` shares a code with the X100 itself."""
    return not other.made_for and not one.made_for.isdisjoint(other.codes)


def _has_own_word(one: Title, other: Title) -> bool:
    words = (word for word in one.words if len(word) > 2 and word.isalpha())
    return any(word[:5].rstrip("s") not in other.compact for word in words)


def _stems(codes: set[str]) -> set[str]:
    return {found[0] for code in codes if (found := re.match(r"\D+\d{3,}", code))}


def _are_of_one_series(one: str, other: str) -> bool:
    """Two such codes are two models: `kdl40v4100`, `kdl46v4100`."""
    return one[:3] == other[:3] and re.sub(r"\D", "", one) != re.sub(r"\D", "", other)
