"""What a DTD or an XSD declares, in one form for both.

A DTD's names are as documents write them, `g:price`. An XSD's are `{namespace}price`.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import zip_longest
from typing import Any, NamedTuple

from dtd import names
from dtd.reading.parser import Element
from dtd.validation.published.particles import NO_CHILDREN, Particle, Wildcard

_MAX_LINE = 65_534
"""How many different values an element's `sourceline` can hold."""


@dataclass(frozen=True)
class Value:
    """What an attribute or an element's text may be."""

    type: str = "string"
    """The built-in XSD type that it comes from. `anySimpleType` stands for a list or a union."""
    choices: tuple[str, ...] = ()
    identifier: str | None = None
    """`ID`, `IDREF` or `IDREFS`, if it is one."""


@dataclass(frozen=True)
class Attribute:
    """A declared attribute."""

    value: Value
    required: bool = False
    inheritable: bool = False


@dataclass(frozen=True, eq=False)
class Constraint:
    """An `xs:unique`, `xs:key` or `xs:keyref`."""

    kind: str
    name: str
    selector: str
    fields: tuple[str, ...]
    prefixes: dict[str, str]
    refers_to: str | None = None


@dataclass(eq=False)
class Type:
    """What an element may hold. Several elements may share one."""

    content: Particle = NO_CHILDREN
    children: "dict[str, Declaration]" = field(default_factory=dict)
    text: Value | None = None
    attributes: dict[str, Attribute] = field(default_factory=dict)
    other_attributes: list[Wildcard] = field(default_factory=list)
    skips_others: bool = False
    """Whether the children that match a wildcard are not validated."""
    asserts_content: bool = False
    """Whether an assertion reads more than the attributes."""


@dataclass(frozen=True, eq=False)
class Declaration:
    """A declared element."""

    type: Type
    constraints: tuple[Constraint, ...] = ()
    alternatives: tuple[tuple[int, Type], ...] = ()
    """The types that attributes may select, each with the number of its test."""


@dataclass
class XsdDeclarations:
    """What the child process has read. The global definitions are by name."""

    elements: dict[str, Declaration] = field(default_factory=dict)
    types: dict[str, Type] = field(default_factory=dict)
    attributes: dict[str, Value] = field(default_factory=dict)
    children: dict[Type, dict[str, Declaration]] = field(default_factory=dict)
    """Kept apart from their types, since pickle follows a chain of types by recursion."""
    key_scopes: set[str] = field(default_factory=set)
    id_elements: set[str] = field(default_factory=set)
    id_attributes: set[str] = field(default_factory=set)
    """These three hold the names that may have constraints, or may be an ID or refer to one."""
    ids_are_known: bool = True
    """False if a list or a union may hold IDs. References are then not checked."""


class Finding(NamedTuple):
    """A violation, before its line is known."""

    element: Element
    message: str


class Schema(ABC):
    """A published schema, ready for use."""

    elements: dict[str, Declaration]
    """The elements that may be a document's root. It is empty if they are not known."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.entities = b""
        """Declarations of the entities that documents may use."""
        self.key_scopes: set[str] = set()
        """The names of the elements whose keys `errors` does not compare."""

    def normalise(self, name: str) -> str:
        """The schema's form of a name in the structure tree."""
        return names.expanded(name)

    def name_of(self, element: Element) -> str:
        """The schema's form of an element's name."""
        return str(element.tag)

    @abstractmethod
    def declaration_of(self, element: Element) -> Declaration | None:
        """The declaration that applies to an element of a document."""

    @abstractmethod
    def errors(self, root: Element) -> list[tuple[int, str]]:
        """The errors in a tree: each element's `sourceline`, and a message."""

    @abstractmethod
    def identifiers(self, root: Element) -> list[tuple[Element, str, str, str]]:
        """Each ID, IDREF or IDREFS in a tree: element, attribute or "", type and value."""

    def needs_whole(self, element: Element) -> bool:
        """Whether an element can only be validated with all its content at hand."""
        return False

    def explain(self, finding: Finding, lines: dict[Element, int]) -> str:
        """A message, worded so that it does not depend on how much of the tree was there."""
        return finding.message


def numbered_errors(
    elements: list[Any], validate: Callable[[], list[tuple[int, str]]]
) -> list[tuple[int, str]]:
    """Each error with the index of its element. Elements get numbers in place of lines."""
    for number, element in enumerate(elements):
        element.sourceline = number % _MAX_LINE + 1
    errors = validate()
    again: list[tuple[int, str]] = []
    if errors and len(elements) > _MAX_LINE:
        for number, element in enumerate(elements):
            element.sourceline = number // _MAX_LINE + 1
        again = validate()
    return [
        (max((high - 1) * _MAX_LINE + low - 1, 0), message)
        for (low, message), (high, _) in zip_longest(errors, again, fillvalue=(1, ""))
    ]
