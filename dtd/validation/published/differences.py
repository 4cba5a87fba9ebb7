"""Where the structure that documents show differs from the schema that was published for them."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from enum import IntEnum, auto

from dtd import names
from dtd.inference.stats import (
    REQUIRED_AFTER,
    SAMPLE_CHARACTERS,
    ElementStats,
    Place,
    Values,
    combined,
    enumeration,
)
from dtd.inference.structure import StructureTree, places_of
from dtd.names import EDGE
from dtd.validation.published.declarations import Schema, Type, Value
from dtd.validation.published.particles import bounds, children_in, may_precede
from dtd.validation.published.xsd_schema import is_value_of
from dtd.wording import short_list

MAX_PER_KIND = 15
_MAX_LISTED = 8
_UNCHECKED_TYPES = ("string", "anySimpleType", "QName", "NOTATION", "ENTITY", "ENTITIES")


class _Kind(IntEnum):
    """Most important first: what breaks the schema, then where it is looser than it need be."""

    ROOT = auto()
    UNDECLARED = auto()
    MISSING = auto()
    REPEATED = auto()
    ORDER = auto()
    VALUES = auto()
    ALWAYS = auto()
    NARROWER = auto()
    UNSEEN = auto()


_Differences = Iterator[tuple[_Kind, str]]


def describe_differences(schema: Schema, tree: StructureTree) -> list[str]:
    """Sentences such as "`gtin` occurs in `item`, but is not declared there"."""
    if not schema.elements:
        return []
    by_kind: dict[_Kind, dict[str, None]] = defaultdict(dict)
    for kind, sentence in _Comparison(schema, tree).differences():
        by_kind[kind][sentence] = None
    sentences = []
    for kind in sorted(by_kind):
        sentences += list(by_kind[kind])[:MAX_PER_KIND]
        if (more := len(by_kind[kind]) - MAX_PER_KIND) > 0:
            sentences[-1] += f" (and {more:,} more of this kind)"
    return sentences


class _Comparison:
    def __init__(self, schema: Schema, tree: StructureTree) -> None:
        self._schema = schema
        self._places = places_of(tree)
        self._written = {
            schema.normalise(name): names.written(name)
            for (_, element), stats in self._places.items()
            for name in (*stats.attributes, element)
        }

    def _as_written(self, name: str) -> str:
        return self._written.get(name) or names.written(name)

    def _quoted(self, name: str) -> str:
        return f"`{self._as_written(name)}`"

    def differences(self) -> _Differences:
        for parent, name in self._places:
            if parent == EDGE and self._schema.normalise(name) not in self._schema.elements:
                hint = _namespace_hint(self._schema.normalise(name), self._schema.elements)
                yield _Kind.ROOT, f"the root element `{names.written(name)}` is not declared{hint}"
        for (name, type_), places in self._pairs().items():
            stats = combined((self._places[place] for place in places), self._schema.normalise)
            if not stats.xsi_types:  # Each occurrence then has a type of its own choosing.
                yield from self._children(self._quoted(name), type_, stats)
                yield from self._attributes(self._quoted(name), type_, stats)
                yield from self._text(self._quoted(name), type_, stats)

    def _pairs(self) -> dict[tuple[str, Type], list[Place]]:
        """Each declared element that occurs, from the root downwards, and where it does."""
        queue: list[tuple[Place, Type]] = []
        types: dict[Place, set[Type]] = defaultdict(set)

        def reach(place: Place, outer: Type) -> None:
            name = self._schema.normalise(place[1])
            declaration = outer.children.get(name) or self._schema.elements.get(name)
            if declaration is None or declaration.alternatives:  # Then it has no one type.
                return
            if place in self._places and declaration.type not in types[place]:
                types[place].add(declaration.type)
                queue.append((place, declaration.type))

        for place in [place for place in self._places if place[0] == EDGE]:
            reach(place, Type())
        for place, type_ in queue:
            for child in sorted(self._places[place].chains.holders):
                reach((place[1], child), type_)
        pairs = defaultdict(list)
        for place, type_ in queue:
            # The tree knows an element by its parent only, which may not tell two types apart.
            if all(vars(type_) == vars(other) for other in types[place]):
                pairs[self._schema.normalise(place[1]), type_].append(place)
        return pairs

    def _children(self, owner: str, type_: Type, stats: ElementStats) -> _Differences:
        chains, total = stats.chains, stats.count - stats.nilled
        declared = dict.fromkeys(children_in(type_.content))
        allowed = bounds(type_.content, {*declared, *chains.holders})
        unseen = []
        for name in dict.fromkeys([*declared, *sorted(chains.holders)]):
            child, count = self._quoted(name), chains.holders[name]
            if name not in allowed:
                hint = _namespace_hint(name, declared)
                where = f"{_share(count, total)} {owner}, but is not declared there"
                yield _Kind.UNDECLARED, f"{child} occurs in {where}{hint}"
                continue
            low, high = allowed[name]
            if low and count < total:
                lacking = f"missing from {_share(total - count, total)} {owner}"
                yield _Kind.MISSING, f"{child} is required, but is {lacking}"
            elif not count:
                unseen.append(self._as_written(name))
            elif not low and count == total >= REQUIRED_AFTER and name in declared:
                yield _Kind.ALWAYS, f"{child} is optional in {owner}, but is always there"
            if high == 1 and name in chains.repeated:
                yield _Kind.REPEATED, f"{child} repeats in {owner}, but is declared only once"
            meant_to_repeat = high > 1 and name in declared and type_.text is None
            if meant_to_repeat and count >= REQUIRED_AFTER and name not in chains.repeated:
                yield _Kind.NARROWER, f"{child} may repeat in {owner}, but never does"
        for first, second in sorted(chains.links):
            both = first != second and first in allowed and second in allowed
            if both and not may_precede(type_.content, first, second):
                other = f"{self._quoted(second)} in {owner}"
                if may_precede(type_.content, second, first):
                    what = f"comes before {other}, but is declared after it"
                else:
                    what = f"occurs with {other}, but only one is allowed"
                yield _Kind.ORDER, f"{self._quoted(first)} {what}"
        if unseen:
            yield _Kind.UNSEEN, f"declared in {owner}, but never seen: {_listed(unseen)}"

    def _attributes(self, owner: str, type_: Type, stats: ElementStats) -> _Differences:
        unseen = []
        for name in dict.fromkeys([*type_.attributes, *sorted(stats.attributes)]):
            label, total = f"attribute {self._quoted(name)}", stats.count
            values = stats.attributes.get(name, Values())
            declared = type_.attributes.get(name)
            if declared is None:
                wild = any(wildcard.allows(name) for wildcard in type_.other_attributes)
                if not (wild or names.is_declaration(name) or names.namespace(name) == names.XSI):
                    where = f"{_share(values.count, total)} {owner}"
                    yield _Kind.UNDECLARED, f"{label} occurs on {where}, but is not declared there"
                continue
            if declared.required and values.count < total:
                lacking = f"missing from {_share(total - values.count, total)} {owner}"
                yield _Kind.MISSING, f"{label} is required, but is {lacking}"
            elif names.is_declaration(name):
                continue
            elif not values.count:
                unseen.append(self._as_written(name))
            elif not declared.required and values.count == total >= REQUIRED_AFTER:
                yield _Kind.ALWAYS, f"{label} is optional on {owner}, but is always there"
            yield from _values(f"{label} of {owner}", declared.value, values)
        if unseen:
            yield _Kind.UNSEEN, f"attributes declared on {owner}, but never seen: {_listed(unseen)}"

    def _text(self, owner: str, type_: Type, stats: ElementStats) -> _Differences:
        if type_.text is not None:
            yield from _values(owner, type_.text, stats.text)
        elif stats.with_text:
            where = f"{_share(stats.with_text, stats.count)} {owner}"
            yield _Kind.UNDECLARED, f"text occurs in {where}, but is not declared there"


def _values(subject: str, declared: Value, values: Values) -> _Differences:
    """The tree keeps a sample of the values, so a rare bad one shows only as a violation."""
    seen = [text for text in values.examples() if len(text) < SAMPLE_CHARACTERS]
    plenty = values.count >= REQUIRED_AFTER and not values.empty
    if declared.choices and declared.type in ("string", "token", "NMTOKEN", "normalizedString"):
        seen = seen if declared.type == "string" else [text.strip() for text in seen]
        if invalid := [text for text in seen if text not in declared.choices]:
            listed, found = _listed(declared.choices), _listed(invalid)
            yield _Kind.VALUES, f"{subject} is declared as one of {listed}, but has {found}"
        unused = [choice for choice in declared.choices if choice not in seen]
        if unused and values.complete and plenty:
            yield _Kind.UNSEEN, f"values declared for {subject}, but never seen: {_listed(unused)}"
    elif declared.type not in _UNCHECKED_TYPES:
        if invalid := [text for text in seen if not is_value_of(declared.type, text)]:
            found = _listed(invalid[:3])
            yield _Kind.VALUES, f"{subject} is declared as {declared.type}, but has {found}"
    elif not declared.choices and (keywords := enumeration(values)):
        yield _Kind.NARROWER, f"{subject} may be any text, but is always one of {_listed(keywords)}"
    elif declared.type == "string" != (found := values.simple_type) and plenty:
        yield _Kind.NARROWER, f"{subject} is declared as string, but every value is {found}"


def _namespace_hint(name: str, declared: Iterable[str]) -> str:
    for other in declared:
        if other != name and names.local(other) == names.local(name):
            if "{" not in name + other:
                return f"; the schema has `{other}`"
            uri = names.namespace(other)
            return f"; the schema has it in {f'the namespace `{uri}`' if uri else 'no namespace'}"
    return ""


def _share(count: int, total: int) -> str:
    return "every" if count >= total else f"{count:,} of {total:,}"


def _listed(items: Sequence[str]) -> str:
    return short_list([f"`{item}`" for item in items], _MAX_LISTED)
