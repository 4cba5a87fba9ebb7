"""Finds the records of a dependent source that match a key."""

import re
from collections import defaultdict
from collections.abc import Iterable

from rapidfuzz import fuzz, process

from gatherer.views.plan import JoinRule, MatchMode
from gatherer.views.records import Key, Record, key_of, value_of
from mapper.values.text import fold

_WORD = re.compile(r"[^\W_]+")
_NUMBER = re.compile(r"\b(?:[ivx]{2,4})\b|\d+")


class JoinIndex:
    """A dependent's records by their join values."""

    def __init__(self, join: JoinRule, records: Iterable[Record]) -> None:
        self._join = join
        self._records: defaultdict[Key, list[Record]] = defaultdict(list)
        for record in records:
            if key := key_of(record, (own for _, own in join.attributes)):
                self._records[self._normalise(key)].append(record)
        self._by_numbers: defaultdict[tuple[str, ...], dict[Key, str]] = defaultdict(dict)
        for key in sorted(self._records) if join.match is MatchMode.SIMILAR else ():
            self._by_numbers[_numbers(key)][key] = _sorted_words(key)

    def find(self, key: Key) -> tuple[list[Record], float | None]:
        """The records that match a key, and for a similar-text join their score."""
        key = self._normalise(key)
        if self._join.match is not MatchMode.SIMILAR:
            return self._records.get(key, []), None
        if key in self._records:
            return self._records[key], 1.0
        # A sequel or another model differs by one digit, so the numbers must agree.
        candidates, cutoff = self._by_numbers.get(_numbers(key), {}), self._join.threshold * 100
        words = _sorted_words(key)
        best = process.extract(words, candidates, scorer=fuzz.ratio, score_cutoff=cutoff, limit=2)
        if not best or (best[1:] and best[0][1] == best[1][1] and best[0][0] != best[1][0]):
            return [], None
        return self._records[best[0][2]], round(best[0][1] / 100, 3)

    def _normalise(self, key: Key) -> Key:
        if self._join.match is MatchMode.EXACT:
            return key
        return tuple(map(folded, key))


def folded(text: str) -> str:
    """A text without its case, accents and punctuation."""
    return " ".join(_WORD.findall(fold(text))) or text


def matches_for_key(
    join: JoinRule, key: Key, records: list[Record]
) -> tuple[list[Record], float | None]:
    """The records fetched for a key that match it. A record with no key of its own does."""
    given = list(zip((own for _, own in join.attributes), key, strict=True))
    filled = (record | {n: v for n, v in given if not value_of(record, n)} for record in records)
    return JoinIndex(join, filled).find(key)


def _numbers(key: Key) -> tuple[str, ...]:
    return tuple(sorted(_NUMBER.findall(" ".join(key))))


def _sorted_words(key: Key) -> str:
    return " | ".join(" ".join(sorted(value.split())) for value in key)
