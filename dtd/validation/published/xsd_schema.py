"""A published XSD. xmlschema reads it. libxml2 validates with it if it can, else xmlschema does."""

from contextlib import suppress
from dataclasses import replace
from functools import cache, cached_property
from pathlib import Path

from lxml import etree

from dtd import names
from dtd.errors import DocumentError
from dtd.reading.parser import Element
from dtd.validation.published.child_process import IsolatedObject
from dtd.validation.published.declarations import Declaration, Schema, Type, Value, XsdDeclarations
from dtd.validation.published.schema_files import XS, SchemaFiles

_XMLSCHEMA = "dtd.validation.published.xsd_validator"
_UNSEEN_BY_LIBXML2 = "/*/@defaultAttributes | /*/@xpathDefaultNamespace | /*//*/@vc:*"
"""The parts of XSD 1.1 that libxml2 ignores, where it refuses the others."""

_MAY_NAME_ID_TYPE = (
    "(//@type | //@base | //@itemType | //@memberTypes)"
    "[starts-with(normalize-space(), 'ID') or contains(., ':ID') or contains(., ' ID')]"
)
_FOLLOW_UP = "Warning: No precomputed value available"
"""Follows the error about a bad value, if that value is part of a key."""


class XsdSchema(Schema):
    """An XSD of version 1.0 or 1.1.

    Where libxml2 validates, xmlschema starts only once the declarations are needed: for IDs, for a
    document of several windows, or for a comparison.
    """

    def __init__(self, files: SchemaFiles) -> None:
        super().__init__(files.name)
        self._may_have_ids = files.holds(_MAY_NAME_ID_TYPE)
        self._compiled = None
        if not files.holds(_UNSEEN_BY_LIBXML2):
            with suppress(DocumentError), files.copied() as paths:
                # It may never end, so try it in the child first.
                IsolatedObject(f"{__name__}:_compile", files).load()
                self._compiled = _compile(paths)
        role = "XsdReader" if self._compiled else "XsdValidator"
        self._xmlschema = IsolatedObject(f"{_XMLSCHEMA}:{role}", files)
        if not self._compiled:
            self.key_scopes = self._declared.key_scopes

    @cached_property
    def _declared(self) -> XsdDeclarations:
        declared: XsdDeclarations = self._xmlschema.call("declarations")
        for type_, children in declared.children.items():
            type_.children = children
        return declared

    @cached_property
    def elements(self) -> dict[str, Declaration]:  # type: ignore[override]
        return self._declared.elements

    def declaration_of(self, element: Element) -> Declaration | None:
        declaration = None
        inherited: dict[str, str] = {}
        for step in (*reversed(list(element.iterancestors())), element):
            name = self.name_of(step)
            local = declaration.type.children.get(name) if declaration else None
            if declaration and not local and declaration.type.skips_others:
                return None
            declaration = local or self.elements.get(name)
            if type_ := self._named_type(step) or self._alternative(declaration, step, inherited):
                declaration = replace(declaration or Declaration(Type()), type=type_)
            for key, value in step.items() if declaration and not self._compiled else ():
                attribute = declaration.type.attributes.get(key) if declaration else None
                if attribute and attribute.inheritable:
                    inherited[key] = value
        return declaration

    def _named_type(self, element: Element) -> Type | None:
        if chosen := element.get(f"{{{names.XSI}}}type"):
            prefix, _, rest = chosen.strip().rpartition(":")
            uri = element.nsmap.get(prefix or None)
            return self._declared.types.get(f"{{{uri}}}{rest}" if uri else rest)
        return None

    def _alternative(
        self, declaration: Declaration | None, element: Element, inherited: dict[str, str]
    ) -> Type | None:
        for test, type_ in declaration.alternatives if declaration else ():
            if self._xmlschema.call("passes", test, element.tag, inherited | dict(element.items())):
                return type_
        return None

    def needs_whole(self, element: Element) -> bool:
        declaration = self.declaration_of(element)
        return declaration is not None and declaration.type.asserts_content

    def errors(self, root: Element) -> list[tuple[int, str]]:
        if self._compiled is None:
            return self._xmlschema.errors(root)
        with suppress(etree.XMLSchemaValidateError):  # libxml2 gave up, and its log says why.
            self._compiled.validate(root)
        errors = self._compiled.error_log.filter_from_errors()
        return [(entry.line, entry.message) for entry in errors if _FOLLOW_UP not in entry.message]

    def identifiers(self, root: Element) -> list[tuple[Element, str, str, str]]:
        found = []
        for element in root.iter(etree.Element) if self._may_have_ids else ():
            held = sorted(self._declared.id_attributes.intersection(element.keys()))
            held += [""] * (element.tag in self._declared.id_elements)
            declaration = self.declaration_of(element) if held else None
            for name in held if declaration else ():
                value = self._value(declaration.type, name) if declaration else None
                text = element.get(name, "") if name else element.xpath("string()")
                kind = value.identifier if value else None
                if kind and text.strip() and (kind == "ID" or self._declared.ids_are_known):
                    found.append((element, name, kind, text))
        return found

    def _value(self, type_: Type, attribute: str) -> Value | None:
        if declared := type_.attributes.get(attribute):
            return declared.value
        if attribute and any(wildcard.allows(attribute) for wildcard in type_.other_attributes):
            value = self._declared.attributes.get(attribute)
            return value if value and value.identifier == "ID" else None
        return None if attribute else type_.text


def _compile(paths: list[Path]) -> etree.XMLSchema:
    try:
        return etree.XMLSchema(file=str(paths[0]))
    except etree.XMLSchemaParseError as error:
        raise DocumentError("", str(error)) from None


def is_value_of(builtin: str, text: str) -> bool:
    element = etree.Element("value")
    element.text = text
    return _checker(builtin).validate(element)


@cache
def _checker(builtin: str) -> etree.XMLSchema:
    schema = etree.Element(f"{XS}schema", nsmap={"xs": names.XS})
    etree.SubElement(schema, f"{XS}element", name="value", type=f"xs:{builtin}")
    return etree.XMLSchema(schema)
