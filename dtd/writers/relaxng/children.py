"""The pattern of an element's children: their order where it held, an interleave where not.

The children of one cycle in the chain links always stand side by side, so each cycle is described
alone, and takes the place of one child in the model of the rest.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from itertools import groupby

from dtd.inference.chain_links import Chains
from dtd.inference.models import nodes
from dtd.inference.models.content_model import chain_model, child_cycles, content_model
from dtd.inference.models.nodes import Node, OrNode, RefNode, split_mark
from dtd.inference.stats import REQUIRED_AFTER
from dtd.names import EDGE
from dtd.writers.relaxng.patterns import Leaf, Pattern, choice, group, interleave, marked


def children_pattern(chains: Chains) -> Pattern:
    """Accepts every sequence that was seen, and refers to each child by its element's name."""
    cycles = {cycle[0]: cycle for cycle in child_cycles(chains) if len(cycle) > 1}
    leaders = {name: first for first, cycle in cycles.items() for name in cycle}
    outline = _collapsed(chains, leaders) if cycles else chains
    model = content_model(outline)
    if _repeatable(model) - outline.repeated or _always_present(outline) - _required(model):
        model = chain_model(child_cycles(outline), outline.links)
    inner = {first: _cycle_pattern(_within(chains, set(cycle))) for first, cycle in cycles.items()}
    return model_pattern(model, lambda name: inner.get(name) or reference(name))


def reference(name: str) -> Pattern:
    return Leaf("ref", name)


def model_pattern(model: Node, child: Callable[[str], Pattern] = reference) -> Pattern:
    """A content model of the kind that a DTD has, as a pattern."""
    core, mark = split_mark(model)
    if isinstance(core, RefNode):
        body = child(core.name)
    else:
        combine = choice if isinstance(core, OrNode) else group
        body = combine(model_pattern(part, child) for part in core.parts)
    return marked(body, optional=mark in ("?", "*"), repeated=mark in ("+", "*"))


def child_names(chains: Chains) -> list[str]:
    return [name for cycle in child_cycles(chains) for name in cycle]


def _cycle_pattern(chains: Chains) -> Pattern:
    if model := _repeating_group(chains):
        return model_pattern(model)
    children, required = child_names(chains), _always_present(chains)
    if not required and chains.repeated >= set(children):
        return model_pattern(nodes.any_order(children))
    parts = {
        name: marked(
            reference(name), optional=name not in required, repeated=name in chains.repeated
        )
        for name in children
    }
    if ordered := _ordered_part(chains):
        first, *others = (name for name in children if name in ordered.holders)
        parts = {name: part for name, part in parts.items() if name not in others}
        parts[first] = children_pattern(ordered)
    return interleave(parts.values())


def _repeating_group(chains: Chains) -> Node | None:
    """The model of children that take turns, as in `(term, meaning+, note?)+`, if they do.

    A child that never repeats belongs in such a group only if it is too rare to tell.
    """
    required, singles = _always_present(chains), chains.holders.keys() - chains.repeated
    if len(chains.repeated) < 2 or singles & required:
        return None
    if any(chains.holders[name] >= REQUIRED_AFTER for name in singles):
        return None
    model = content_model(chains)
    core = split_mark(model)[0]
    in_any_order = isinstance(core, OrNode) and all(isinstance(p, RefNode) for p in core.parts)
    return None if in_any_order or required - _required(model) else model


def _ordered_part(chains: Chains) -> Chains | None:
    """The children that keep an order while the others move among them, if there are any."""
    if not chains.complete:
        return None
    moving, total = _moving(chains), _occurrences(chains)
    fixed = chains.holders.keys() - moving
    common = [name for name in fixed if chains.holders[name] >= min(total, REQUIRED_AFTER)]
    if 0 < len(moving) < len(common) and (total >= REQUIRED_AFTER or moving <= chains.repeated):
        return chains.only(fixed)
    if 1 < len(chains.repeated) < len(chains.holders):
        repeated = chains.only(chains.repeated)
        if len(child_cycles(repeated)) == 1 and _repeating_group(repeated):
            return repeated
    return None


def _moving(chains: Chains) -> set[str]:
    """A few children without which no two were seen in both orders: a greedy vertex cover."""
    earlier: dict[str, set[str]] = {name: set() for name in chains.holders}
    for word in chains.words:
        seen: set[str] = set()
        for name in word:
            earlier[name] |= seen
            seen.add(name)
    swaps = {name: {n for n in earlier[name] if name in earlier[n]} - {name} for name in earlier}

    def mobility(name: str) -> tuple[int, bool, int, str]:
        return len(swaps[name]), name in chains.repeated, -chains.holders[name], name

    while swaps[name := max(swaps, key=mobility)]:
        for other in swaps.pop(name):
            swaps[other].remove(name)
    return earlier.keys() - swaps.keys()


def _collapsed(chains: Chains, leaders: Mapping[str, str]) -> Chains:
    """The chains with each cycle as one child, under the name of its leader."""
    outline = Chains(repeated=chains.repeated - leaders.keys(), complete=chains.complete)
    for (before, after), count in chains.links.items():
        link = leaders.get(before, before), leaders.get(after, after)
        if link[0] != link[1]:
            outline.holders[link[1]] += count
        if link[0] != link[1] or before not in leaders:
            outline.links[link] += count
    del outline.holders[EDGE]
    for word, count in chains.words.items():
        runs = groupby(word, leaders.get)
        outline.words[tuple(n for first, run in runs for n in ([first] if first else run))] += count
    return outline


def _within(chains: Chains, cycle: set[str]) -> Chains:
    """The chains of one cycle, over the occurrences that have any of it."""
    holders = Counter({name: chains.holders[name] for name in sorted(cycle)})
    part = Chains(holders=holders, repeated=chains.repeated & cycle, complete=chains.complete)
    for (before, after), count in chains.links.items():
        if before in cycle or after in cycle:
            part.links[before if before in cycle else EDGE, after if after in cycle else EDGE] += (
                count
            )
    for word, count in chains.words.items():
        if inside := tuple(name for name in word if name in cycle):
            part.words[inside] += count
    return part


def _occurrences(chains: Chains) -> int:
    return sum(count for (before, _), count in chains.links.items() if before == EDGE)


def _always_present(chains: Chains) -> set[str]:
    total = _occurrences(chains)
    return {name for name, count in chains.holders.items() if count == total}


def _required(model: Node) -> set[str]:
    """The names that are in every sequence which a model accepts."""
    core, mark = split_mark(model)
    if mark in ("?", "*"):
        return set()
    if isinstance(core, RefNode):
        return {core.name}
    parts = list(map(_required, core.parts))
    return set.intersection(*parts) if isinstance(core, OrNode) else _union(parts)


def _repeatable(model: Node) -> set[str]:
    """The names that a model accepts more than once."""
    core, mark = split_mark(model)
    if mark in ("+", "*"):
        return set(nodes.references(core))
    if isinstance(core, RefNode):
        return set()
    inside = _union(map(_repeatable, core.parts))
    if isinstance(core, OrNode):
        return inside
    parts_with = Counter(name for part in core.parts for name in set(nodes.references(part)))
    return inside | {name for name, count in parts_with.items() if count > 1}


def _union(sets: Iterable[set[str]]) -> set[str]:
    return {name for each in sets for name in each}
