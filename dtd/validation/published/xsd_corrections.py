"""Corrections to xmlschema 4.3. They are made in the child process, and so affect no one else."""

import re
from collections.abc import Callable, Iterator
from functools import cache, lru_cache
from typing import Any

import xmlschema

from dtd.validation.published import particles
from dtd.validation.published.particles import Child, State, Wildcard
from dtd.validation.published.schema_files import XS
from dtd.validation.published.xsd_components import Components

_OWN_VISITOR = xmlschema.validators.XsdGroup.get_model_visitor
_LEXICAL_FORMS = {
    "integer": re.compile(r"[+-]?[0-9]+"),
    "decimal": re.compile(r"[+-]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)"),
}


class ErrorList(list[Any]):
    """Below an inheritable attribute, xmlschema adds errors to a copy that it then drops."""

    def copy(self) -> "ErrorList":
        return self


class _ExactVisitor:
    """Matches children in place of xmlschema's `ModelVisitor`.

    That takes `c a a` for `c, (a? | b?)`, and refuses `a a b` for `a, b?, any*`.
    """

    def __init__(self, group: Any, components: Components) -> None:
        self.element: Any = group
        """The particle that took the last child, or None once a child was out of place."""
        self._group = group
        self._sources = components.sources
        self._state = particles.start(components.models[group])

    def match_element(self, tag: str) -> Any:
        leaf, state = _take(self._group, self._state, tag)
        if leaf is None:
            return None
        self.element, self._state = self._sources[id(leaf)], state
        return self._declaration(leaf)

    def _declaration(self, leaf: Child | Wildcard) -> Any:
        """It differs from the particle for a member of a substitution group."""
        source = self._sources[id(leaf)]
        return source.match(leaf.name) if isinstance(leaf, Child) else source

    def advance(self, match: bool) -> Iterator[tuple[Any, int, list[Any]]]:
        if not match:
            expected = map(self._declaration, particles.expected(self._state))
            yield self._group, 0, list(dict.fromkeys(filter(lambda e: e is not None, expected)))

    def stop(self) -> Iterator[tuple[Any, int, list[Any]]]:
        return self.advance(particles.may_end(self._state))

    def clear(self) -> None:
        self.element = None


@lru_cache(maxsize=10_000)
def _take(group: Any, state: State, tag: str) -> tuple[Child | Wildcard | None, State]:
    """`group` is only a key: two groups can reach equal states, through different wildcards."""
    takers = (leaf for leaf in particles.expected(state) if leaf.allows(tag))
    return min(takers, key=lambda leaf: leaf.rank, default=None), particles.step(state, tag)


def correct_xmlschema(components: Components) -> None:
    """From now on, use the content models of this schema, which is the process's only one."""

    def visitor(group: Any) -> Any:
        known = group in components.models
        return _ExactVisitor(group, components) if known else _OWN_VISITOR(group)

    _take.cache_clear()
    groups: Any = xmlschema.validators.XsdGroup
    groups.get_model_visitor = visitor
    _correct_types()


@cache
def _correct_types() -> None:
    meta_schema: Any = xmlschema.XMLSchema11.meta_schema
    types = meta_schema.maps.types
    for type_ in types.values():
        if isinstance(type_, xmlschema.validators.XsdAtomicBuiltin):
            bases = (name for name in _LEXICAL_FORMS if type_.is_derived(types[XS + name]))
            type_.to_python = _strict(type_.to_python, _LEXICAL_FORMS.get(next(bases, "")))
    maps: Any = xmlschema.XsdGlobals
    maps.get_instance_type = _reporting_unknown(maps.get_instance_type)


def _strict(convert: Callable[[Any], Any], form: re.Pattern[str] | None) -> Callable[[Any], Any]:
    """xmlschema takes `1 299.00` and `1_0` for numbers, and crashes on a year that is too large."""

    def strict(text: Any) -> Any:
        if form and isinstance(text, str) and not form.fullmatch(text.strip()):
            raise ValueError(text)
        try:
            return convert(text)
        except ArithmeticError as error:
            raise ValueError(text) from error

    return strict


def _reporting_unknown(get_type: Callable[..., Any]) -> Callable[..., Any]:
    """xmlschema crashes on a child whose `xsi:type` names no type."""

    def reporting(maps: Any, name: str, *others: Any) -> Any:
        try:
            found = get_type(maps, name, *others)
        except (KeyError, TypeError) as error:
            raise TypeError(f"the xsi:type '{name}' is unknown, or not allowed here") from error
        # The `xs:anyType` that it finds by name does not know this schema's elements.
        return maps.any_type if found.name == f"{XS}anyType" else found

    return reporting
