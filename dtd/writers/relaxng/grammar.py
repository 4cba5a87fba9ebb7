"""Joins the elements into a grammar: inline where used once, named where shared or recursive."""

from collections import Counter
from collections.abc import Hashable

from dtd import names
from dtd.inference.stats import ElementStats, Place
from dtd.inference.structure import StructureTree
from dtd.names import EDGE
from dtd.writers.element_types import (
    ElementType,
    UnionFind,
    place_stats,
    root_names,
    shared_types,
    signature,
)
from dtd.writers.naming import choose_prefixes, is_portable, unique_name
from dtd.writers.relaxng.children import reference
from dtd.writers.relaxng.elements import element_pattern
from dtd.writers.relaxng.patterns import (
    ANY_NAME,
    Declaration,
    Grammar,
    Pattern,
    choice,
    excluding,
    needs_prefix,
    references,
    substituted,
    walk,
)

_INLINE_DEPTH = 6
"""Elements inside one another in one definition. Deeper ones start a new definition."""


def build_grammar(tree: StructureTree, *, comments: bool) -> Grammar:
    stats = place_stats(tree, _schema_name)
    types = shared_types(ElementType, stats, UnionFind(stats), _signature)
    elements = {each: element_pattern(each, comments) for each in set(types.values())}
    roots = list(dict.fromkeys(map(_schema_name, root_names(tree))))
    for found, element in elements.items():
        if found.element == ANY_NAME:
            parents = set(found.parents)
            elements[found] = excluding(element, (name for p, name in stats if p in parents))
    linker = _Linker(types, elements, roots)

    # An element in no namespace can only be named if there is no default one.
    in_use = {names.namespace(name) for _, name in stats if name != ANY_NAME}
    default = names.namespace(roots[0]) if roots and "" not in in_use else ""
    default = "" if default == names.XML else default
    prefixed = {
        names.namespace(pattern.name)
        for element in elements.values()
        for pattern in walk(element)
        if isinstance(pattern, Declaration) and needs_prefix(pattern.kind, pattern.name, default)
    }
    chosen = choose_prefixes(tree)
    prefixes = {uri: chosen[uri] for uri in sorted(prefixed - {names.XML}, key=chosen.__getitem__)}
    return Grammar(linker.start, linker.definitions, default, prefixes)


def _schema_name(name: str) -> str:
    portable = names.is_declaration(name) or is_portable(names.local(name))
    return names.expanded(name) if portable else ANY_NAME


def _signature(stats: ElementStats) -> Hashable:
    """Local definitions cost nothing here, so uses share one only if that loosens little."""
    chains = stats.chains
    required = frozenset(name for name, count in chains.holders.items() if count == stats.count)
    datatypes = frozenset(
        (name, values.simple_type)
        for name, values in stats.attributes.items()
        if not names.is_declaration(name)
    )
    optional_value = bool(stats.text.empty) and stats.text.simple_type != "string"
    text = bool(stats.with_text), optional_value, bool(stats.nilled)
    return signature(stats), required, frozenset(chains.repeated), datatypes, text


def _short_name(name: str) -> str:
    return {EDGE: "root", ANY_NAME: "other"}.get(name) or names.local(name)


class _Linker:
    """Replaces the name of each child by its element, or by a reference to a definition."""

    def __init__(
        self,
        types: dict[Place, ElementType],
        elements: dict[ElementType, Declaration],
        roots: list[str],
    ) -> None:
        self._types = types
        self._elements = elements
        self._uses = Counter(types[EDGE, root] for root in roots)
        for found, element in elements.items():
            self._uses.update(types[found.element, child] for child in references(element))
        self._names: dict[ElementType, str] = {}
        self._taken: set[str] = set()
        self._queue: list[ElementType] = []
        if len(roots) == 1:
            self.start = self._use(types[EDGE, roots[0]], 0)
        else:
            self.start = choice(self._named(types[EDGE, root]) for root in roots)
        self.definitions = {self._names[found]: self._inline(found, 0) for found in self._queue}

    def _use(self, found: ElementType, depth: int) -> Pattern:
        too_deep = depth >= _INLINE_DEPTH and found.stats.has_children
        return (
            self._named(found) if self._uses[found] > 1 or too_deep else self._inline(found, depth)
        )

    def _inline(self, found: ElementType, depth: int) -> Pattern:
        return substituted(
            self._elements[found],
            lambda name: self._use(self._types[found.element, name], depth + 1),
        )

    def _named(self, found: ElementType) -> Pattern:
        """Name a definition on first use and queue it, so that they come in the order of use."""
        if found not in self._names:
            name = _short_name(found.element)
            if name in self._taken:
                name = f"{_short_name(found.parents[0])}.{name}"
            name = self._names[found] = unique_name(name, self._taken)
            self._taken.add(name)
            self._queue.append(found)
        return reference(self._names[found])
