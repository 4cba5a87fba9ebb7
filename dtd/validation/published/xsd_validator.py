"""Reading an XSD and validating with xmlschema. This runs in the child process."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import xmlschema
from lxml import etree
from xmlschema.namespaces import NamespaceMapper
from xmlschema.validators import ValidationContext, XsdIdentity, XsdKeyref
from xmlschema.validators.identities import KeyrefCounter

from dtd import limits, names
from dtd.reading.parser import Element
from dtd.validation.published.declarations import XsdDeclarations
from dtd.validation.published.isolated import parse_tree
from dtd.validation.published.xsd_components import Components
from dtd.validation.published.xsd_corrections import (
    ErrorList,
    correct_xmlschema,
    match_children_with,
)
from dtd.validation.published.xsd_messages import complaint_about, findings_in

_VERSIONING = "http://www.w3.org/2007/XMLSchema-versioning"
_UNSEEN_BY_LIBXML2 = etree.XPath(
    "boolean(/*/@defaultAttributes | /*/@xpathDefaultNamespace | /*//*/@vc:*)",
    namespaces={"vc": _VERSIONING},
)
"""The parts of XSD 1.1 that libxml2 ignores, where it refuses the others."""

xmlschema.limits.MAX_MODEL_DEPTH = limits.DEPTH
correct_xmlschema()


class _Loader(xmlschema.LocationSchemaLoader):
    """Follows every import, but for those of the namespaces that are built in."""

    def is_missing(self, namespace: str, *place: Any, **named: Any) -> bool:
        is_built_in = namespace in (names.XML, names.XS, names.XSI)
        return not is_built_in and super().is_missing(namespace, *place, **named)


class XsdValidator:
    """The child process's side of an `XsdSchema`."""

    def __init__(self, paths: list[Path]) -> None:
        self._suits_libxml2 = _compiles(paths)
        for path in paths if self._suits_libxml2 else paths[:1]:
            _admit_version_1_1(path)
        try:
            self._maps = self._build(paths[0])
            self._components = Components(self._maps)
            self._identities = set(self._maps.iter_components(XsdIdentity))
            self._complaint = None
            match_children_with(self._components)
        except xmlschema.XMLSchemaValidatorError as error:
            self._complaint = complaint_about(error)

    def _build(self, first: Path) -> Any:
        """What libxml2 has accepted is not judged again."""
        schema = xmlschema.XMLSchema11(
            first.as_uri(),
            validation="skip" if self._suits_libxml2 else "strict",
            base_url=first.parent.as_uri(),
            allow="sandbox",
            use_fallback=False,
            loader_class=_Loader,
            build=False,
        )
        maps: Any = schema.maps
        if self._suits_libxml2:
            vars(maps)["check"] = lambda schemas: None  # It takes the square of a model's size.
        maps.build()
        for test in () if self._suits_libxml2 else _tests(maps):
            if call := next(test.token.iter("doc", "collection"), None):
                test.parse_error(f"{call.symbol}() reads other documents, which is not allowed")
        return maps

    def complaint(self) -> tuple[str, str] | None:
        return self._complaint

    def suits_libxml2(self) -> bool:
        return self._suits_libxml2

    def declarations(self) -> XsdDeclarations:
        return self._components.declared

    def passes(self, test: int, tag: str, attributes: dict[str, str]) -> bool:
        """Whether an element's attributes select a type alternative."""
        alternative = self._components.alternatives[test]
        return alternative.token is None or alternative.test(ElementTree.Element(tag, attributes))

    def errors(self, data: bytes) -> list[tuple[int, str]]:
        root: Any = parse_tree(data)
        if root.tag not in self._components.declared.elements:
            cause = "No matching global declaration available for the validation root."
            return [(0, f"Element '{root.tag!s}': {cause}")]
        resource = xmlschema.XMLResource(root, allow="none")
        errors, keys = ErrorList(), _Keys()
        context = ValidationContext(
            resource, NamespaceMapper(source=resource), errors, extra_validator=keys.assign
        )
        context.identities = {identity: _Counter(identity, keys) for identity in self._identities}
        self._maps.elements[root.tag].raw_decode(root, "lax", context)
        found = [*findings_in(errors), *keys.findings]
        numbers = {element: at for at, element in enumerate(root.iter())} if found else {}
        return [(numbers.get(element, 0), message) for element, message in found]


