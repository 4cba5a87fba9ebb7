"""Decides which uses of an element share a definition, in the languages that have local ones."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Generic, TypeVar

from dtd import names
from dtd.inference.chain_links import Chains, ordered_cycles
from dtd.inference.stats import ElementStats, Place, Values, combined
from dtd.inference.structure import StructureTree, places_of, roots_of
from dtd.names import EDGE

_Member = TypeVar("_Member", str, Place)
_Type = TypeVar("_Type", bound="ElementType")


@dataclass(eq=False)
class ElementType:
    """The content of an element under one or more parents."""

    element: str
    parents: list[str]
    stats: ElementStats

    @cached_property
    def chains(self) -> Chains:
        """The child sequences. A nilled element must be empty, so it is left out."""
        chains = self.stats.chains.renamed(str)
        chains.links -= Counter({(EDGE, EDGE): self.stats.nilled})
        chains.words -= Counter({(): self.stats.nilled})
        return chains

    @property
    def attributes(self) -> dict[str, Values]:
        """The attributes that a schema declares: not `xmlns`, nor XSD's own instructions."""
        return _declarable(self.stats)


def place_stats(
    tree: StructureTree, rename: Callable[[str], str] = names.expanded
) -> dict[Place, ElementStats]:
    """A copy of the statistics under other names: by default with namespaces and no prefixes."""
    stats: defaultdict[Place, ElementStats] = defaultdict(ElementStats)
    for (parent, name), found in places_of(tree).items():
        renamed = combined([found], rename)
        if len(renamed.chains.holders) < len(found.chains.holders):
            _recount(renamed.chains, found.chains, rename)
        stats[rename(parent), rename(name)].merge(renamed)
    return dict(stats)


def _recount(chains: Chains, original: Chains, rename: Callable[[str], str]) -> None:
    """Count children that now share a name: exactly if every sequence is known, or else too low."""
    if chains.complete:
        exact = chains.only(chains.holders)
        chains.holders, chains.repeated = exact.holders, exact.repeated
    else:
        rarest_first = reversed(original.holders.most_common())
        chains.holders = Counter({rename(name): count for name, count in rarest_first})


def root_names(tree: StructureTree) -> list[str]:
    """The roots as `{namespace}local`, commonest first."""
    places = (place for root in roots_of(tree) for place in sorted(tree.originals[root].places))
    return list(dict.fromkeys(names.expanded(name) for parent, name in places if parent == EDGE))


def shared_types(
    kind: type[_Type],
    stats: Mapping[Place, ElementStats],
    groups: "UnionFind[Place]",
    key: Callable[[ElementStats], Hashable],
) -> dict[Place, _Type]:
    """The type at each place.

    Places share one if `groups` ties them, if one lies inside the other, or if they have the
    same name and `key` and do not disagree on the order of their children.
    """
    alike = defaultdict(list)
    for place, found in stats.items():
        name = place[1]
        alike[name, key(found)].append(place)
        if name in found.chains.holders and not _wraps_value(found, stats[name, name]):
            groups.join(place, (name, name))  # Recursion: the innermost is just a short one.
    for places in (places for places in alike.values() if len(places) > 1):
        together = cycles(stats[place].chains for place in places)
        if any(cycles([stats[place].chains]) == together for place in places):
            for place in places:
                groups.join(place, places[0])

    types: dict[Place, _Type] = {}
    for places in groups.members():
        total = combined(stats[place] for place in places)
        types |= dict.fromkeys(places, kind(places[0][1], [parent for parent, _ in places], total))
    return types


def _wraps_value(outer: ElementStats, inner: ElementStats) -> bool:
    """Whether two of one name are a record and its field, as in `<price><price>9</price>`."""
    return bool(inner.with_text) and not (inner.has_children or outer.with_text)


def signature(stats: ElementStats) -> Hashable:
    """The names of the children and attributes, and the kind of text."""
    children = frozenset(stats.chains.holders)
    text = bool(stats.with_text) if children else stats.text.simple_type
    return children, text, frozenset(_declarable(stats))


def _declarable(stats: ElementStats) -> dict[str, Values]:
    return {
        name: values
        for name, values in sorted(stats.attributes.items())
        if not names.is_declaration(name) and names.namespace(name) != names.XSI
    }


def cycles(parts: Iterable[Chains]) -> set[frozenset[str]]:
    links = {link for chains in parts for link in chains.links}
    rank = dict.fromkeys({name for link in links for name in link} - {EDGE}, 0)
    return set(map(frozenset, ordered_cycles(rank, links)))


class UnionFind(Generic[_Member]):
    """Union-find over places or names, and over the keys that tie them together."""

    def __init__(self, members: Iterable[_Member]) -> None:
        self._members: list[_Member] = sorted(members)
        self._parent: dict[Hashable, Hashable] = {}

    def _find(self, item: Hashable) -> Hashable:
        while (parent := self._parent.get(item, item)) != item:
            self._parent[item] = self._parent.get(parent, parent)
            item = parent
        return item

    def join(self, one: Hashable, other: Hashable) -> None:
        self._parent[self._find(one)] = self._find(other)

    def members(self) -> Iterable[list[_Member]]:
        groups = defaultdict(list)
        for member in self._members:
            groups[self._find(member)].append(member)
        return groups.values()
