"""Whether two titles name the same product."""

import re
from collections import Counter
from collections.abc import Iterable
from functools import cache, cached_property
from math import log, sqrt

from gatherer.catalog.terms import terms
from mapper.products.knowledge import table
from mapper.products.values.text import fold

_CHUNK = re.compile(r"[^\W_]+(?:[-/.][^\W_]+)*")
_AMOUNT = re.compile(r"(?<![\w.-])(\d+(?:[.,]\d+)?)[ -]?([^\W\d]+|[\"'])(?![\w])")
_PACK = re.compile(r"(?:pack|set|box|lot) of (\d+)|(?<!\S)x ?(\d+)$")
_SHORTEST_CODE = 4


class Title:
    """A title, taken apart."""

    def __init__(self, text: str, mpn: str | None = None) -> None:
        self.text = fold(text)
        self._mpn = re.sub(r"[\W_]", "", fold(mpn or ""))

    @cached_property
    def words(self) -> list[str]:
        """Its words, with `KX-TG9333` as one."""
        chunks = [re.sub(r"[-/.]", "", chunk) for chunk in _CHUNK.findall(self.text)]
        return chunks if self.text.isascii() else terms(" ".join(chunks))

    @cached_property
    def squeezed(self) -> str:
        """Its letters and digits only, in which a model code is found however it is spaced."""
        return "".join(self.words) + self._mpn

    @cached_property
    def codes(self) -> set[str]:
        """Model codes: words with a digit, that are not amounts such as `500ml` or a year."""
        return {word for word in (*self.words, self._mpn) if _is_code(word)}

    @cached_property
    def keys(self) -> set[str]:
        """What the index files it under. A code's stem finds it with another suffix."""
        stems = (re.match(r"\D*\d+", code) for code in self.codes)
        return {*self.words, *self.codes, *(stem[0] for stem in stems if stem)}

    @cached_property
    def facts(self) -> dict[str, set[str]]:
        """What it states, by kind: sizes by unit, pack count, colours."""
        found: dict[str, set[str]] = {}
        for number, unit in _AMOUNT.findall(self.text):
            if unit in _units():
                kind, factor = _units()[unit]
                found.setdefault(kind, set()).add(f"{float(number.replace(',', '.')) * factor:.3g}")
        for counts in _PACK.findall(self.text):
            found.setdefault("count", set()).add(f"{float(max(counts)):.3g}")
        if colours := {_colours()[word] for word in self.words if word in _colours()}:
            found["colour"] = colours
        return found

    @cached_property
    def trigrams(self) -> Counter[str]:
        """Its character trigrams, word by word."""
        padded = (f" {word} " for word in self.words)
        return Counter(word[at : at + 3] for word in padded for at in range(len(word) - 2))


class Weights:
    """How rare each trigram is in a sample of titles, for TF-IDF cosines."""

    def __init__(self, sample: Iterable[Title]) -> None:
        counts: Counter[str] = Counter()
        total = 0
        for title in sample:
            counts.update(title.trigrams.keys())
            total += 1
        # The added titles keep a small catalogue from calling a trigram common because two have it.
        self._rarest = log(total + 30)
        self._idf = {gram: log((total + 30) / (count + 1)) for gram, count in counts.items()}

    def vector(self, title: Title) -> dict[str, float]:
        """A title's weighted trigrams, of length 1."""
        vector = {gram: self._idf.get(gram, self._rarest) for gram in title.trigrams}
        length = sqrt(sum(weight * weight for weight in vector.values())) or 1
        return {gram: weight / length for gram, weight in vector.items()}


def cosine(one: dict[str, float], other: dict[str, float]) -> float:
    """How alike two vectors are, from 0 to 1."""
    return sum(one[gram] * other[gram] for gram in one.keys() & other.keys())


def match_score(one: Title, other: Title, likeness: float) -> float:
    """The likeness of two titles, raised by a shared model code and lowered by any conflict."""
    shared = _shared_code(one, other)
    conflicts = [
        kind
        for kind in one.facts.keys() & other.facts.keys()
        if one.facts[kind].isdisjoint(other.facts[kind])
    ]
    own, theirs = _unmatched(one, other), _unmatched(other, one)
    if any(_rivals(a, b) for a in own for b in theirs):
        return 0
    if shared == 2:
        return likeness + (0.45 if not conflicts else 0.2 if conflicts == ["colour"] else -0.3)
    if conflicts or (_editions(one) != _editions(other) and not shared):
        return 0 if conflicts else likeness - 0.35
    if shared:
        return likeness + 0.3
    if (own and theirs) or (_numbers(one) - _numbers(other) and _numbers(other) - _numbers(one)):
        return likeness - 0.4
    return likeness - (
        0.2 if bool(_numbers(one)) != bool(_numbers(other)) and not own and not theirs else 0
    )


def _shared_code(one: Title, other: Title) -> int:
    """2 for a code that both have, 1 for one that a longer word of the other holds, else 0."""
    if one.codes & other.codes:
        return 2
    return int(any(code in b.squeezed for a, b in ((one, other), (other, one)) for code in a.codes))


def _unmatched(one: Title, other: Title) -> set[str]:
    return {
        c for c in one.codes if c not in other.squeezed and not any(o in c for o in other.codes)
    }


def _rivals(one: str, other: str) -> bool:
    """Whether two codes are of one series, and so of two models: `kdl40v4100`, `kdl46v4100`."""
    return one[:3] == other[:3] and re.sub(r"\D", "", one) != re.sub(r"\D", "", other)


def _numbers(title: Title) -> set[str]:
    return set(re.findall(r"\d+", title.text))


def _editions(title: Title) -> set[str]:
    return set(title.words) & set(table("titles")["editions"].split())


def _is_code(word: str) -> bool:
    if len(word) < _SHORTEST_CODE or not word.isascii() or word.isalpha():
        return False
    if word.isdigit():
        return len(word) > 4
    unit = re.fullmatch(r"\d+([a-z]+)", word)
    return not unit or (unit[1] not in _units() and len(unit[1]) < 4 and len(word) > 5)


@cache
def _units() -> dict[str, tuple[str, float]]:
    kinds = table("titles")["units"].items()
    return {
        unit: (kind, factor)
        for kind, units in kinds
        for names, factor in units.items()
        for unit in names.split()
    }


@cache
def _colours() -> dict[str, str]:
    return {
        word: colour
        for colour, words in table("titles")["colours"].items()
        for word in fold(words).split()
    }
