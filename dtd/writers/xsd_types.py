"""The types of an XSD, in which global elements and `xsi:type` force more uses to share one."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property

from dtd import names
from dtd.inference.models.content_model import content_model
from dtd.inference.models.nodes import Node, references
from dtd.inference.stats import ElementStats, Place, combined
from dtd.inference.structure import StructureTree
from dtd.names import EDGE
from dtd.writers.element_types import (
    ElementType,
    UnionFind,
    cycles,
    place_stats,
    shared_types,
    signature,
)

WILDCARD = "*"
"""The local name that stands for every element of a namespace that is left undescribed."""


@dataclass(eq=False)
class XsdType(ElementType):
    """An element's content, with what only XSD needs to know of it."""

    name: str = field(default="", init=False)
    """Given by the writer, to those types that need one."""

    @cached_property
    def content(self) -> Node:
        return content_model(self.chains)

    @property
    def children(self) -> list[str]:
        return list(dict.fromkeys(references(self.content)))

    @property
    def free_order(self) -> bool:
        """Whether `xs:all` fits: children change places, and none ever occurs twice."""
        chains = self.chains
        wild = any(names.local(child) == WILDCARD for child in chains.holders)
        if chains.repeated or wild or self.custom_types:  # Validators differ on extending it.
            return False
        return any(len(cycle) > 1 for cycle in cycles([chains]))

    @property
    def custom_types(self) -> list[str]:
        """The types that `xsi:type` names here and that XSD does not have built in."""
        return sorted(t for t in self.stats.xsi_types if names.namespace(t) != names.XS)

    @property
    def open_ended(self) -> bool:
        """Whether `xsi:type` names a built-in type, which only `xs:anyType` is sure to allow."""
        return len(self.custom_types) < len(self.stats.xsi_types)


_Types = dict[Place, XsdType]


def element_types(tree: StructureTree, *, standalone: bool) -> tuple[_Types, set[str]]:
    """The type at each place, and the elements that are never declared locally.

    `standalone` turns children from other namespaces into wildcards.
    """
    stats = place_stats(tree)
    if standalone:
        for (_, name), found in stats.items():
            found.chains = found.chains.renamed(_wildcards_outside(names.namespace(name)))

    groups = UnionFind(stats)
    always_global = _always_global(stats)
    for place, found in stats.items():
        name = place[1]
        if is_global(place, always_global):
            groups.join(place, f"global {name}")
        for xsi_type in found.xsi_types:
            if names.namespace(xsi_type) != names.XS:
                groups.join(place, f"xsi {xsi_type}")
    types = shared_types(XsdType, stats, groups, signature)
    _share_children(types)
    return types, always_global


def is_global(place: Place, always_global: set[str]) -> bool:
    """A root, or a child from another namespace, can only be declared at the top of a schema."""
    parent, name = place
    foreign = names.namespace(parent) != names.namespace(name)
    return parent == EDGE or foreign or name in always_global


def _always_global(stats: Mapping[Place, ElementStats]) -> set[str]:
    """The elements that `xsi:type` drives to the top of a schema, wherever they occur.

    Validators look nowhere else for what lies inside an `xs:anyType`. And a type that serves
    elements of several namespaces has no one namespace for local children.
    """
    children: defaultdict[str, set[str]] = defaultdict(set)
    sharing = UnionFind({name for _, name in stats})
    open_ended = set()
    for (parent, name), found in stats.items():
        children[parent].add(name)
        for xsi_type in found.xsi_types:
            if names.namespace(xsi_type) == names.XS:
                open_ended.add(name)
            else:
                sharing.join(name, f"xsi {xsi_type}")
    lax = [name for group in sharing.members() if open_ended & set(group) for name in group]
    inside: set[str] = set()
    for name in lax:
        lax += children[name] - inside
        inside |= children[name]
    for group in sharing.members():
        if len(set(map(names.namespace, group))) > 1:
            inside.update(*map(children.__getitem__, group))
    return inside


def _share_children(types: _Types) -> None:
    """Elements of different names may share a type through `xsi:type`; so must their children."""
    merged = True
    while merged:
        owners = defaultdict(set)
        for (_, name), shared in types.items():
            owners[shared].add(name)
        merged = any(
            len(elements) > 1 and _merge_children(types, sorted(elements), shared)
            for shared, elements in owners.items()
        )


def _merge_children(types: _Types, owners: list[str], shared: XsdType) -> bool:
    for child in sorted(shared.stats.chains.holders):
        found = list(dict.fromkeys(types[o, child] for o in owners if (o, child) in types))
        if len(found) > 1:
            parents = [parent for one in found for parent in one.parents]
            merged = XsdType(found[0].element, parents, combined(one.stats for one in found))
            types.update({place: merged for place, one in types.items() if one in found})
            return True
        if found:
            types.setdefault((shared.element, child), found[0])
    return False


def _wildcards_outside(namespace: str) -> Callable[[str], str]:
    def rename(name: str) -> str:
        other = names.namespace(name)
        return name if other == namespace else f"{{{other}}}{WILDCARD}"

    return rename
