"""Declared content models, with an XSD's counts and wildcards, and how children match them."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import ClassVar, TypeAlias

from dtd import names


@dataclass(frozen=True)
class Child:
    """One element."""

    name: str
    rank: ClassVar[int] = 0

    def allows(self, name: str) -> bool:
        return name == self.name


@dataclass(frozen=True)
class Wildcard:
    """Any name in one of the namespaces, or else in none of them."""

    namespaces: frozenset[str] = frozenset()
    excluding: bool = True
    but: frozenset[str] = frozenset()
    rank: int = 1
    """Of the particles that allow a child, the lowest takes it. Open content has rank 2."""

    def allows(self, name: str) -> bool:
        return (names.namespace(name) in self.namespaces) != self.excluding and name not in self.but


@dataclass(frozen=True, eq=False)
class Sequence:
    """Its parts, one after another."""

    parts: "tuple[Particle, ...]"


@dataclass(frozen=True)
class _Remainder(Sequence):
    """What is left of one part of an `All`. Equal remainders are the same state."""


@dataclass(frozen=True, eq=False)
class Choice:
    """One of its parts."""

    parts: "tuple[Particle, ...]"


@dataclass(frozen=True)
class All:
    """Its parts, interleaved."""

    parts: "tuple[Particle, ...]"


@dataclass(frozen=True)
class Repeat:
    """Its body, so many times."""

    body: "Particle"
    low: int
    high: float


Particle: TypeAlias = Child | Wildcard | Sequence | Choice | All | Repeat
Rest: TypeAlias = tuple[Particle, ...]
State: TypeAlias = frozenset[Rest]
"""Each way in which the content may go on. It is empty after a child that is out of place."""
_Matches: TypeAlias = Callable[[Child | Wildcard], bool | None]

NO_CHILDREN = Sequence(())
ANY_CHILDREN = Repeat(Wildcard(), 0, math.inf)


def start(content: Particle) -> State:
    return frozenset({(content,)})


def step(state: State, name: str, max_count: float = math.inf) -> State:
    """The state after one more child, by partial derivatives (Antimirov).

    A greater upper bound than `max_count` is read as no bound.
    """
    rank = min((leaf.rank for leaf in expected(state) if leaf.allows(name)), default=None)

    def matches(leaf: Child | Wildcard) -> bool:
        return leaf.rank == rank and leaf.allows(name)

    ways = {way for rest in state for way in _after(rest, matches, max_count)}
    return frozenset(_widest(ways) if len(ways) > 1 else ways)


def expected(state: State) -> list[Child | Wildcard]:
    """The particles that may take the next child."""
    offered: list[Child | Wildcard] = []
    for rest in state:
        list(_after(rest, offered.append, math.inf))  # Each is asked, and none matches.
    return offered


def may_end(state: State) -> bool:
    return any(all(map(_nullable, rest)) for rest in state)


def _after(rest: Rest, matches: _Matches, max_count: float) -> Iterator[Rest]:
    for at, particle in enumerate(rest):
        for left in _within(particle, matches, max_count):
            yield left + rest[at + 1 :]
        if not _nullable(particle):
            return


def _within(particle: Particle, matches: _Matches, max_count: float) -> Iterator[Rest]:
    match particle:
        case Child() | Wildcard():
            if matches(particle):
                yield ()
        case Sequence(parts):
            yield from _after(parts, matches, max_count)
        case Choice(parts):
            for part in parts:
                yield from _within(part, matches, max_count)
        case All(parts):
            for at, part in enumerate(parts):
                for left in _within(part, matches, max_count):
                    left = (_Remainder(left),) if len(left) > 1 else left
                    yield (All(parts[:at] + left + parts[at + 1 :]),)
        case Repeat(body, low, high) if high:
            again = Repeat(body, max(low - 1, 0), high - 1 if high <= max_count else math.inf)
            for left in _within(body, matches, max_count):
                yield (*left, again) if again.high else left


def _widest(ways: Iterable[Rest]) -> Iterator[Rest]:
    """Leave out a way that only allows fewer repeats than another. Nested counts make many."""
    alike: dict[Rest, dict[tuple[float, ...], Rest]] = defaultdict(dict)
    for way in ways:
        shape = tuple(Repeat(p.body, p.low, 0) if isinstance(p, Repeat) else p for p in way)
        alike[shape][tuple(p.high for p in way if isinstance(p, Repeat))] = way
    for group in alike.values():
        for own, way in group.items():
            wider = (o for o in group if all(a >= b for a, b in zip(o, own, strict=True)))
            if all(other == own for other in wider):
                yield way


def _nullable(particle: Particle) -> bool:
    match particle:
        case Child() | Wildcard():
            return False
        case Sequence(parts) | All(parts):
            return all(map(_nullable, parts))
        case Choice(parts):
            return any(map(_nullable, parts))
        case Repeat(body, low):
            return not low or _nullable(body)


def bounds(particle: Particle, wanted: set[str]) -> dict[str, tuple[int, float]]:
    """The fewest and the most times that each wanted child may occur, if it may at all."""
    match particle:
        case Child(name):
            return {name: (1, 1)} if name in wanted else {}
        case Wildcard():
            return dict.fromkeys(filter(particle.allows, wanted), (0, 1))
        case Sequence(parts) | All(parts) | Choice(parts):
            each = defaultdict(list)
            for part in parts:
                for name, pair in bounds(part, wanted).items():
                    each[name].append(pair)
            together = {}
            for name, pairs in each.items():
                lows, highs = zip(*pairs, strict=True)
                if isinstance(particle, Choice):
                    together[name] = min(lows) if len(pairs) == len(parts) else 0, max(highs)
                else:
                    together[name] = sum(lows), sum(highs)
            return together
        case Repeat(body, low, high):
            inner = bounds(body, wanted) if high else {}
            return {name: (a * low, b * high) for name, (a, b) in inner.items()}


def may_precede(particle: Particle, first: str, second: str) -> bool:
    match particle:
        case Child() | Wildcard():
            return False
        case Choice(parts):
            return any(may_precede(part, first, second) for part in parts)
        case Sequence(parts):
            passed = False
            for part in parts:
                if (passed and bounds(part, {second})) or may_precede(part, first, second):
                    return True
                passed = passed or bool(bounds(part, {first}))
            return False
        case Repeat(body, _, high) if high <= 1:
            return may_precede(body, first, second)
        case All(parts):
            holders = [part for part in parts if bounds(part, {first, second})]
            if len(holders) == 1:
                return may_precede(holders[0], first, second)
            return bounds(particle, {first, second}).keys() == {first, second}
        case Repeat():
            return bounds(particle, {first, second}).keys() == {first, second}


def children_in(particle: Particle) -> Iterator[str]:
    """The names in a model, from left to right."""
    match particle:
        case Child(name):
            yield name
        case Sequence(parts) | Choice(parts) | All(parts):
            for part in parts:
                yield from children_in(part)
        case Repeat(body, _, high) if high:
            yield from children_in(body)
