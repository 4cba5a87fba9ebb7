"""The patterns of RELAX NG, and constructors that keep them flat."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Literal, TypeAlias

from dtd import names

ANY_NAME = "*"
"""Stands for the names that validators refuse in a schema, though a document may have them."""


@dataclass(frozen=True)
class Leaf:
    """A pattern with none inside it. `text` is the datatype, the value or the name referred to."""

    kind: Literal["empty", "notAllowed", "text", "data", "value", "ref"]
    text: str = ""


@dataclass(frozen=True)
class Declaration:
    kind: Literal["element", "attribute"]
    name: str
    """`{namespace}local`, or `ANY_NAME`."""
    body: "Pattern"
    comment: str = ""
    excluded: tuple[str, ...] = ()
    """The names that `ANY_NAME` does not stand for."""


@dataclass(frozen=True)
class Wrapper:
    kind: Literal["optional", "oneOrMore", "zeroOrMore", "mixed"]
    body: "Pattern"


@dataclass(frozen=True)
class Combination:
    kind: Literal["group", "choice", "interleave"]
    parts: "tuple[Pattern, ...]"


Pattern: TypeAlias = Leaf | Declaration | Wrapper | Combination

EMPTY = Leaf("empty")
TEXT = Leaf("text")


@dataclass(frozen=True)
class Grammar:
    start: Pattern
    definitions: dict[str, Pattern]
    default_namespace: str
    """That of the elements which are written with no prefix."""
    prefixes: dict[str, str]
    """By namespace, for those that need a declaration."""

    def written(self, kind: str, name: str) -> str:
        """The name of an element or attribute as the schema writes it."""
        namespace, local = names.namespace(name), names.local(name)
        if not needs_prefix(kind, name, self.default_namespace):
            return local
        return f"{'xml' if namespace == names.XML else self.prefixes[namespace]}:{local}"


def needs_prefix(kind: str, name: str, default_namespace: str) -> bool:
    unprefixed = default_namespace if kind == "element" else ""
    return name != ANY_NAME and names.namespace(name) != unprefixed


def excluding(wildcard: Declaration, siblings: Iterable[str]) -> Declaration:
    return replace(wildcard, excluded=tuple(sorted(set(siblings) - {ANY_NAME})))


def group(parts: Iterable[Pattern]) -> Pattern:
    return _combine("group", (part for part in parts if part != EMPTY), EMPTY)


def interleave(parts: Iterable[Pattern]) -> Pattern:
    return _combine("interleave", parts, EMPTY)


def choice(parts: Iterable[Pattern]) -> Pattern:
    return _combine("choice", parts, Leaf("notAllowed"))


def _combine(
    kind: Literal["group", "choice", "interleave"], parts: Iterable[Pattern], identity: Pattern
) -> Pattern:
    flat: list[Pattern] = []
    for part in parts:
        flat += part.parts if isinstance(part, Combination) and part.kind == kind else [part]
    if len(flat) > 1:
        return Combination(kind, tuple(flat))
    return flat[0] if flat else identity


def marked(body: Pattern, *, optional: bool = False, repeated: bool = False) -> Pattern:
    """A pattern with `?`, `+`, `*` or none of them."""
    if isinstance(body, Wrapper) and body.kind == "oneOrMore":
        body, repeated = body.body, True
    if repeated:
        return Wrapper("zeroOrMore" if optional else "oneOrMore", body)
    return Wrapper("optional", body) if optional and not _nullable(body) else body


def _nullable(pattern: Pattern) -> bool:
    if isinstance(pattern, Combination):
        return (any if pattern.kind == "choice" else all)(map(_nullable, pattern.parts))
    return pattern.kind in ("optional", "zeroOrMore")


def walk(pattern: Pattern) -> Iterator[Pattern]:
    """A pattern and all those inside it."""
    yield pattern
    if isinstance(pattern, Combination):
        for part in pattern.parts:
            yield from walk(part)
    elif not isinstance(pattern, Leaf):
        yield from walk(pattern.body)


def references(pattern: Pattern) -> list[str]:
    return [each.text for each in walk(pattern) if isinstance(each, Leaf) and each.kind == "ref"]


def substituted(pattern: Pattern, resolve: Callable[[str], Pattern]) -> Pattern:
    """A copy in which each reference is replaced."""
    if isinstance(pattern, Leaf):
        return resolve(pattern.text) if pattern.kind == "ref" else pattern
    if isinstance(pattern, Combination):
        return replace(pattern, parts=tuple(substituted(part, resolve) for part in pattern.parts))
    return replace(pattern, body=substituted(pattern.body, resolve))
