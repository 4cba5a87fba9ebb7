"""Rules that span a whole document: IDs, and an XSD's keys. Only their values are remembered."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import suppress
from decimal import Decimal
from typing import Any

from lxml import etree

from dtd import names
from dtd.reading.parser import Element
from dtd.validation.published.declarations import Constraint, Finding, Schema

_CONSTRAINT_NAMED = re.compile(
    r"(?:Duplicate key-sequence .* identity-constraint|No match found for .* keyref) '(.*)'\.$",
    re.DOTALL,
)
_NUMBERS = re.compile(r"decimal|.*[iI]nt(?:eger)?|.*(?:[lL]ong|[sS]hort|[bB]yte)|float|double")


class Identifiers:
    """The IDs of one document, and the references to IDs that are not yet defined."""

    def __init__(self) -> None:
        self._defined: set[str] = set()
        self._pending: dict[str, list[tuple[int, str]]] = {}

    def is_repeated(self, value: str) -> bool:
        """Define an ID, and tell whether it was defined before."""
        repeated = value in self._defined
        self._defined.add(value)
        self._pending.pop(value, None)
        return repeated

    def refer(self, value: str, line: int, attribute: str) -> None:
        if value not in self._defined:
            self._pending.setdefault(value, []).append((line, attribute))

    def unknown(self) -> Iterator[tuple[int, str]]:
        """At the end, a line and a message for each reference to no ID."""
        for value, uses in self._pending.items():
            for line, attribute in uses:
                yield line, f'{attribute} references an unknown ID "{value}"'


class Keys:
    """The constraints of one element, which need not be in memory as a whole."""

    def __init__(self, schema: Schema, scope: Element, constraints: tuple[Constraint, ...]) -> None:
        self._schema = schema
        self._scope = scope
        self._constraints = constraints
        self._values: dict[str, set[str]] = defaultdict(set)
        self._names = {constraint.name for constraint in constraints}
        self._pending: list[tuple[Constraint, str, int, str]] = []
        self._types: dict[tuple[Any, ...], str] = {}

    @property
    def is_closed(self) -> bool:
        """Whether every keyref refers to a key of this same element."""
        return all(c.refers_to in (None, *self._names) for c in self._constraints)

    def replaces(self, finding: Finding) -> bool:
        """Whether a finding of the schema, which saw only a part, concerns these constraints."""
        found = _CONSTRAINT_NAMED.search(finding.message)
        return found is not None and found[1] in self._names

    def selects(self, element: Element) -> bool:
        return any(element in self._selected(constraint) for constraint in self._constraints)

    def _selected(self, constraint: Constraint) -> list[Element]:
        return list(self._scope.xpath(constraint.selector, namespaces=constraint.prefixes))

    def check(self, is_new: Callable[[Element], bool], lines: dict[Element, int]) -> list[Finding]:
        """Record the keys of the newly finished elements, and return the duplicates."""
        findings = []
        for constraint in self._constraints:
            fields = [etree.XPath(f, namespaces=constraint.prefixes) for f in constraint.fields]
            values = self._values[constraint.refers_to or constraint.name]
            for element in filter(is_new, self._selected(constraint)):
                found = [field(element) for field in fields]
                if not all(nodes and not _is_nil(nodes[0]) for nodes in found):
                    continue
                pairs = [self._normalise(nodes[0]) for nodes in found]
                key = ", ".join(f"'{value}'" for value, _ in pairs)
                shown = ", ".join(f"'{value}{suffix}'" for value, suffix in pairs)
                if constraint.refers_to:
                    if key not in values:
                        missing = f"key-sequence [{shown}] of keyref '{constraint.name}'"
                        message = f"Element '{element.tag!s}': No match found for {missing}."
                        self._pending.append((constraint, key, lines[element], message))
                elif key in values:
                    where = f"{constraint.kind} identity-constraint '{constraint.name}'"
                    what = f"Duplicate key-sequence [{shown}] in {where}."
                    findings.append(Finding(element, f"Element '{element.tag!s}': {what}"))
                else:
                    values.add(key)
        return findings

    def unmatched(self) -> Iterator[tuple[int, str]]:
        """At the element's end, a line and a message for each reference to no key."""
        for constraint, key, line, message in self._pending:
            if key not in self._values[constraint.refers_to or ""]:
                yield line, message

    def adopt(self, descendant: "Keys") -> None:
        """Let the keyrefs find the keys of a descendant."""
        for name in descendant._names & {constraint.refers_to for constraint in self._constraints}:
            self._values[name] |= descendant._values[name]

    def _normalise(self, node: Any) -> tuple[str, str]:
        """A field's value, in which `01` is the number `1`, and what libxml2 prints after it."""
        if isinstance(node, str):
            attribute: Any = node
            text, kind = str(node), self._type(attribute.getparent(), attribute.attrname)
        else:
            text, kind = "".join(node.itertext()), self._type(node, None)
        if kind in ("string", "anySimpleType"):
            return text, ""
        text = " ".join(text.split())
        if kind == "boolean":
            return {"1": "true", "0": "false"}.get(text, text), ""
        if _NUMBERS.fullmatch(kind) and re.fullmatch(r"[+-]?[0-9]*\.?[0-9]*", text):
            with suppress(ArithmeticError):
                whole, _, fraction = f"{Decimal(text) or Decimal(0):f}".partition(".")
                if fraction := fraction.rstrip("0"):
                    return f"{whole}.{fraction}", ""
                return whole, ".0" if kind == "decimal" else ""
        return text, ""

    def _type(self, element: Element, attribute: str | None) -> str:
        path = (attribute, element.tag, *(outer.tag for outer in element.iterancestors()))
        if path not in self._types:
            value = None
            if declaration := self._schema.declaration_of(element):
                declared = declaration.type.attributes.get(attribute or "")
                value = declared.value if declared else declaration.type.text
            self._types[path] = value.type if value else "string"
        return self._types[path]


def _is_nil(node: Any) -> bool:
    return not isinstance(node, str) and node.get(f"{{{names.XSI}}}nil") in ("true", "1")


def key_errors(schema: Schema, root: Element) -> list[tuple[int, str]]:
    """As `Schema.errors`, for the keys that the schema does not compare itself."""
    scopes: dict[Element, Keys] = {}
    errors = []
    for scope in root.iter(*schema.key_scopes) if schema.key_scopes else ():
        if (declaration := schema.declaration_of(scope)) and declaration.constraints:
            keys = scopes[scope] = Keys(schema, scope, declaration.constraints)
            lines = {element: element.sourceline or 0 for element in scope.iter()}
            errors += [(lines[e], message) for e, message in keys.check(lambda _: True, lines)]
    for scope, keys in scopes.items():
        for outer in filter(None, map(scopes.get, scope.iterancestors())):
            outer.adopt(keys)
    return errors + [error for keys in scopes.values() for error in keys.unmatched()]
