"""Chooses an element's content model from its chain links and sampled sequences."""

from collections import Counter, defaultdict
from itertools import accumulate, pairwise

from dtd.inference.chain_links import Chains, Link, Word, ordered_cycles
from dtd.inference.models import costs, nodes
from dtd.inference.models.nodes import Automaton, Node
from dtd.inference.models.search import BudgetError, Search
from dtd.names import EDGE

_WORK = 20_000
_WORK_PER_WORD = 2_000
_MAX_WORK = 600_000
_MAX_MISSING_LINKS = 500
_MAX_NAMES = 300


def content_model(chains: Chains) -> Node:
    """A short deterministic model that accepts every child sequence that was seen."""
    if not chains.holders:
        return nodes.NOTHING
    cycles = child_cycles(chains)
    words = _covering_sample(chains) if len(chains.holders) <= _MAX_NAMES else None
    if words:
        names = [name for cycle in cycles for name in cycle]
        letter = {name: chr(0x30 + index) for index, name in enumerate(names)}
        encoded = {"".join(map(letter.__getitem__, word)): words[word] for word in sorted(words)}
        sample = dict(zip(encoded, costs.weights(list(encoded.values())), strict=True))
        # A model with each name once that accepts all the links accepts every sequence of them.
        # One that repeats a name can be trusted only if no sequence was left out of the sample.
        budget = min(_WORK + _WORK_PER_WORD * len(sample), _MAX_WORK)
        thorough = Search(len(names), budget, span=24, reuse_names=chains.complete)
        modest = Search(len(names), budget, span=4, reuse_names=False)
        for search in (thorough, modest):
            try:
                found = search.best(sample).node
            except BudgetError:
                continue
            model = nodes.simplify(nodes.renamed(found, lambda char: names[ord(char) - 0x30]))
            automaton = Automaton(model)
            if automaton.deterministic and all(map(automaton.accepts, words)):
                return model
    return chain_model(cycles, chains.links)


def child_cycles(chains: Chains) -> list[list[str]]:
    """The children in their order, with those that change places or alternate in one list."""
    return ordered_cycles(_rank_children(chains), chains.links)


def chain_model(cycles: list[list[str]], links: Counter[Link]) -> Node:
    """One factor per cycle, from the links alone, in linear time."""
    place = {name: index for index, cycle in enumerate(cycles) for name in cycle}
    jumps = [0] * (len(cycles) + 1)
    for before, after in links:
        start, end = place.get(before, -1) + 1, place.get(after, len(cycles))
        if start < end:
            jumps[start] += 1
            jumps[end] -= 1
    factors = []
    for cycle, skipped in zip(cycles, accumulate(jumps), strict=False):
        repeats = len(cycle) > 1 or (cycle[0], cycle[0]) in links
        factor = nodes.any_order(cycle) if repeats else nodes.RefNode(cycle[0])
        factors.append(nodes.OptionalNode(factor) if skipped else factor)
    return nodes.sequence(factors)


def _rank_children(chains: Chains) -> dict[str, int]:
    """Rank the children by where they first appear in a sequence, on average, then by name."""
    positions: defaultdict[str, list[float]] = defaultdict(list)
    for word in sorted(chains.words):
        distinct = dict.fromkeys(word)
        for index, name in enumerate(distinct):
            positions[name].append((index + 0.5) / len(distinct))

    def key(name: str) -> tuple[float, int, str]:
        seen = positions[name] or [0.0 if (EDGE, name) in chains.links else 0.5]
        return round(sum(seen) / len(seen), 6), -chains.holders[name], name

    return {name: rank for rank, name in enumerate(sorted(chains.holders, key=key))}


def _covering_sample(chains: Chains) -> Counter[Word] | None:
    """The sampled sequences, and a shortest sequence through each link that they miss."""
    if chains.complete:
        return chains.words
    covered = {link for word in chains.words for link in pairwise([EDGE, *word, EDGE])}
    missing = sorted(chains.links.keys() - covered)
    if len(missing) > _MAX_MISSING_LINKS:
        return None
    by_count = sorted(chains.links, key=lambda link: (-chains.links[link], link))
    from_start = _shortest_paths(by_count)
    to_end = _shortest_paths([(after, before) for before, after in by_count])
    extra = {from_start[before] + to_end[after][::-1] for before, after in missing}
    return chains.words + Counter(extra)


def _shortest_paths(links: list[Link]) -> dict[str, Word]:
    onward = defaultdict(list)
    for before, after in links:
        onward[before].append(after)
    paths: dict[str, Word] = {EDGE: ()}
    queue = [EDGE]
    for name in queue:
        for after in onward[name]:
            if after not in paths:
                paths[after] = (*paths[name], after)
                queue.append(after)
    return paths
