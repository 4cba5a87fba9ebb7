"""Offers that give no model code, and say little but what the offers with the code say too."""

from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

from gatherer.catalog.text_search.accessories import Role, role_of
from gatherer.catalog.text_search.probes import AnyRow, stated_by
from gatherer.catalog.text_search.scoring import features, is_name
from gatherer.catalog.text_search.words import has_digit, listed
from gatherer.store.text_index.terms import tokenize, with_other_spellings
from mapper.values.text import fold

_MIN_SHARED, _MAX_SHARED = 5, 100
_MAX_OWN_WORDS = 1


class Portrait:
    """What the titles of one model's offers say."""

    def __init__(self, rows: Sequence[AnyRow]) -> None:
        titles = [tokenize(with_other_spellings(row.title)) for row in rows]
        self._terms = {term for terms in titles for term in terms}
        self._features = features(fold(" . ".join(map(stated_by, rows))))
        self._accessory_levels = {row.accessory for row in rows}
        brands = Counter(
            term
            for row, terms in zip(rows, titles, strict=True)
            for term in (tokenize(row.brand or "") or terms)[:1]
        )
        brand = _commonest(brands)
        names = Counter(t for terms in titles for t in set(terms) if t != brand and is_name(t))
        self.key_words = [brand, _commonest(names)] if brand and names else []
        """The brand, and the word that most likely says what the thing is."""

    def likeness(self, row: AnyRow) -> int:
        """About how many words of an offer's title fit, or 0 if it may well be another thing."""
        terms = tokenize(row.title)
        joined = {term for pair in pairwise(terms) if "".join(pair) in self._terms for term in pair}
        said = set(terms) - listed("fillers")
        own = said - self._terms - joined
        shared = min(len(said - own), _MAX_SHARED)
        if shared < _MIN_SHARED or len(own) > _MAX_OWN_WORDS or any(map(_tells_apart, own)):
            return 0
        stated = features(fold(stated_by(row)))
        differs = any(
            stated[k].isdisjoint(self._features[k]) for k in stated.keys() & self._features
        )
        return 0 if differs or row.accessory not in self._accessory_levels else shared - len(own)


def _tells_apart(word: str) -> bool:
    return has_digit(word) or word in listed("editions") or role_of(word) is Role.PART


def _commonest(counts: Counter[str]) -> str:
    """The longer wins a tie."""
    return max(counts, key=lambda word: (counts[word], len(word), word), default="")
