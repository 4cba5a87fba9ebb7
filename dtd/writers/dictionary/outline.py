"""The elements that hold others, arranged as one tree in which each appears once."""

import heapq
from collections import Counter, defaultdict
from collections.abc import Mapping

from dtd import names
from dtd.inference.chain_links import ordered_cycles
from dtd.inference.field_names import FieldName
from dtd.inference.stats import ElementStats, Place
from dtd.inference.structure import StructureTree, add_places, places_of
from dtd.names import EDGE

_SHARE_OF_ONE_DOCUMENT = 0.5
_SHARE_OF_MANY_DOCUMENTS = 0.8
_SHARE_OF_A_GROUP = 0.9
_FIELDS_OF_A_GROUP = 3


def with_one_prefix(tree: StructureTree) -> StructureTree:
    """A tree in which a name that documents write with several prefixes has its commonest."""
    places = places_of(tree)
    counts: Counter[str] = Counter()
    for (_, name), stats in places.items():
        counts[name] += stats.count
        for attribute, values in stats.attributes.items():
            counts[attribute] += values.count
    usual = {names.expanded(name): name for name in sorted(counts, key=lambda n: (counts[n], n))}
    if len(usual) == len(counts):
        return tree

    def rename(name: str) -> str:
        return usual.get(names.expanded(name), name)

    merged: defaultdict[Place, ElementStats] = defaultdict(ElementStats)
    for (parent, name), stats in places.items():
        merged[rename(parent), rename(name)].merge(stats, rename)
    renamed = StructureTree()
    add_places(renamed, merged)
    return renamed


class Outline:
    """A spanning tree of the groups: the roots, and the elements that have child elements."""

    def __init__(self, places: Mapping[Place, ElementStats]) -> None:
        self.places = places
        self.groups: dict[str, dict[str, ElementStats]] = {}
        """Each group's statistics under each parent, the commonest parent first."""
        self.children: defaultdict[str, dict[str, ElementStats]] = defaultdict(dict)
        for (parent, name), stats in sorted(places.items(), key=lambda p: (-p[1].count, p[0])):
            self.children[parent][name] = stats
            if self.is_group(parent, name):
                self.groups.setdefault(name, {})[parent] = stats
        self.home = self._span()
        """The parent under which each group is drawn. A parent comes before its children."""
        links = [place for place in places if self.is_group(*place)]
        cycles = ordered_cycles(dict.fromkeys(self.groups, 0), links)
        self._cycle = {name: cycle[0] for cycle in cycles for name in cycle}

    def is_group(self, parent: str, name: str) -> bool:
        """Whether an element needs an entry of its own here. Elsewhere it may hold plain text."""
        return parent == EDGE or self.places[parent, name].has_children

    def is_recursive(self, parent: str, name: str) -> bool:
        """Whether a child can hold its parent again, at any depth."""
        return self._cycle.get(name) == self._cycle[parent]

    def _span(self) -> dict[str, str]:
        """Prim's algorithm, so that a shared group goes under the parent that uses it most."""
        home = dict.fromkeys(self.children[EDGE], EDGE)
        waiting: list[tuple[int, str, str]] = []

        def reach(parent: str) -> None:
            for name, stats in self.children[parent].items():
                if stats.has_children:
                    heapq.heappush(waiting, (-stats.count, name, parent))

        for root in home:
            reach(root)
        while waiting:
            _, name, parent = heapq.heappop(waiting)
            if name not in home:
                home[name] = parent
                reach(name)
        return home

    def record(self) -> Place | None:
        """The outermost repeated element that holds most values, or the root of many documents."""
        if not self.places:
            return None
        below = self._values_below()

        def weight(parent: str, name: str) -> int:
            stats = self.places[parent, name]
            return below[name] if self.home.get(name) == parent else _own_values(stats)

        root, stats = next(iter(self.children[EDGE].items()))
        found = (EDGE, root) if stats.count > 1 else None
        needed = below[root] * (_SHARE_OF_MANY_DOCUMENTS if found else _SHARE_OF_ONE_DOCUMENT)
        parent = root
        while self.children[parent]:
            _, name = max((weight(parent, child), child) for child in self.children[parent])
            holders = self.groups[parent].values()
            if weight(parent, name) < needed or any(each.with_text for each in holders):
                break
            nested = self.places.get((name, name))
            if any(name in each.chains.repeated for each in holders) or (
                nested and nested.count > self.places[parent, name].count
            ):
                found = parent, name
                if self._field_count(name) > _FIELDS_OF_A_GROUP:
                    break
                needed = weight(parent, name) * _SHARE_OF_A_GROUP
            elif not found and _is_plural(parent, name):
                found = parent, name
            if self.home.get(name) != parent:
                break
            parent = name
        return found

    def _values_below(self) -> Counter[str]:
        below: Counter[str] = Counter()
        for name, parent in reversed(self.home.items()):
            below[name] += sum(map(_own_values, self.groups[name].values()))
            leaves = (stats for stats in self.children[name].values() if not stats.has_children)
            below[name] += sum(map(_own_values, leaves))
            below[parent] += below[name]
        return below

    def _field_count(self, name: str) -> int:
        attributes = {
            key for stats in self.groups.get(name, {}).values() for key in stats.attributes
        }
        return len(attributes) + len(self.children[name])


def _is_plural(parent: str, name: str) -> bool:
    """Whether the names tell of a list, as `products` does that holds a single `product`."""
    stems = FieldName.of(name).stems
    return bool(stems) and parent != name and FieldName.of(parent).stems == stems


def _own_values(stats: ElementStats) -> int:
    return stats.with_text + sum(values.count for values in stats.attributes.values())
