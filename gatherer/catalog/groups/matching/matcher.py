"""Finds the links between offers, and clusters each connected set of them."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from itertools import combinations
from typing import NamedTuple

from gatherer.catalog.groups.matching.blocking import index_keys, is_small
from gatherer.catalog.groups.matching.items import Description, GroupItem
from gatherer.catalog.groups.matching.titles import Title, match_score

Pairs = Iterable[tuple[int, int]]


class Doubt(NamedTuple):
    one: int
    other: int
    score: float
    reason: str


class Clustering(NamedTuple):
    groups: list[list[int]]
    doubts: list[Doubt]
    misused: list[list[GroupItem]]
    sets: list[list[int]]


class Matcher:
    def __init__(self, counts: Mapping[str, int]) -> None:
        self._counts = counts

    def keys(self, item: GroupItem | Description) -> frozenset[str]:
        return index_keys(item)

    def links(
        self, new: Iterable[Description], others: Iterable[Description] = ()
    ) -> list[tuple[Description, Description]]:
        new = set(new)
        items = [GroupItem(n, n, *each) for n, each in enumerate({*new, *others})]
        pairs = ((a.description, b.description) for _, a, b in self._links(items))
        return [pair for pair in pairs if not new.isdisjoint(pair)]

    def connected(self, seeds: Iterable[GroupItem], others: Iterable[GroupItem]) -> set[int]:
        seeds = list(seeds)
        found = {item.key for item in seeds}
        sets = _sets((a.key, b.key) for _, a, b in self._links({*seeds, *others}))
        return found.union(*(keys for keys in sets if not found.isdisjoint(keys)))

    def cluster(
        self,
        items: Iterable[GroupItem],
        together: Pairs = (),
        apart: Pairs = (),
        links: object = None,
    ) -> Clustering:
        by_key = {item.key: item for item in items}
        found, apart = self._links(by_key.values()), list(apart)
        together = [pair for pair in together if by_key.keys() >= set(pair)]
        group = {key: {key} for key in by_key}
        group |= {key: set(keys) for keys in _sets(together) for key in keys}
        doubts = []
        for score, a, b in sorted(found, key=lambda x: (-x[0], sorted((x[1].title, x[2].title)))):
            both = group[a.key] | group[b.key]
            if len({by_key[k].shop for k in both}) < len(both) or any(map(both.issuperset, apart)):
                continue
            if score < 0.6:
                doubts.append(Doubt(a.key, b.key, score, "The titles differ."))
            else:
                group |= dict.fromkeys(both, both)
        groups = [sorted(keys) for key, keys in group.items() if key == min(keys) != max(keys)]
        sets = _sets([*together, *((a.key, b.key) for _, a, b in found)])
        return Clustering(groups, doubts, [], sets)

    def _links(self, items: Iterable[GroupItem]) -> list[tuple[float, GroupItem, GroupItem]]:
        blocks, titles = defaultdict(list), {}
        for item in sorted(items, key=lambda item: item.key):
            titles[item] = Title(item.title, item.mpn)
            for key in self.keys(item):
                if is_small(key, self._counts.get(key, 1)):
                    blocks[key].append(item)
        links = []
        for a, b in {pair for block in blocks.values() for pair in combinations(block, 2)}:
            own, theirs = titles[a].trigrams, titles[b].trigrams
            score = match_score(titles[a], titles[b], len(own & theirs) / (len(own | theirs) or 1))
            if a.gtin and b.gtin:
                score = 2.0 * (a.gtin == b.gtin)
            elif a.brand and a.mpn and (a.brand, a.mpn) == (b.brand, b.mpn):
                score = 1.5
            if score >= 0.45:
                links.append((score, a, b))
        return links


def _sets(pairs: Pairs) -> list[list[int]]:
    sets: dict[int, set[int]] = {}
    for one, other in pairs:
        both = sets.get(one, {one}) | sets.get(other, {other})
        sets |= dict.fromkeys(both, both)
    return [sorted(keys) for key, keys in sets.items() if key == min(keys)]


def match_all(items: Iterable[GroupItem], together: Pairs = (), apart: Pairs = ()) -> Clustering:
    items = list(items)
    counts = Counter(key for each in {i.description for i in items} for key in index_keys(each))
    return Matcher(counts).cluster(items, together, apart)