def _compiles(paths: list[Path]) -> bool:
    try:
        etree.XMLSchema(file=str(paths[0]))
    except etree.XMLSchemaParseError:
        return False
    return not any(_UNSEEN_BY_LIBXML2(parse_tree(path.read_bytes())) for path in paths)


def _admit_version_1_1(path: Path) -> None:
    """xmlschema would read a file that says it is for version 1.0 as an empty one."""
    root = parse_tree(path.read_bytes())
    if root.attrib.pop(f"{{{_VERSIONING}}}maxVersion", None):
        path.write_bytes(etree.tostring(root, encoding="utf-8"))


def _tests(maps: Any) -> Iterator[Any]:
    """The assertions and type alternatives."""
    for component in maps.iter_components():
        facets = getattr(component, "facets", {}).values()
        for part in (component, *facets, *getattr(component, "assertions", ())):
            for test in part if isinstance(part, list) else [part]:
                if getattr(test, "token", None) is not None:
                    yield test


class _Keys:
    """Compares the values that xmlschema collects for keys.

    xmlschema itself reports a keyref at its scope, and only against the last scope of its key.
    """

    def __init__(self) -> None:
        self.findings: list[tuple[Element, str]] = []
        self.collected: list[tuple[_Counter, tuple[Any, ...]]] = []
        self._scopes: dict[tuple[str, tuple[Any, ...]], Element] = {}
        """Where each key's value was last seen."""

    def assign(self, element: Any, declaration: Any) -> None:
        """Called at the end of each element, to which the values just collected belong."""
        for counter, values in self.collected:
            identity = counter.identity
            if isinstance(identity, XsdKeyref):
                counter.references.append((element, values))
            elif self._scopes.get((identity.name, values)) is counter.elem:
                where = f"{names.local(identity.elem.tag)} identity-constraint '{identity.name}'"
                self._report(element, f"Duplicate key-sequence {_listed(values)} in {where}.")
            else:
                self._scopes[identity.name, values] = counter.elem
        self.collected.clear()

    def resolve(self, counter: "_Counter") -> None:
        for element, values in counter.references:
            scope = self._scopes.get((counter.refer.name, values))
            if scope is None or counter.elem not in (scope, *scope.iterancestors()):
                missing = f"key-sequence {_listed(values)} of keyref '{counter.identity.name}'"
                self._report(element, f"No match found for {missing}.")
        counter.references.clear()

    def _report(self, element: Element, message: str) -> None:
        self.findings.append((element, f"Element '{element.tag!s}': {message}"))


class _Counter(KeyrefCounter):
    """Hands one constraint's values from xmlschema to `_Keys`."""

    identity: Any
    elem: Any
    refer: Any

    def __init__(self, identity: Any, keys: _Keys) -> None:
        self.references: list[tuple[Element, tuple[Any, ...]]] = []
        self._keys = keys
        self.identity, self.refer = identity, getattr(identity, "refer", None)
        self.enabled = False

    def reset(self, elem: Any) -> None:
        self.elem, self.enabled, self.elements = elem, True, None

    def increase(self, fields: tuple[Any, ...]) -> None:
        if all(field is not None for field in fields):
            self._keys.collected.append((self, fields))

    def iter_errors(self, identities: Any) -> Iterator[Any]:
        self._keys.resolve(self)
        return iter(())


def _listed(values: tuple[Any, ...]) -> str:
    """xmlschema pairs a boolean or a float with its type."""
    plain = (v[0] if isinstance(v, tuple) and v[1:] in ((bool,), (float,)) else v for v in values)
    return f"[{', '.join(repr(str(value)) for value in plain)}]"
