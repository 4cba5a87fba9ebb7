"""Finds the links between descriptions in three ever dearer steps, and clusters the offers.

The steps are the shared keys' weight, `may_link` and `link_score`. Each looks at one pair alone, so
a stored index can redo just the pairs that a change touches.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache

from gatherer.catalog.groups.matching.blocking import (
    MIN_SHARED_WEIGHT,
    frequency_class,
    key_weight,
    part_number,
    title_keys,
)
from gatherer.catalog.groups.matching.clustering import Clustering, Link, Pairs, cluster
from gatherer.catalog.groups.matching.comparison import Comparison, compare, is_worth_comparing
from gatherer.catalog.groups.matching.items import Description, GroupItem
from gatherer.catalog.groups.matching.joining import Doubt
from gatherer.catalog.groups.matching.scoring import (
    MIN_LINK,
    WORD_WEIGHTS,
    best_score,
    fixed_weight,
    score,
)
from gatherer.catalog.groups.matching.titles import Title

__all__ = ["Clustering", "Doubt", "Matcher", "match_all"]

_CACHED_TITLES = 30_000
_CACHED_COMPARISONS = 50_000


class Matcher:
    """One pass of matching. `counts` gives the number of descriptions that have a key."""

    def __init__(self, counts: Mapping[str, int]) -> None:
        self._counts = counts
        self._parse = lru_cache(_CACHED_TITLES)(Title)
        self._unscored: dict[tuple[Description, Description], Comparison] = {}
        """What `may_link` found of the pairs that it let through, kept for `link_score`."""
        self._weight_by_count = lru_cache(_CACHED_TITLES)(_weight_by_count)

    def keys(self, item: GroupItem | Description) -> frozenset[str]:
        return title_keys(self._parse(item.description if isinstance(item, GroupItem) else item))

    def comparison(self, one: Description, other: Description) -> Comparison | None:
        """None if a quick look or a conflict rules the pair out."""
        own, theirs = self._parse(one), self._parse(other)
        if not is_worth_comparing(own, theirs):
            return None
        found = compare(own, theirs)
        return None if found.conflict else found

    def may_link(self, one: Description, other: Description) -> bool:
        """Whether the titles are alike enough to be worth a score. This needs no counts."""
        if _share_identifier(one, other):
            return True
        found = self.comparison(one, other)
        if found is None or (found.code_strength < 1 and best_score(found) < MIN_LINK):
            return False
        if len(self._unscored) < _CACHED_COMPARISONS:
            self._unscored[one, other] = found
        return True

    def link_score(self, one: Description, other: Description) -> float | None:
        """How alike two descriptions are, or None if too little to matter."""
        kept = self._unscored.pop((one, other), None)
        comparison = kept or compare(self._parse(one), self._parse(other))
        if not comparison.conflict and (found := score(comparison, self.word_weight)) >= MIN_LINK:
            return found
        return MIN_LINK if _share_identifier(one, other) else None

    def cluster(
        self,
        items: Iterable[GroupItem],
        together: Pairs = (),
        apart: Pairs = (),
        *,
        links: Iterable[Link],
    ) -> Clustering:
        return cluster(items, links, together, apart, self._parse)

    def word_weight(self, word: str) -> int:
        return fixed_weight(word) or self._weight_by_count(word, self._counts.get(word, 1))


def _weight_by_count(word: str, count: int) -> int:
    return WORD_WEIGHTS[frequency_class(word, count)]


def _share_identifier(one: Description, other: Description) -> bool:
    if one.gtin and one.gtin == other.gtin:
        return True
    return bool(
        one.mpn and other.mpn and part_number(one) and part_number(one) == part_number(other)
    )


def match_all(items: Iterable[GroupItem], together: Pairs = (), apart: Pairs = ()) -> Clustering:
    """Group a whole catalogue in memory."""
    items = list(items)
    matcher, pairs = find_candidates(items)
    links = [
        (one, other, found)
        for one, other in pairs
        if matcher.may_link(one, other) and (found := matcher.link_score(one, other)) is not None
    ]
    return matcher.cluster(items, together, apart, links=links)


def find_candidates(
    items: Iterable[GroupItem],
) -> tuple[Matcher, Iterator[tuple[Description, Description]]]:
    """A matcher with a whole catalogue's counts, and the pairs that share enough rare keys."""
    descriptions = list(dict.fromkeys(item.description for item in items))
    counts: Counter[str] = Counter()
    matcher = Matcher(counts)
    keys = [tuple(matcher.keys(each)) for each in descriptions]
    counts.update(key for own in keys for key in own)
    return matcher, ((descriptions[a], descriptions[b]) for a, b in _candidates(keys, counts))


def _candidates(keys: list[tuple[str, ...]], counts: Counter[str]) -> Iterator[tuple[int, int]]:
    weights = {key: key_weight(key, count) for key, count in counts.items() if count > 1}
    holders: defaultdict[str, list[int]] = defaultdict(list)
    for number, own in enumerate(keys):
        shared: defaultdict[int, int] = defaultdict(int)
        for key in own:
            if weight := weights.get(key):
                for other in holders[key]:
                    shared[other] += weight
                holders[key].append(number)
        yield from ((other, number) for other, sum_ in shared.items() if sum_ >= MIN_SHARED_WEIGHT)
