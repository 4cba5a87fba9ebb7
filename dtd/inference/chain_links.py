"""Chain links between siblings, their cycles, and a bounded sample of whole child sequences."""

import heapq
import zlib
from collections import Counter, defaultdict
from collections.abc import Callable, Container, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import pairwise
from typing import TypeVar

from dtd.names import EDGE

Word = tuple[str, ...]
"""A sequence of child names."""
Link = tuple[str, str]
_Key = TypeVar("_Key")

RUN_CAP = 4
"""A longer run of one name is sampled as this many: no content model tells them apart."""

SAMPLE_WORDS = 400
SAMPLE_LENGTH = 250
_SHARED_LENGTH = 50


class Siblings:
    """The children of one element, added as they are parsed, in bounded memory."""

    def __init__(self, children: Iterable[str] = ()) -> None:
        self.links: Counter[Link] = Counter()
        self.counts: Counter[str] = Counter()
        self.word: list[str] | None = []
        """The sequence with its runs capped, or None once it is too long to sample."""
        self.last = EDGE
        self._run = 0
        self.extend(list(children))

    def extend(self, children: list[str]) -> None:
        self.links.update(pairwise([self.last, *children]))
        self.counts.update(children)
        previous = self.last
        for name in children:
            if self.word is None:
                break
            self._run = self._run + 1 if name == previous else 1
            previous = name
            if self._run <= RUN_CAP:
                self.word.append(name)
                if len(self.word) > SAMPLE_LENGTH:
                    self.word = None
        if children:
            self.last = children[-1]


def siblings_of(children: list[str]) -> Siblings:
    """All the children of an element. The result may be shared, and must not be extended."""
    is_short = len(children) <= _SHARED_LENGTH
    return _shared_siblings(tuple(children)) if is_short else Siblings(children)


_shared_siblings = lru_cache(maxsize=512)(Siblings)


@dataclass
class Chains:
    """How the children of one kind of element follow each other, over all its occurrences.

    A link (a, b) is the paper's `chain` of a and `linked` of b. Together the links form a
    single-occurrence automaton, and a cycle in them is a repetition.
    """

    links: Counter[Link] = field(default_factory=Counter)
    holders: Counter[str] = field(default_factory=Counter)
    """For each child, how many occurrences have it at least once."""
    repeated: set[str] = field(default_factory=set)
    """The children that some occurrence has more than once."""
    words: Counter[Word] = field(default_factory=Counter)
    """The distinct sequences with the smallest stable hashes, so order of input is irrelevant."""
    complete: bool = True
    """Whether `words` holds every sequence seen."""

    def add(self, siblings: Siblings, times: int = 1) -> None:
        links = self.links
        for link, count in siblings.links.items():
            links[link] = links.get(link, 0) + count * times
        links[siblings.last, EDGE] += times
        for name, count in siblings.counts.items():
            self.holders[name] += times
            if count > 1:
                self.repeated.add(name)
        if siblings.word is None:
            self.complete = False
        else:
            self.words[tuple(siblings.word)] += times

    def merge(self, other: "Chains") -> None:
        add_counts(self.links, other.links)
        add_counts(self.holders, other.holders)
        self.repeated |= other.repeated
        add_counts(self.words, other.words)
        self.complete &= other.complete
        self.trim()

    def trim(self) -> None:
        if len(self.words) > SAMPLE_WORDS:
            kept = sorted(self.words, key=_stable_rank)[:SAMPLE_WORDS]
            self.words = Counter({word: self.words[word] for word in kept})
            self.complete = False

    def renamed(self, rename: Callable[[str], str]) -> "Chains":
        """A copy under other names. Names that become one may be counted as repeated."""
        new = {name: rename(name) for name in self.holders} | {EDGE: EDGE}
        copy = Chains(repeated={new[name] for name in self.repeated}, complete=self.complete)
        for (before, after), count in self.links.items():
            copy.links[new[before], new[after]] += count
        for name, count in self.holders.items():
            if new[name] in copy.holders:
                copy.repeated.add(new[name])
            copy.holders[new[name]] += count
        for word, count in self.words.items():
            copy.words[tuple(new[name] for name in word)] += count
        return copy

    def only(self, kept: Container[str]) -> "Chains":
        """The sampled sequences without the other names. Exact if the sample is complete."""
        part = Chains()
        for word, count in self.words.items():
            part.add(Siblings(name for name in word if name in kept), count)
        return part


def add_counts(counts: Counter[_Key], more: Counter[_Key]) -> None:
    """Like `Counter.update`, whose checks cost more than adding a few counts does."""
    for key, count in more.items():
        counts[key] = counts.get(key, 0) + count


def _stable_rank(word: Word) -> tuple[int, Word]:
    return zlib.crc32(" ".join(word).encode()), word


def ordered_cycles(rank: Mapping[str, int], links: Iterable[Link]) -> list[list[str]]:
    """The strongly connected components, ordered so that no link leads back.

    `rank` lists the names and settles whatever the links leave open. This is Kosaraju's
    algorithm; importing a graph library would cost more than inferring a small DTD does.
    """
    inner = [(before, after) for before, after in links if before in rank and after in rank]
    if all(rank[before] < rank[after] or before == after for before, after in inner):
        return [[name] for name in sorted(rank, key=lambda name: (rank[name], name))]
    chain: defaultdict[str, set[str]] = defaultdict(set)
    linked: defaultdict[str, set[str]] = defaultdict(set)
    for before, after in inner:
        chain[before].add(after)
        linked[after].add(before)

    seen: set[str] = set()
    finished = [name for start in rank for name in _postorder(start, chain, seen)]
    seen.clear()
    found = (list(_postorder(start, linked, seen)) for start in reversed(finished))
    cycles = {c[0]: c for c in (sorted(names, key=rank.__getitem__) for names in found) if c}
    leader = {name: first for first, names in cycles.items() for name in names}

    waiting = {
        first: {leader[before] for name in names for before in linked[name]} - {first}
        for first, names in cycles.items()
    }
    ready = sorted((rank[first], first) for first, earlier in waiting.items() if not earlier)
    order = []
    while ready:
        _, first = heapq.heappop(ready)
        order.append(cycles[first])
        for later in {leader[after] for name in cycles[first] for after in chain[name]} - {first}:
            waiting[later].remove(first)
            if not waiting[later]:
                heapq.heappush(ready, (rank[later], later))
    return order


def _postorder(start: str, edges: Mapping[str, set[str]], seen: set[str]) -> Iterator[str]:
    if start in seen:
        return
    seen.add(start)
    stack = [(start, iter(edges[start]))]
    while stack:
        name, onward = stack[-1]
        following = next((n for n in onward if n not in seen), None)
        if following is None:
            stack.pop()
            yield name
        else:
            seen.add(following)
            stack.append((following, iter(edges[following])))
